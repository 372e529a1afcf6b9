"""Features are a set of tags. This module gives each set one spelling: upper case, in a fixed order, joined by `;`."""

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


def _split(text: str) -> list[str]:
    """Split at the separators that stand outside brackets."""
    parts, depth = [""], 0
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


def _head_and_arguments(tag: str) -> tuple[str, list[str]]:
    match = re.fullmatch(r"([^()]*)\((.*)\)", tag)
    return (match[1], _split(match[2])) if match else (tag, [])


def _sort_arguments(tag: str) -> str:
    head, arguments = _head_and_arguments(tag)
    return f"{head}({','.join(sorted(set(map(_sort_arguments, arguments))))})" if arguments else head


@lru_cache(maxsize=1 << 16)
def parse_tags(features: str) -> tuple[str, ...]:
    """The sorted tags of `features`. A tag with brackets, such as `NOM(3,SG)`, is one tag."""
    if len(features) > MAX_LENGTH:
        raise InputError(f"the features {features[:30]!r}... have over {MAX_LENGTH} characters")
    text = unicodedata.normalize("NFKC", features.strip()).upper()
    text = re.sub(r"\s*(=)\s*|\s+(\()", r"\1\2", text)
    return tuple(sorted({_sort_arguments(tag).rstrip(".") for tag in _split(text)} - {""}))  # `masc.` is MASC.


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
    return frozenset(re.split(r"[;,()]+", re.sub(r"[^;,()]+=", "", features))) - {""}


@lru_cache(maxsize=1 << 16)
def part_of_speech(features: str) -> str:
    """The narrowest that the cell names, or nothing."""
    return next((tag for tag in reversed(PARTS_OF_SPEECH) if tag in bare_values(features)), "")


def _standard_tag(tag: str, alone: bool, language: Language) -> str:
    key, _, value = tag.rpartition("=")
    if "(" in key:
        return tag
    if (alone and not key) or key.startswith("GEN"):
        value = language.lone_tag_aliases.get(value, value)
    return language.tag_aliases.get(value, value)


def standard_tags(features: str, language: Language, keep: Collection[str] = ()) -> list[str]:
    """The tags of `features` without keys and aliases, except that those in `keep` stay as they are."""
    tags = parse_tags(features)
    standard = {tag if tag in keep else _standard_tag(tag, len(tags) == 1, language) for tag in tags}
    return sorted(standard, key=lambda tag: (RANKS.get(tag, 0), tag))


def standard_cell(features: str, language: Language, keep: Collection[str] = ()) -> str:
    return ";".join(standard_tags(features, language, keep))


def ambiguous_tags(features: Iterable[str]) -> set[str]:
    """The `KEY=VALUE` tags whose value also occurs under another key, as in `SUBJ=1` and `OBJ=1`."""
    by_value = defaultdict(set)
    for tag in {tag for cell in set(features) for tag in parse_tags(cell) if "=" in tag}:
        by_value[tag.rpartition("=")[2]].add(tag)
    return {tag for tags in by_value.values() if len(tags) > 1 for tag in tags}


def standard_cells(features: Iterable[str], language: Language, keep: Collection[str] = ()) -> dict[str, str]:
    """Map each spelling in a data set to its cell."""
    spellings = set(features)
    keep = ambiguous_tags(spellings) | set(keep)
    return {text: standard_cell(text, language, keep) for text in spellings}
