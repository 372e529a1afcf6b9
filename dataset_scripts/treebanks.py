"""Reads a CoNLL-U treebank as rows: each distinct lemma, cell and form, with the number of its tokens."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from morpholens.core.errors import InputError
from morpholens.core.text import composed, lower
from morpholens.dataset_scripts.text_files import read_text, split_lines

logger = logging.getLogger(__name__)

FIELDS = 10
# From Universal Dependencies' names to UniMorph's, where they differ.
PARTS_OF_SPEECH = {"NOUN": "N", "VERB": "V", "PRON": "PRO"}
VALUES = {"Sing": "SG", "Dual": "DU", "Plur": "PL", "Pres": "PRS", "Past": "PST", "Sub": "SBJV", "Cnd": "COND"}
KEYED_VALUES = {"Aspect=Imp": "IPFV", "Aspect=Perf": "PFV", "Tense=Imp": "IMPF", "Definite=Ind": "INDF"}
NO_WORDS = ("PUNCT", "SYM", "X", "_")
IRREGULAR_TOKENS = ("Typo", "Foreign", "Abbr")


def tokens_of(path: Path, encoding: str = "utf-8") -> Iterator[Any]:
    """The syntactic words: not the ranges that join them, nor empty nodes."""
    from conllu.exceptions import ParseException
    from conllu.parser import DEFAULT_FIELDS, parse_line

    for number, line in enumerate(split_lines(read_text(path, encoding)), 1):
        if line.strip() and not line.startswith("#"):
            try:
                if line.strip().count("\t") != FIELDS - 1:
                    raise ParseException(f"it needs {FIELDS} fields with tabs between them")
                token = parse_line(line.strip(), DEFAULT_FIELDS[:6])
            except ParseException as error:
                raise InputError(f"{path}, line {number}: not a CoNLL-U file ({error})") from None
            if isinstance(token["id"], int):
                yield token


def treebank_rows(path: Path, encoding: str) -> list[tuple[str, str, str, int]]:
    """In the order of their first tokens."""
    counts, left_out = Counter[tuple[str, str, str]](), 0
    for token in tokens_of(path, encoding):
        tags, lemma = token["feats"] or {}, composed(token["lemma"])
        is_word = token["upos"] not in NO_WORDS and any(map(str.isalpha, lemma))
        if is_word and tags and not any(name in tags for name in IRREGULAR_TOKENS):
            counts[lemma, _cell(token["upos"], tags), _in_case_of(lemma, composed(token["form"]))] += 1
        else:
            left_out += 1
    if not counts:
        raise InputError(f"{path}: no word has a lemma and features")
    message = "%s: left out %d token(s) that have no features, or are no words, typos, foreign or abbreviated."
    logger.info(message, path, left_out)
    return [(*row, count) for row, count in counts.items()]


def _cell(part_of_speech: str, tags: dict[str, str]) -> str:
    return ";".join([PARTS_OF_SPEECH.get(part_of_speech, part_of_speech), *(_tag(*pair) for pair in tags.items())])


def _tag(key: str, value: str) -> str:
    """`Number[psor]=Sing` is PSOR(SG), and `Reflex=Yes` is REFLEX. Other keys go later, unless they tell tags apart."""
    name, _, layer = key.removesuffix("]").partition("[")
    plain = "+".join(KEYED_VALUES.get(f"{name}={part}") or VALUES.get(part, part) for part in str(value).split(","))
    if value == "Yes":
        return f"{layer}({name})" if layer else name
    return f"{layer}({plain})" if layer else f"{name}={plain}"


def _in_case_of(lemma: str, form: str) -> str:
    """Without the capitals that only a sentence's start or a heading gave it."""
    if lemma == lower(lemma):
        return lower(form, "ı" in lemma or "İ" in form)
    return form[0] + lower(form[1:]) if form.isupper() and lemma[1:] == lower(lemma[1:]) else form
