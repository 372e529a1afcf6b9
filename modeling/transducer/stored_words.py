"""The training rows as a checkpoint holds them: each row's source ids, then its target ids."""

from functools import cache
from typing import NamedTuple

import numpy as np

from morpholens.core.models.stored_rows import PackedRow
from morpholens.core.models.vocabulary import EOS, SPECIAL_TOKENS, Sequences, Vocabulary, as_text

END = chr(EOS)


class RowTexts(NamedTuple):
    """Of each row, as texts whose code points are token ids."""

    lemmas: list[str]
    tags: list[str]
    forms: list[str]


def pack_words(sources: Sequences, targets: Sequences, chosen: np.ndarray) -> np.ndarray:
    rows = np.repeat(np.tile(np.arange(len(chosen)), 2), np.concatenate([sources.lengths, targets.lengths]))
    order = rows.argsort(kind="stable")
    return np.concatenate([sources.ids, targets.ids])[order[chosen[rows[order]]]]


def rows_as_texts(words: np.ndarray, first_tag: int) -> RowTexts:
    is_tag = words >= np.int64(first_tag)
    texts = as_text(words[~is_tag]).split(END)[:-1]
    tags = as_text(words[is_tag | (words == EOS)]).split(END)[:-1]
    return RowTexts(lemmas=texts[:-1:2], tags=tags[:-1:2], forms=texts[1::2])


def unpack_words(words: np.ndarray, vocabulary: Vocabulary) -> list[PackedRow]:
    letters = _letters(vocabulary)

    @cache
    def named(tags: str) -> tuple[str, ...]:
        return tuple(vocabulary.tags[ord(tag) - vocabulary.first_tag] for tag in tags)

    rows = zip(*rows_as_texts(words, vocabulary.first_tag), strict=True)
    return [PackedRow(lemma.translate(letters), named(tags), form.translate(letters)) for lemma, tags, form in rows]


def unpack_lemmas(words: np.ndarray, vocabulary: Vocabulary) -> set[str]:
    letters = _letters(vocabulary)
    return {lemma.translate(letters) for lemma in set(rows_as_texts(words, vocabulary.first_tag).lemmas)}


def _letters(vocabulary: Vocabulary) -> dict[int, str]:
    return dict(enumerate(vocabulary.letters, len(SPECIAL_TOKENS)))
