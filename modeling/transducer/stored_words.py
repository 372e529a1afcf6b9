"""The training rows as a checkpoint holds them: each row's source ids, then its target ids."""

from functools import cache

import numpy as np

from morpholens.core.models.stored_rows import PackedRow
from morpholens.core.models.vocabulary import EOS, SPECIAL_TOKENS, Sequences, Vocabulary, as_text

END = chr(EOS)


def pack_words(sources: Sequences, targets: Sequences, chosen: np.ndarray) -> np.ndarray:
    rows = np.repeat(np.tile(np.arange(len(chosen)), 2), np.concatenate([sources.lengths, targets.lengths]))
    order = rows.argsort(kind="stable")
    return np.concatenate([sources.ids, targets.ids])[order[chosen[rows[order]]]]


def rows_as_texts(words: np.ndarray, first_tag: int) -> list[tuple[str, str, str]]:
    """Each row's lemma, tags and form, as texts whose code points are token ids."""
    is_tag = words >= np.int64(first_tag)
    texts = as_text(words[~is_tag]).split(END)[:-1]
    tags = as_text(words[is_tag | (words == EOS)]).split(END)[:-1]
    return list(zip(texts[::2], tags[::2], texts[1::2], strict=False))


def unpack_words(words: np.ndarray, vocabulary: Vocabulary) -> list[PackedRow]:
    letters = _letters(vocabulary)

    @cache
    def named(tags: str) -> tuple[str, ...]:
        return tuple(vocabulary.tags[ord(tag) - vocabulary.first_tag] for tag in tags)

    rows = rows_as_texts(words, vocabulary.first_tag)
    return [PackedRow(lemma.translate(letters), named(tags), form.translate(letters)) for lemma, tags, form in rows]


def unpack_lemmas(words: np.ndarray, vocabulary: Vocabulary) -> set[str]:
    letters = _letters(vocabulary)
    return {lemma.translate(letters) for lemma in {row[0] for row in rows_as_texts(words, vocabulary.first_tag)}}


def _letters(vocabulary: Vocabulary) -> dict[int, str]:
    return dict(enumerate(vocabulary.letters, len(SPECIAL_TOKENS)))
