"""Finds a word's relatives in the index of the training rows.

This is Python that numba can compile, as `kernels.recall` does. A few words are found sooner without that.
A lemma's own rows never count towards an analogy. So a training word has the relatives that it would have if it were
new, but for the first slot, which training nearly always hides.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from morpholens.core.models.vocabulary import EOS, PAD
from morpholens.modeling.transducer.neighbours import (
    BROAD_SHARE,
    DISTANCE,
    HEAD,
    KINDS,
    SHARE,
    SHARED,
    SLOT,
    UNSHARED,
    VOTES,
    Kind,
)

FIRST_PROPOSED, FIRST_SAME_LEMMA, FIRST_BORROWED = map(KINDS.index, (Kind.PROPOSED, Kind.SAME_LEMMA, Kind.BORROWED))
SLOTS = len(KINDS)
RULES_PER_ENDING = 6
NEARBY_LEMMAS, BORROWED_FROM = 4, 2  # On either side in the index; cells of each.
BROAD_EVIDENCE, AMPLE_EVIDENCE = 8, 200  # Numbers of words.
NONE = -1
LAST = 1 << 62  # Sorts after any key.
BITS_SET = np.array([byte.bit_count() for byte in range(256)])


class Words(NamedTuple):
    """Word i is `ids[bounds[i] : bounds[i + 1]]`."""

    ids: ndarray
    bounds: ndarray


class Rules(NamedTuple):
    """Rule i has the edits from `bounds[i]` to `bounds[i + 1]`, as in an `AnchoredRule`."""

    bounds: ndarray
    distances: ndarray
    deleted: Words
    inserted: Words


class Paradigms(NamedTuple):
    """Lemma i has the rows from `bounds[i]` to `bounds[i + 1]`, in the order of their cells."""

    bounds: ndarray
    tags: ndarray
    forms: Words
    rules: ndarray
    has_variants: ndarray


class Cells(NamedTuple):
    """Cell i has the entries from `bounds[i]` to `bounds[i + 1]`, in the order of their lemmas.

    `by_rule` has each entry's rule times the number of entries, plus its own number, sorted.
    """

    bounds: ndarray
    rows: ndarray
    lemmas: ndarray
    rules: ndarray
    by_rule: ndarray


class Index(NamedTuple):
    """Lemmas are sorted from their last symbol backwards, so that those with one ending lie together."""

    lemmas: Words
    paradigms: Paradigms
    cells: Cells
    rules: Rules


class Slots(NamedTuple):
    """One word's relatives, each as [slot, size]."""

    tags: ndarray
    facts: ndarray
    forms: ndarray


class Ending(NamedTuple):
    """The entries of a cell that share so much of a lemma's ending."""

    length: int
    start: int
    end: int


class Tallies(NamedTuple):
    """Room to count rules in, and to keep the `commonest` of some `spans` of entries, which many words share."""

    counts: ndarray
    seen: ndarray
    spans: ndarray
    commonest: ndarray


def recall(index: Index, lemmas: Words, cells: ndarray, found: Slots, tallies: Tallies) -> None:
    """Fill each word's slots. The first comes with the asked-for tags, which are those of the index's `cells`."""
    for word in range(len(cells)):
        lemma = _word(lemmas, word)
        slots = Slots(found.tags[word], found.facts[word], found.forms[word])
        place = _place_among(index.lemmas, lemma)
        is_known = place + 1 < len(index.lemmas.bounds) and _is_same(_word(index.lemmas, place), lemma)
        own_lemma = place if is_known else NONE
        if cells[word] != NONE:
            first, last = index.cells.bounds[cells[word]], index.cells.bounds[cells[word] + 1]
            start = first + np.searchsorted(index.cells.lemmas[first:last], place)
            own_rule = NONE
            if start < last and index.cells.lemmas[start] == own_lemma:
                own_rule = index.cells.rules[start]
                _recall_row(index.paradigms, index.cells.rows[start], slots, 0)
                slots.facts[0, DISTANCE] = index.paradigms.has_variants[index.cells.rows[start]]
            own_entry = Ending(len(lemma), start, start + (own_rule != NONE))
            _propose(index, lemma, _endings(index, lemma, own_entry, first, last), own_rule, slots, tallies)
        if is_known:
            _recall_other_forms(index.paradigms, place, slots)
        _borrow(index, lemma, place, own_lemma, slots)


def _recall_row(paradigms: Paradigms, row: int, slots: Slots, slot: int) -> None:
    slots.forms[slot, _write(slots.forms[slot], 0, _word(paradigms.forms, row))] = EOS
    slots.facts[slot, SLOT] = slot + 1
    slots.facts[slot, DISTANCE] = _distance(paradigms.tags[row], slots.tags[0])
    _write(slots.tags[slot], 0, paradigms.tags[row])


def _recall_other_forms(paradigms: Paradigms, lemma: int, slots: Slots) -> None:
    row = NONE
    for slot in range(FIRST_SAME_LEMMA, FIRST_BORROWED):
        row = _next_nearest(paradigms, lemma, slots.tags[0], row)
        if row == NONE:
            return
        _recall_row(paradigms, row, slots, slot)


def _borrow(index: Index, lemma: ndarray, place: int, own_lemma: int, slots: Slots) -> None:
    """The lemma as it would be in other cells, if it went like those that end most like it; the shorter first."""
    first = max(0, place - NEARBY_LEMMAS)
    keys = np.full(2 * NEARBY_LEMMAS + 1, LAST)
    for other in range(first, min(place + NEARBY_LEMMAS + 1, len(index.lemmas.bounds) - 1)):
        if other != own_lemma:
            word = _word(index.lemmas, other)
            keys[other - first] = len(word) - (_shared_ending(word, lemma) << 32)
    slot = FIRST_BORROWED
    for nearest in _least_first(keys, len(keys)):
        word = _word(index.lemmas, first + nearest)
        row = NONE
        for _ in range(BORROWED_FROM):
            row = _next_nearest(index.paradigms, first + nearest, slots.tags[0], row)
            if row == NONE:
                break
            _recall_row(index.paradigms, row, slots, slot)
            if not _transfer(index.rules, index.paradigms.rules[row], lemma, slots.forms[slot]):
                _recall_row(index.paradigms, row, slots, slot)
            shared = _shared_ending(word, lemma)
            slots.facts[slot, SHARED] = shared
            slots.facts[slot, UNSHARED] = len(lemma) - shared
            slots.facts[slot, HEAD] = len(word) == shared
            slot += 1
            if slot == SLOTS:
                return


def _next_nearest(paradigms: Paradigms, lemma: int, tags: ndarray, after: int) -> int:
    """The lemma's rows in other cells follow each other by the number of tags in which they differ."""
    rows = len(paradigms.rules)
    passed = rows - 1 if after == NONE else _distance(paradigms.tags[after], tags) * rows + after
    least = LAST
    for row in range(paradigms.bounds[lemma], paradigms.bounds[lemma + 1]):
        key = _distance(paradigms.tags[row], tags) * rows + row
        if passed < key < least:
            least = key
    return NONE if least == LAST else least % rows


def _endings(index: Index, lemma: ndarray, ending: Ending, first: int, last: int) -> list[Ending]:
    """Each that brings in further entries, from the longest, until there is ample evidence."""
    lemmas, entries = index.lemmas, index.cells.lemmas
    _, start, end = ending
    ample = AMPLE_EVIDENCE + end - start
    endings = []
    while (start > first or end < last) and end - start < ample:
        before = _shared_ending(_word(lemmas, entries[start - 1]), lemma) if start > first else 0
        after = _shared_ending(_word(lemmas, entries[end]), lemma) if end < last else 0
        length = max(before, after)
        start = _farthest(lemmas, entries, lemma[len(lemma) - length :], start, first - 1)
        end = _farthest(lemmas, entries, lemma[len(lemma) - length :], end - 1, last) + 1
        endings.append(Ending(length, start, end))
    return endings


def _farthest(lemmas: Words, entries: ndarray, ending: ndarray, inside: int, outside: int) -> int:
    """The last entry with this ending, on the way from `inside` to `outside`."""
    while abs(outside - inside) > 1:
        middle = (inside + outside) // 2
        if _shared_ending(_word(lemmas, entries[middle]), ending) == len(ending):
            inside = middle
        else:
            outside = middle
    return inside


def _propose(
    index: Index, lemma: ndarray, endings: list[Ending], own_rule: int, slots: Slots, tallies: Tallies
) -> None:
    """The forms that the cell's other lemmas suggest, from the longest shared ending down."""
    if len(endings) == 0:
        return
    cells, own_entries = index.cells, int(own_rule != NONE)
    broad = endings[-1]
    for ending in endings:
        if ending.end - ending.start - own_entries >= BROAD_EVIDENCE:
            broad = ending
            break
    slot = FIRST_PROPOSED
    for ending in endings:
        rules = _commonest_rules(cells.rules, ending, tallies)
        keys = _ranking(cells.by_rule, rules, ending, broad, own_rule)
        for best in _least_first(keys, len(keys)):
            if not _transfer(index.rules, rules[best], lemma, slots.forms[slot]) or _repeats(slots.forms, slot):
                slots.forms[slot] = PAD
                continue
            votes = _votes(cells.by_rule, rules[best], ending, own_rule)
            broad_votes = _votes(cells.by_rule, rules[best], broad, own_rule)
            facts = slots.facts[slot]
            facts[SLOT] = slot + 1
            facts[SHARED] = ending.length
            facts[UNSHARED] = len(lemma) - ending.length
            facts[HEAD] = len(_word(index.lemmas, cells.lemmas[ending.start])) == ending.length < len(lemma)
            facts[VOTES] = int(np.log2(votes + 0.5)) + 1
            facts[SHARE] = 10 * votes // (ending.end - ending.start - own_entries)
            facts[BROAD_SHARE] = 10 * broad_votes // (broad.end - broad.start - own_entries)
            facts[DISTANCE] = endings[0].length - ending.length
            _write(slots.tags[slot], 0, slots.tags[0])
            slot += 1
            if slot == FIRST_SAME_LEMMA:
                return


def _commonest_rules(rules: ndarray, ending: Ending, tallies: Tallies) -> ndarray:
    """Of equally common ones, the first."""
    counts, seen, spans, _ = tallies
    span = ending.start * (len(rules) + 1) + ending.end
    kept_at = span % (len(spans) - 1) + 1 if ending.end - ending.start >= AMPLE_EVIDENCE else 0
    commonest = tallies.commonest[kept_at]
    if spans[kept_at] != span:
        spans[kept_at] = span
        distinct = 0
        for rule in rules[ending.start : ending.end]:
            if counts[rule] == 0:
                seen[distinct] = rule
                distinct += 1
            counts[rule] += 1
        keys = np.full(distinct, LAST)
        for i in range(distinct):
            keys[i] = -counts[seen[i]]
            counts[seen[i]] = 0
        commonest[:] = NONE
        for rank, best in enumerate(_least_first(keys, RULES_PER_ENDING)):
            commonest[rank] = seen[best]
    return commonest


def _ranking(by_rule: ndarray, rules: ndarray, ending: Ending, broad: Ending, own_rule: int) -> ndarray:
    """Keys by votes. Ties go to the broader evidence, then by number: the order of `rules` would betray the word's."""
    keys = np.full(len(rules), LAST)
    for i, rule in enumerate(rules):
        votes = 0 if rule == NONE else _votes(by_rule, rule, ending, own_rule)
        if votes:
            earlier = 0
            for other in rules:
                earlier += other < rule
            keys[i] = earlier - RULES_PER_ENDING * (votes * len(by_rule) + _votes(by_rule, rule, broad, own_rule))
    return keys


def _votes(by_rule: ndarray, rule: int, ending: Ending, own_rule: int) -> int:
    offset = rule * len(by_rule)
    count = np.searchsorted(by_rule, offset + ending.end) - np.searchsorted(by_rule, offset + ending.start)
    return int(count) - int(rule == own_rule)


def _transfer(rules: Rules, rule: int, lemma: ndarray, form: ndarray) -> bool:
    """`core.edits.transfer`, into `form`."""
    form[:] = PAD
    length = end = 0
    for edit in range(rules.bounds[rule], rules.bounds[rule + 1]):
        start = 0 if rules.distances[edit] == NONE else len(lemma) - rules.distances[edit]
        deleted = _word(rules.deleted, edit)
        if start < end or not _is_same(lemma[start : start + len(deleted)], deleted):
            form[:] = PAD
            return False
        length = _write(form, _write(form, length, lemma[end:start]), _word(rules.inserted, edit))
        end = start + len(deleted)
    length = _write(form, length, lemma[end:])
    form[length] = EOS if length else PAD
    return length > 0


def _repeats(forms: ndarray, slot: int) -> bool:
    repeats = False
    for earlier in range(FIRST_PROPOSED, slot):
        repeats |= _is_same(forms[earlier], forms[slot])
    return repeats


def _place_among(lemmas: Words, lemma: ndarray) -> int:
    """How many come before it."""
    low, high = 0, len(lemmas.bounds) - 1
    while low < high:
        middle = (low + high) // 2
        other = _word(lemmas, middle)
        shared = _shared_ending(other, lemma)
        if shared < len(lemma) and (shared == len(other) or other[-1 - shared] < lemma[-1 - shared]):
            low = middle + 1
        else:
            high = middle
    return low


def _least_first(keys: ndarray, count: int) -> ndarray:
    """The places of up to so many keys, without those that are LAST. It uses the keys up."""
    places = np.empty(count, np.int64)
    for rank in range(count):
        least = LAST
        for i in range(len(keys)):
            if keys[i] < least:
                places[rank], least = i, keys[i]
        if least == LAST:
            return places[:rank]
        keys[places[rank]] = LAST
    return places


def _distance(tags: ndarray, other: ndarray) -> int:
    count = 0
    for i in range(len(tags)):
        count += BITS_SET[tags[i] ^ other[i]]
    return count


def _word(words: Words, number: int) -> ndarray:
    return words.ids[words.bounds[number] : words.bounds[number + 1]]


def _shared_ending(word: ndarray, other: ndarray) -> int:
    shared = 0
    while shared < min(len(word), len(other)) and word[-1 - shared] == other[-1 - shared]:
        shared += 1
    return shared


def _is_same(word: ndarray, other: ndarray) -> bool:
    return len(word) == len(other) == _shared_ending(word, other)


def _write(target: ndarray, start: int, values: ndarray) -> int:
    """Returns where they end. Numba takes seconds to compile an assignment to a slice."""
    for i in range(len(values)):
        target[start + i] = values[i]
    return start + len(values)
