import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from morpholens import InputError
from morpholens.core.classes import language_scheme
from morpholens.core.induction import induce_scheme
from morpholens.core.symbols import Segmenter
from morpholens.dataset_scripts.schemes import read_scheme
from morpholens.error_analysis import METRIC
from morpholens.error_analysis.metrics import f1_by_class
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


@given(st.lists(st.tuples(st.integers(-1, 3), st.integers(-1, 3)), min_size=1))
def test_f1_is_scikit_learns(pairs):
    gold, predicted = np.array(pairs).T
    present = sorted({*gold, *predicted} - {-1})
    expected = f1_score(gold, predicted, labels=present, average=None) if present else []
    assert f1_by_class(gold, predicted, range(4)) == pytest.approx(dict(zip(present, expected, strict=True)))
