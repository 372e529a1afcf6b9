"""The transducer's memory: an index of its training rows, in which `recall` finds the relatives of a word."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from morpholens.core.edits import AnchoredRule, anchored_rule, anchored_rules, transfer
from morpholens.core.models.vocabulary import EOS, Sequences, Vocabulary
from morpholens.modeling import kernels
from morpholens.modeling.transducer import recall
from morpholens.modeling.transducer.neighbours import FACT_RANGE, FACTS, KINDS, NeighbourBatch
from morpholens.modeling.transducer.recall import NONE, Cells, Index, Paradigms, Rules, Slots, Tallies, Words
from morpholens.modeling.transducer.stored_words import END, RowTexts, rows_as_texts

WORDS_AT_ONCE, KEPT_TALLIES = 1024, 1021


def memory_of(words: np.ndarray, vocabulary: Vocabulary) -> WordMemory:
    return _indexed(words.tobytes(), words.dtype, vocabulary.first_tag, len(vocabulary.tags))


@lru_cache(maxsize=2)
def _indexed(words: bytes, dtype: np.dtype, first_tag: int, tag_count: int) -> WordMemory:
    """Indexing takes a moment, and `generate` would otherwise do it for every batch."""
    return WordMemory(rows_as_texts(np.frombuffer(words, dtype), first_tag), first_tag, tag_count)


class WordMemory:
    def __init__(self, rows: RowTexts, first_tag: int, tag_count: int) -> None:
        self.first_tag = first_tag
        self.tag_bytes = tag_count // 8 + 1
        lemma_of_row, lemmas = _numbered(rows.lemmas, key=lambda lemma: lemma[::-1])
        cell_of = cache(lambda tags: sum(1 << ord(tag) - first_tag for tag in set(tags)))
        cell_of_row, cells = _numbered(list(map(cell_of, rows.tags)), key=int)
        self.cell_numbers = {cell.to_bytes(self.tag_bytes, "little"): number for number, cell in enumerate(cells)}
        tags = np.frombuffer(b"".join(self.cell_numbers), np.uint8).reshape(-1, self.tag_bytes)

        kept, has_variants = _one_form_each(lemma_of_row * len(cells) + cell_of_row, rows.forms)
        row_lemmas, row_cells = lemma_of_row[kept], cell_of_row[kept]
        forms = [rows.forms[row] for row in kept.tolist()]
        # The order of the rules settles ties, so it must not depend on which rows came first.
        row_rules, rules = _numbered(anchored_rules([rows.lemmas[row] for row in kept.tolist()], forms), key=str)
        self.index = Index(
            lemmas=_words(lemmas),
            paradigms=Paradigms(
                _bounds(np.bincount(row_lemmas)), tags[row_cells], _words(forms), row_rules, has_variants
            ),
            cells=_by_cell(row_cells, row_lemmas, row_rules),
            rules=_rule_arrays(rules),
        )
        self.longest_form = max(map(len, forms), default=0)
        self.most_inserted = max((sum(len(inserted) for *_, inserted in rule) for rule in rules), default=0)

    def relatives(self, sources: Sequences, rows: np.ndarray, originals: Sequences | None = None) -> NeighbourBatch:
        """A source is the ids of tags, a lemma and the end. A synthetic stem has the relatives of its original."""
        parts = []
        for part in np.array_split(rows, len(rows) // WORDS_AT_ONCE + 1):
            asked = sources.padded(part, None if len(part) else 1)
            if originals is None or not len(part):
                parts.append(self._recall(asked))
            else:
                real = originals.padded(part)
                parts.append(_restemmed(self._recall(real), self._lemmas(real).texts(), self._lemmas(asked).texts()))
        return NeighbourBatch.joined(parts)

    def _lemmas(self, sources: np.ndarray) -> Sequences:
        return Sequences.of_padded(sources.astype(np.int32) * ((sources > EOS) & (sources < self.first_tag)))

    def _recall(self, sources: np.ndarray) -> NeighbourBatch:
        lemmas = self._lemmas(sources)
        width = max(self.longest_form, sources.shape[1] + self.most_inserted) + 1
        shape = len(sources), len(KINDS)
        found = Slots(
            tags=np.zeros((*shape, self.tag_bytes), np.uint8),
            facts=np.zeros((*shape, FACTS), np.int32),
            forms=np.zeros((*shape, width), np.int32),
        )
        found.tags[:, 0] = self._tags(sources)
        cells = np.array([self.cell_numbers.get(tags.tobytes(), NONE) for tags in found.tags[:, 0]], np.int64)
        search = kernels.recall.recall if kernels.are_worth_loading() else recall.recall
        search(self.index, Words(lemmas.ids, _bounds(lemmas.lengths)), cells, found, self._new_tallies())
        forms = Sequences.of_padded(found.forms.astype(np.uint8) if self.first_tag <= 256 else found.forms)
        return NeighbourBatch(found.tags, found.facts.clip(max=FACT_RANGE - 1).astype(np.int8), forms)

    def _tags(self, sources: np.ndarray) -> np.ndarray:
        has_tag = np.zeros((len(sources), 8 * self.tag_bytes), bool)
        words, places = np.nonzero(sources >= self.first_tag)
        has_tag[words, sources[words, places] - self.first_tag] = True
        return np.packbits(has_tag, axis=1, bitorder="little")

    def _new_tallies(self) -> Tallies:
        counts, seen = np.zeros((2, len(self.index.rules.bounds)), np.int64)
        commonest = np.empty((KEPT_TALLIES + 1, recall.RULES_PER_ENDING), np.int64)
        return Tallies(counts, seen, np.full(len(commonest), NONE), commonest)


def _numbered[Value](values: list[Value], key: Callable[[Value], Any]) -> tuple[np.ndarray, list[Value]]:
    """Each value's place among the distinct ones, and these in order."""
    numbers = {value: number for number, value in enumerate(sorted(dict.fromkeys(values), key=key))}
    return np.fromiter(map(numbers.__getitem__, values), np.int64, len(values)), list(numbers)


def _one_form_each(questions: np.ndarray, forms: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """For each question in order, the row with its commonest form, or else its first; and whether it has variants."""
    answers = questions * len(forms) + pd.factorize(np.array(forms, object))[0]
    _, rows, counts = np.unique(answers, return_index=True, return_counts=True)
    rows = rows[np.lexsort((rows, -counts, questions[rows]))]
    _, best, variants = np.unique(questions[rows], return_index=True, return_counts=True)
    return rows[best], variants > 1


def _by_cell(cells: np.ndarray, lemmas: np.ndarray, rules: np.ndarray) -> Cells:
    rows = cells.argsort(kind="stable")
    by_rule = np.sort(rules[rows] * len(rows) + np.arange(len(rows)))
    return Cells(_bounds(np.bincount(cells)), rows, lemmas[rows], rules[rows], by_rule)


def _rule_arrays(rules: list[AnchoredRule]) -> Rules:
    edits = [edit for rule in rules for edit in rule]
    return Rules(
        bounds=_bounds(np.array([len(rule) for rule in rules], np.int64)),
        distances=np.array([NONE if distance is None else distance for distance, _, _ in edits], np.int64),
        deleted=_words([deleted for _, deleted, _ in edits]),
        inserted=_words([inserted for _, _, inserted in edits]),
    )


def _words(texts: Sequence[str]) -> Words:
    sequences = Sequences.of_texts(texts)
    return Words(sequences.ids, _bounds(sequences.lengths))


def _bounds(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], lengths.cumsum()])


def _restemmed(found: NeighbourBatch, real_lemmas: list[str], lemmas: list[str]) -> NeighbourBatch:
    """Each real lemma's relatives, carried over to the lemma that was made of it. That has no row of its own."""
    rule_of = cache(anchored_rule)
    forms = found.forms.texts()
    for word, (real_lemma, lemma) in enumerate(zip(real_lemmas, lemmas, strict=True)):
        if lemma != real_lemma:
            first = word * len(KINDS)
            forms[first] = ""
            found.facts[word, 0] = 0
            for slot in range(first + 1, first + len(KINDS)):
                form = forms[slot] and transfer(rule_of(real_lemma, forms[slot][:-1]), lemma)
                forms[slot] = form + END if form else ""
    return found._replace(forms=Sequences.of_texts(forms))
