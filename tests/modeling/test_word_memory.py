"""The relatives that the transducer recalls, against a search that looks at every row."""

import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Postfix

from morpholens.core.edits import anchored_rule, anchored_rules, transfer
from morpholens.core.models.vocabulary import Sequences
from morpholens.modeling import kernels
from morpholens.modeling.transducer.neighbours import DISTANCE, KINDS, SHARE, SHARED, VOTES, Kind
from morpholens.modeling.transducer.stored_words import END, RowTexts
from morpholens.modeling.transducer.word_memory import WordMemory

TAGS = "xyz"


def random_rows(count, seed=0, kinds=4):
    rng = random.Random(seed)
    stems = sorted({"".join(rng.choices("abc", k=rng.randint(1, 7))) for _ in range(count)})
    changes = [lambda w: w + "d", lambda w: w + "e", lambda w: w[:-1] + "f", lambda w: "g" + w.replace("a", "h", 1)]
    return [(stem, tag, rng.choice(changes[:kinds])(stem)) for stem in stems for tag in rng.sample(TAGS, 2)]


def recalled(rows, asked):
    sources = Sequences.of_texts([tags + lemma + END for lemma, tags, _ in asked])
    texts = RowTexts(*([row[part] for row in rows] for part in range(3)))
    found = WordMemory(texts, ord(TAGS[0]), len(TAGS)).relatives(sources, np.arange(len(asked)))
    forms = np.array([form.removesuffix(END) for form in found.forms.texts()]).reshape(-1, len(KINDS))
    return forms, found.facts, found.tags


def shared_ending(first, second):
    return Postfix.similarity(first, second)


@given(st.lists(st.tuples(*[st.text("abc", min_size=1, max_size=8)] * 2)))
def test_aligning_without_the_shared_beginning_gives_the_same_rule(pairs):
    lemmas, forms = [lemma for lemma, _ in pairs], [form for _, form in pairs]
    assert anchored_rules(lemmas, forms) == list(map(anchored_rule, lemmas, forms, strict=True))


def test_the_first_proposal_is_the_commonest_rule_of_the_longest_shared_ending():
    rows, asked = random_rows(600), [(lemma + "ba", tags, "") for lemma, tags, _ in random_rows(40, seed=1)]
    rows = [row for row in rows if row[0] not in {lemma for lemma, _, _ in asked}]
    forms, facts, _ = recalled(rows, asked)
    slot, checked = KINDS.index(Kind.PROPOSED), 0
    for (lemma, tags, _), form, fact in zip(asked, forms[:, slot], facts[:, slot], strict=True):
        in_cell = [(shared_ending(lemma, row[0]), anchored_rule(row[0], row[2])) for row in rows if row[1] == tags]
        longest = max(shared for shared, _ in in_cell)
        counts = Counter(rule for shared, rule in in_cell if shared == longest)
        (rule, votes), *rivals = counts.most_common(2)
        if transfer(rule, lemma) and all(count < votes for _, count in rivals):
            checked += 1
            assert form == transfer(rule, lemma)
            assert fact[[SHARED, VOTES, SHARE]].tolist() == [longest, votes.bit_length(), 10 * votes // counts.total()]
    assert checked > 20


def test_a_training_row_has_the_relatives_that_it_would_have_if_it_were_new():
    rows = random_rows(60, kinds=3)  # Its own vote may decide which six rules of an ending are weighed.
    for row, *found in zip(rows, *recalled(rows, rows), strict=True):
        assert found[0][0] == row[2]
        for as_known, as_new in zip(found, recalled([other for other in rows if other != row], [row]), strict=True):
            assert (as_known[1:] == as_new[0, 1:]).all()


def test_of_variants_it_recalls_the_commonest_or_else_the_first():
    rows = [("a", "x", "ab"), ("a", "x", "ac"), ("a", "x", "ac"), ("b", "x", "bd"), ("b", "x", "bc"), ("c", "x", "c")]
    forms, facts, _ = recalled(rows, rows[2::2] + rows[-1:])
    assert (forms[:, 0].tolist(), facts[:, 0, DISTANCE].tolist()) == (["ac", "bd", "c"], [1, 1, 0])


@pytest.mark.parametrize("count", [0, 2000])
def test_compiling_the_search_changes_nothing(monkeypatch, count):
    rows, asked = random_rows(count), [*random_rows(30, seed=1), ("k", "x", ""), ("ab", "xy", ""), ("ab", "", "")]
    results = []
    for is_compiled in (False, True):
        monkeypatch.setattr(kernels, "are_worth_loading", lambda answer=is_compiled: answer)
        results.append(recalled(rows, asked))
    for plain, compiled in zip(*results, strict=True):
        assert (plain == compiled).all()
