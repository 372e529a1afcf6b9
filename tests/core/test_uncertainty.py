import error_rates
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import f1_score

from morpholens.core import uncertainty
from morpholens.core.uncertainty import mcnemar, permutation_test, share_interval


@given(st.integers(0, 200), st.integers(0, 200))
def test_on_independent_rows_the_interval_is_scipys_exact_one(right, wrong):
    outcomes = np.repeat([True, False], [right, wrong + 1])
    expected = stats.binomtest(right, len(outcomes)).proportion_ci(method="exact")
    assert share_interval(np.arange(len(outcomes)), outcomes) == pytest.approx(expected)


def test_rows_that_repeat_a_lemma_add_no_certainty():
    right = np.random.default_rng(0).random(400) < 0.7
    once = share_interval(np.arange(400), right)
    assert share_interval(np.arange(400).repeat(9), right.repeat(9)) == pytest.approx(once, abs=0.0003)
    assert share_interval(np.arange(60) // 10, np.ones(60, bool)) == share_interval(np.arange(6), np.ones(6, bool))


def test_with_many_lemmas_the_interval_is_students_over_seeds():
    right = np.random.default_rng(0).random((200_000, 3)) < [0.4, 0.5, 0.45]
    expected = stats.ttest_1samp(right.mean(0), 0).confidence_interval()
    assert share_interval(np.arange(len(right)), right) == pytest.approx(expected, abs=1e-4)


def test_the_margin_of_macro_f1_is_that_of_scipys_bootstrap():
    random = np.random.default_rng(0)
    labels = random.choice(3, 1000, p=[0.6, 0.3, 0.1])
    guesses = np.where(random.random(1000) < 0.6, labels, random.integers(3, size=1000))
    resampled = stats.bootstrap(
        (labels, guesses), lambda *pair: f1_score(*pair, average="macro"),
        paired=True, vectorized=False, n_resamples=300, method="percentile", rng=0,
    )  # fmt: skip
    assert uncertainty.macro_f1_margin(labels, guesses) == pytest.approx(1.96 * resampled.standard_error, rel=0.12)


def test_few_errors_or_none_leave_room_for_doubt():
    lemmas, none = np.arange(100), np.zeros(100, bool)
    low, high = uncertainty.reduction_interval(lemmas, lemmas == 0, none)
    assert low < 0 and high == 1
    low, high = uncertainty.paired_difference(lemmas, none, none).ends
    assert low < -0.02 and high > 0.02
    assert uncertainty.share_of_seeds([0.1, 0.3], 50).ends == [0, 1]
    assert uncertainty.paired_difference(["one"] * 100, none, ~none).ends == [-1, 1]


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


CELLS = [(1, 50), (2, 500), (3, 500)]  # Seeds and lemmas. The benchmark runs the whole grid, with more trials.


@pytest.mark.parametrize("name", error_rates.COVERAGE)
def test_intervals_hold_the_truth(name):
    trials = 100 if name == "A correlation" else 400
    assert min(error_rates.rate(error_rates.COVERAGE[name], *cell, trials) for cell in CELLS) >= 0.93


@pytest.mark.parametrize("name", error_rates.FALSE_FINDINGS)
def test_little_is_found_where_there_is_nothing(name):
    trials = 8 if name in ("A length shortcut", "A typical error") else 100
    assert np.mean([error_rates.rate(error_rates.FALSE_FINDINGS[name], *cell, trials) for cell in CELLS]) <= 0.06


def test_a_gap_of_six_points_is_found_with_five_seeds():
    assert error_rates.rate(error_rates.gap_is_found, 5, 500, 300) >= 0.9


def test_a_correlation_of_skewed_probabilities_is_seldom_claimed_where_there_is_none():
    random, claims = np.random.default_rng(0), 0
    for _ in range(300):
        probabilities, ratings = np.exp(4 * random.normal(size=41)), random.normal(size=41)
        low, high = uncertainty.correlation_interval(
            np.arange(41), 1, lambda rows, _, x=probabilities, y=ratings: np.corrcoef(x[rows], y[rows])[0, 1]
        )
        claims += not low <= 0 <= high
    assert claims / 300 <= 0.06
