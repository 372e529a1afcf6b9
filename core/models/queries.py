"""Checks what a model is asked, and brings it into the shape that the model reads."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from morpholens.core.errors import InputError
from morpholens.core.features import standard_cell, standard_tags, unfold
from morpholens.core.models.description import Description
from morpholens.core.rows import MAX_LEMMA_LENGTH
from morpholens.core.text import clean

Features = str | Iterable[str] | None  # One string stands for all lemmas.


class Query(NamedTuple):
    """A checked input. `lemma` is packed as the model reads it, and `written` as the user gave it, but in NFC."""

    lemma: str
    tags: tuple[str, ...]
    written: str


def read_tags(description: Description, features: str) -> tuple[tuple[str, ...], list[str]]:
    """The tags of `features` that the model knows, and those that it does not."""
    known = description.known_tags
    tags = unfold(standard_tags(features, description.language, known))
    return tuple(tag for tag in tags if tag in known), [tag for tag in tags if tag not in known]


def make_queries(
    description: Description,
    lemmas: Iterable[str],
    features: Features,
    ignore_unseen_tags: bool = False,
    read: Callable[[str], str] | None = None,
) -> list[Query]:
    """`read` brings a lemma into the model's spelling. By default, only its letter case is folded."""
    words = checked_words(lemmas, "lemma", MAX_LEMMA_LENGTH)
    cells = features_of_each(features, len(words))
    tags = {}
    for cell in dict.fromkeys(cells):
        tags[cell], unknown = read_tags(description, cell)
        if unknown and not ignore_unseen_tags:
            raise InputError(
                f"unknown tag {unknown[0]!r} for {words[cells.index(cell)]!r}; the model knows "
                f"{', '.join(description.tags) or 'no tags'}. To go on without it, pass --ignore-unseen-tags"
            )
    if (segmenter := description.packing.segmenter).name != "characters":
        for word in words:
            if problem := segmenter.problem(word):
                raise InputError(f"in {word}, {problem}")
    read = read or description.fold
    packed = {word: description.packing.pack(read(word)) for word in dict.fromkeys(words)}
    if description.packing.jamo and len(longest := max(packed.values(), key=len, default="")) > MAX_LEMMA_LENGTH:
        raise InputError(f"a lemma has {len(longest)} letters, counting jamo; the limit is {MAX_LEMMA_LENGTH}")
    return [Query(packed[word], tags[cell], word) for word, cell in zip(words, cells, strict=True)]


def features_of_each(features: Features, count: int) -> list[str]:
    cells = [features or ""] * count if features is None or isinstance(features, str) else list(features)
    if len(cells) != count:
        raise InputError(f"{count} lemmas but {len(cells)} sets of features")
    return cells


def checked_cell(description: Description, lemma: str, features: str, ignore_unseen_tags: bool = False) -> str:
    """The standard spelling of one row's features, if the model can take that row."""
    make_queries(description, [lemma], features, ignore_unseen_tags)
    return standard_cell(features, description.language, description.tags)


def listed_words(words: Iterable[str], role: str) -> list[str]:
    if isinstance(words, str):
        raise InputError(f"pass a list of {role}s, as in [{words[:30]!r}]")
    if hasattr(words, "columns"):  # Iterating over a table would give its headings.
        raise InputError(f"pass a list of {role}s, such as the table's column {role!r}")
    return list(words)


def checked_words(words: Iterable[str], role: str, limit: int) -> list[str]:
    cleaned = [clean(word) if isinstance(word, str) else "" for word in listed_words(words, role)]
    for number, word in enumerate(cleaned, 1):
        if not word:
            raise InputError(f"{role} {number} is empty, or is not text")
        if len(word) > limit:
            raise InputError(f"{role} {number} ({word[:20]}...) has {len(word)} characters; the limit is {limit}")
    return cleaned
