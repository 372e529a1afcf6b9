"""The minimal generalization learner and the generalized context model, against their plain definitions."""

import random
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from scipy import stats

import morpholens
from morpholens.systems.rule_learners.changes import Change
from morpholens.systems.rule_learners.gcm import Exemplars, Parameters
from morpholens.systems.rule_learners.sounds import features_of

WORD = st.text("abc", min_size=1, max_size=6)


@given(WORD, WORD)
def test_a_words_own_change_gives_its_form(lemma, form):
    change = Change.between(lemma, form)
    assert form in [change.applied(*sides) for sides in change.places(lemma)] or not set(lemma) & set(form)


@given(st.lists(WORD, min_size=1, max_size=5), WORD)
def test_gcms_distance_without_weights_is_levenshteins(lemmas, word):
    exemplars = Exemplars([(lemma, lemma) for lemma in lemmas], list("abc"), 1 - np.eye(4, dtype=np.float32))
    assert exemplars.distances(word, Parameters(1, 1)).tolist() == [
        Levenshtein.distance(word, lemma) for lemma in lemmas
    ]


def suffixing(count, seed):
    """-t after a voiceless consonant and otherwise -d, with a tenth of exceptions."""
    rng = random.Random(seed)
    lemmas = {"".join(map(rng.choice, ["pbsm", "aɪʊ", "pkfsʃbɡvzmnl"])) for _ in range(count)}
    return [(lemma, "PST", lemma + "td"[(lemma[-1] not in "pkfsʃ") ^ (rng.random() < 0.1)]) for lemma in sorted(lemmas)]


def trained_on(rows, folder, architecture):
    table = pd.DataFrame(rows, columns=["lemma", "features", "form"])
    return morpholens.load(
        morpholens.train({"train": table, "validation": table[:1]}, folder, architecture=architecture)
    )


def test_mgls_confidence_is_that_of_the_best_rule_from_comparing_words_pair_by_pair(tmp_path):
    rows = suffixing(35, seed=0)
    model = trained_on(rows, tmp_path, "mgl")
    features = features_of(model.description) | {"#": frozenset()}

    def generalised(first, second):
        """A context is its shared symbols' features, from the end, and then perhaps a class's."""
        for at, (a, b) in enumerate(zip(first, second, strict=False)):
            if a != b or at + 1 in (len(first), len(second)):
                break
        return (*first[:at], a & b)

    def context(lemma):
        return tuple(features[letter] for letter in reversed("#" + lemma))

    def matches(rule, lemma):
        return all(a <= b for a, b in zip(rule, context(lemma), strict=False))

    for suffix in "td":
        words = [context(lemma) for lemma, _, form in rows if form.endswith(suffix)]
        rules = new = {generalised(*pair) for pair in combinations(words, 2)}
        while new := {generalised(rule, word) for rule in new for word in words} - rules:
            rules = rules | new
        confidences = {}
        for rule in rules:
            scope = [form.endswith(suffix) for lemma, _, form in rows if matches(rule, lemma)]
            share = (sum(scope) + 0.5) / (len(scope) + 1)
            confidences[rule] = share - stats.t.ppf(0.75, len(scope) - 1) * (share * (1 - share) / len(scope)) ** 0.5
        for lemma, _, _ in suffixing(30, seed=1):
            if set(lemma) <= set(features):
                best = max((value for rule, value in confidences.items() if matches(rule, lemma)), default=0)
                assert model.weights(lemma, "PST").get(lemma + suffix, 0) == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize("architecture", ["mgl", "gcm"])
def test_features_carry_a_rule_to_a_sound_that_never_ended_a_word(architecture, tmp_path):
    rows = [
        (lemma, cell, lemma + "td"[lemma[-1] not in "pkfsʃ"])
        for lemma, cell, _ in suffixing(400, 0)
        if lemma[-1] not in "fv"
    ]
    model = trained_on([*rows, ("fava", "PST", "favad")], tmp_path, architecture)
    assert model.inflect(["maf", "mav"], "PST") == ["maft", "mavd"]
    assert {"mgl": "∅ → t / [", "gcm": "like "}[architecture] in model.reasons(["maf"], "PST")[0]
