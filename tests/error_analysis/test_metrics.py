import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from morpholens import InputError
from morpholens.core.classes import induce_scheme, language_scheme
from morpholens.core.symbols import Segmenter
from morpholens.core.uncertainty import mcnemar, permutation_test, share_interval
from morpholens.dataset_scripts.schemes import read_scheme
from morpholens.error_analysis import METRIC
from morpholens.error_analysis.comparison.difference import compare_outcomes
from morpholens.languages import get_language

GERMAN = language_scheme(get_language("de"), ["MASC"])


@pytest.mark.parametrize("seed", range(5))
def test_the_authors_predictions_get_the_authors_scores(shared, published, cli, seed):
    file = shared / f"reference/dankers2021-predictions/test_seed{seed + 1}_epoch25.txt"
    result, expected = cli("evaluate", file, "dankers2021", "--json").json, published["table2"]["test"]
    assert (result["correct"], result["total"]) == (expected["exact_count"][seed], 6571)
    assert round(100 * result["last_letter_accuracy"], 2) == expected["last_char"]["per_seed"][seed]
    assert round(100 * result["class_accuracy"], 2) == expected["class"]["per_seed"][seed]


def test_the_evaluate_module():
    import evaluate

    result = evaluate.load(METRIC).compute(
        predictions=["Hunde", "Katzen", "Hause", ""],
        references=["Hunde", "Katzen", "Häuser", "Tage"],
        lemmas=["Hund", "Katze", "Haus", "Tag"],
        scheme=GERMAN,
    )
    assert [result[k] for k in ("accuracy", "last_letter_accuracy", "class_accuracy", "edit_distance")] == [
        0.5,
        0.5,
        0.5,
        1.5,
    ]
    assert result["f1"] == {"-(e)n": 1, "-e": 0.5, "-er": 0, "other": 0}


def test_german_classes():
    pairs = [
        "Lehrerin",
        "Lehrerinnen",
        "Bus",
        "Busse",
        "Apfel",
        "Äpfel",
        "Wald",
        "Wälder",
        "Boss",
        "Bosses",
        "Museum",
        "Museen",
        "Fuß",
        "Füsse",
    ]
    assert GERMAN.classify(pairs[::2], pairs[1::2]) == ["-(e)n", "-e", "zero", "-er", "-s", "other", "other"]
    assert language_scheme(get_language("de"), ["MASC", "V;PST"]) is None


def test_classes_are_induced_within_a_cell():
    pairs = [
        ("walk", "walked"),
        ("jump", "jumped"),
        ("talk", "talked"),
        ("sing", "sang"),
        ("ring", "rang"),
        ("go", "went"),
    ]
    rows = [(a, "PST", b) for a, b in pairs] + [(a, "3SG", a + "s") for a, _ in pairs]
    scheme = induce_scheme(pd.DataFrame(rows, columns=["lemma", "features", "form"]), Segmenter())
    found = scheme.classify(["spling"] * 4, ["splinged", "splang", "splings", "splings"], ["PST", "PST", "PST", "3SG"])
    assert found == ["~ed", "~i~ > ~a~", "other", "~s"]


def test_a_users_scheme(tmp_path):
    path = tmp_path / "classes.csv"
    path.write_text("Class,Lemma,Form\numlaut,~a~,~ä~*\nweak,~en,ge~t\nstar,~,~\\*\n", encoding="utf-8")
    found = read_scheme(path).classify(["Wald", "sagen", "a", "a"], ["Wälder", "gesagt", "a*", "ab"])
    assert found == ["umlaut", "weak", "star", "other"]
    path.write_text("class,lemma,form\nbad,~,~~\n")
    with pytest.raises(InputError, match="line 2"):
        read_scheme(path)


def test_the_interval_resamples_lemmas():
    right = np.random.default_rng(0).random(400) < 0.7
    expected = stats.bootstrap((right,), np.mean, method="percentile", rng=0).confidence_interval
    assert share_interval(np.arange(400), right) == pytest.approx(expected, abs=0.006)
    assert share_interval(np.arange(400).repeat(9), right.repeat(9)) == pytest.approx(expected, abs=0.006)
    assert share_interval(np.arange(6), np.ones(6, bool)) == pytest.approx(
        stats.binomtest(6, 6).proportion_ci(method="wilson")
    )


def test_the_interval_resamples_seeds():
    low, high = share_interval(np.arange(5000), np.random.default_rng(0).random((5000, 4)) < [0.2, 0.4, 0.6, 0.8])
    assert low < 0.35 < 0.65 < high


@given(st.integers(0, 300), st.integers(1, 300))
def test_mcnemar_is_the_binomial_test_and_the_test_by_lemma_with_one_row_each(first, second):
    expected = stats.binomtest(first, first + second).pvalue
    assert mcnemar(first, second) == pytest.approx(expected)
    assert permutation_test(np.arange(first + second), np.repeat([-1, 1], [first, second])) == pytest.approx(expected)


@given(st.lists(st.lists(st.integers(-1, 1), min_size=1, max_size=6), min_size=2, max_size=8))
def test_the_test_by_lemma_equals_scipys_exhaustive_one(by_lemma):
    expected = stats.permutation_test(([sum(rows) for rows in by_lemma],), np.sum, permutation_type="samples").pvalue
    lemmas = [i for i, rows in enumerate(by_lemma) for _ in rows]
    assert permutation_test(lemmas, np.concatenate(by_lemma)) == pytest.approx(expected)


def test_verdicts_rest_on_lemmas_and_on_the_spread_over_seeds():
    first, second = np.arange(200) >= 20, np.ones(200, bool)
    one_lemma = compare_outcomes(np.arange(200) // 20, first, second)
    assert one_lemma.p_value < 0.001
    assert one_lemma.verdict == "no significant difference"
    assert compare_outcomes(np.arange(200), first, second).verdict == "the second is better"
    assert "spread" in compare_outcomes(np.arange(200), first, second, ([0.6, 0.9], [])).verdict
