"""Features are a set of tags. This module gives each set one spelling: upper case, in a fixed order, joined by `;`.

Where order or letter case tells cells apart, a cell stands as it was written, in angle brackets: `⟨1SG>2SG⟩`. Such a
literal cell has its plain tags, and itself as one more.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache

from morpholens.core.errors import InputError
from morpholens.core.language import Language

SEPARATORS = ";,| \t\xa0"
MAX_LENGTH = 500
PARTS_OF_SPEECH = ("N", "PROPN", "ADJ", "PRO", "V", "V.PTCP", "V.CVB", "V.MSDR")
# Tags are ordered much as UniMorph writes them: these, then any others alphabetically, then the last ones.
FIRST = (*PARTS_OF_SPEECH, "IND", "SBJV", "IMP", "COND", "PRS", "PST", "FUT")
LAST = ("1", "2", "3", "MASC", "FEM", "NEUT", "SG", "DU", "PL")
RANKS = {tag: i - len(FIRST) for i, tag in enumerate(FIRST)} | {tag: i for i, tag in enumerate(LAST, 1)}
ARROW = re.compile(r"([-=]*>|<-*|[→←⇒⇐⟶›])")
LITERAL = re.compile(r"⟨[^⟨⟩]+⟩")


def _split(text: str) -> list[str]:
    """Split at the separators that stand outside brackets."""
    parts = [""]
    depth = 0
    for character in text:
        depth += (character in "({") - (character in ")}")
        if depth < 0:
            break
        if depth == 0 and character in SEPARATORS:
            parts.append("")
        else:
            parts[-1] += character
    if depth:
        raise InputError(f"the brackets in the features {text!r} do not match")
    return [part for part in parts if part]


def _split_features(features: str) -> list[str]:
    text = unicodedata.normalize("NFKC", features.strip())
    return _split(re.sub(r"\s*(=)\s*|\s+(\()", r"\1\2", text))


def _head_and_arguments(tag: str) -> tuple[str, list[str]]:
    match = re.fullmatch(r"([^()]*)\((.*)\)", tag)
    return (match[1], _split(match[2])) if match else (tag, [])


def _sort_arguments(tag: str) -> str:
    head, arguments = _head_and_arguments(tag)
    return f"{head}({','.join(sorted(set(map(_sort_arguments, arguments))))})" if arguments else head


def plain_tag(written: str) -> str:
    return _sort_arguments(written.upper()).rstrip(".")  # `masc.` is MASC.


@lru_cache(maxsize=1 << 16)
def tags_as_written(features: str) -> tuple[str, ...]:
    """In their order and letter case, with any repeats. An arrow is a tag, with or without spaces around it."""
    tags: list[str] = []
    for part in _split_features(features.replace("⟨", "").replace("⟩", "")):
        tags += [part] if "(" in part or "{" in part else ARROW.split(part)
    return tuple(tag.rstrip(".") for tag in tags if tag.rstrip("."))


@lru_cache(maxsize=1 << 16)
def parse_tags(features: str) -> tuple[str, ...]:
    """The sorted tags of `features`. A tag with brackets, such as `NOM(3,SG)`, is one tag."""
    if len(features) > MAX_LENGTH:
        raise InputError(f"the features {features[:30]!r}... have over {MAX_LENGTH} characters")
    tags = set(map(plain_tag, _split_features(LITERAL.sub(";", features))))
    for literal in LITERAL.findall(features):
        tags |= {literal, *_plain_tags(literal)}
    return tuple(sorted(tags - {""}))


@lru_cache(maxsize=1 << 16)
def _plain_tags(literal: str) -> frozenset[str]:
    return frozenset(map(plain_tag, tags_as_written(literal)))


def is_literal(tag: str) -> bool:
    return bool(LITERAL.fullmatch(tag))


def unfold(tags: Iterable[str]) -> list[str]:
    """Tags as a model reads them: `NOM(3,SG)` is `NOM`, `NOM(3)` and `NOM(SG)`, so cells share their parts."""
    parsed = [(tag, *_head_and_arguments(tag)) for tag in tags]
    heads = Counter(head for _, head, arguments in parsed if arguments)
    parts = set()
    for tag, head, arguments in parsed:
        if heads[head] > 1:  # Unfolded, the two tags' arguments would mix.
            parts.add(tag)
        else:
            parts |= {head, *(f"{head}({part})" for part in unfold(arguments))}
    return sorted(parts)


@lru_cache(maxsize=1 << 16)
def bare_values(features: str) -> frozenset[str]:
    """Every value that `features` mentions, without keys or brackets."""
    plain = LITERAL.sub(lambda literal: ";".join(_plain_tags(literal[0])), features)
    return frozenset(re.split(r"[;,()]+", re.sub(r"[^;,()]+=", "", plain))) - {""}


@lru_cache(maxsize=1 << 16)
def part_of_speech(features: str) -> str:
    """The narrowest that the cell names, or nothing."""
    return next((tag for tag in reversed(PARTS_OF_SPEECH) if tag in bare_values(features)), "")


def _standard_tag(tag: str, alone: bool, language: Language, keep: Collection[str]) -> str:
    key, _, value = tag.rpartition("=")
    if tag in keep or "(" in key or is_literal(tag):
        return tag
    if (alone and not key) or key.startswith("GEN"):
        value = language.lone_tag_aliases.get(value, value)
    return language.tag_aliases.get(value, value)


def literal_cell(features: str, language: Language, keep: Collection[str] = (), *, with_case: bool = False) -> str:
    """`features` in the order in which they were written, but without keys and aliases, as any other cell."""
    written = tags_as_written(features)
    tags = []
    for tag in written:
        standard = _standard_tag(plain_tag(tag), len(written) == 1, language, keep)
        if ARROW.fullmatch(tag) or standard == plain_tag(tag):
            tags.append(tag if with_case else tag.upper())
        else:
            tags.append(standard)
    return "⟨" + re.sub(f",?{ARROW.pattern},?", r"\1", ",".join(tags)) + "⟩"  # With no `;`, it stays one tag.


def _among_literal_cells(features: str, language: Language, keep: Collection[str]) -> str | None:
    """The literal cell that `features` spell, if `keep` has one with the same plain tags."""
    known = [tag for tag in keep if tag.startswith("⟨")]
    if not known:
        return None
    features = next(iter(LITERAL.findall(features)), features)
    exact = literal_cell(features, language, keep, with_case=True)
    if not any(_plain_tags(literal) == _plain_tags(exact) for literal in known):
        return None
    # A spelling that is not among them stays literal too, so that a model refuses it rather than guesses.
    return exact if exact in keep else literal_cell(features, language, keep)


def standard_tags(features: str, language: Language, keep: Collection[str] = ()) -> list[str]:
    """The tags of `features` without keys and aliases, except that those in `keep` stay as they are.

    `keep` is the tags of a model or a data set. A cell is literal just if it is so there.
    """
    tags = parse_tags(features)
    if literal := _among_literal_cells(features, language, keep):
        standard = set(parse_tags(literal))
    else:
        standard = {_standard_tag(tag, len(tags) == 1, language, keep) for tag in tags}
        standard = {tag for tag in standard if not (keep and is_literal(tag))}
    return sorted(standard, key=lambda tag: (RANKS.get(tag, 0), tag))


def standard_cell(features: str, language: Language, keep: Collection[str] = ()) -> str:
    tags = standard_tags(features, language, keep)
    return next(filter(is_literal, tags), ";".join(tags))


def tags_of_cells(cells: Iterable[str]) -> set[str]:
    return {tag for cell in set(cells) for tag in parse_tags(cell)}


def tags_to_keep(spellings: Iterable[str]) -> set[str]:
    """Those of literal cells, and the `KEY=VALUE` tags whose value has another key too, as `SUBJ=1` and `OBJ=1`."""
    tags = tags_of_cells(spellings)
    by_value = defaultdict(set)
    for tag in tags:
        if "=" in tag and not is_literal(tag):
            by_value[tag.rpartition("=")[2]].add(tag)
    ambiguous = {tag for keyed in by_value.values() if len(keyed) > 1 for tag in keyed}
    return ambiguous | tags_of_cells(filter(is_literal, tags))


def standard_cells(features: Iterable[str], language: Language, keep: Collection[str] = ()) -> dict[str, str]:
    """Map each spelling in a data set to its cell."""
    spellings = set(features)
    keep = tags_to_keep(spellings) | set(keep)
    return {text: standard_cell(text, language, keep) for text in spellings}
