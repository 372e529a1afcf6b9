"""Russian rows from OpenCorpora's dictionary, through pymorphy3, with UniMorph's tags."""

from collections.abc import Iterable, Iterator
from typing import Any

import pymorphy3

CASES = {"nomn": "NOM", "gent": "GEN", "datv": "DAT", "accs": "ACC", "ablt": "INS", "loct": "ESS"}
TAGS = CASES | {
    "sing": "SG",
    "plur": "PL",
    "masc": "MASC",
    "femn": "FEM",
    "neut": "NEUT",
    "anim": "ANIM",
    "inan": "INAN",
    "actv": "ACT",
    "pssv": "PASS",
    "pres": "PRS",
    "past": "PST",
}
# Names and abbreviations; and forms that are superlatives, variants, misspellings, archaic or informal.
LEFT_OUT = {
    "Name",
    "Surn",
    "Patr",
    "Geox",
    "Orgn",
    "Trad",
    "Abbr",
    "Init",
    "Supr",
    "Erro",
    "Dist",
    "Arch",
    "Infr",
    "incl",
}
AUXILIARIES = {"1;SG": "буду", "2;SG": "будешь", "3;SG": "будет", "1;PL": "будем", "2;PL": "будете", "3;PL": "будут"}


def paradigms(words: Iterable[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """The lemma and the forms by cell of each noun, adjective and verb that is one of `words`' likeliest reading."""
    analyser, done = pymorphy3.MorphAnalyzer(), set()
    for word in filter(analyser.word_is_known, words):
        parse = analyser.parse(word)[0].normalized
        if parse.word not in done and parse.tag.POS in ("NOUN", "ADJF", "INFN") and not LEFT_OUT & parse.tag.grammemes:
            done.add(parse.word)
            forms: dict[str, str] = {}
            for form in parse.lexeme:
                if (cell := _cell(form.tag)) and not LEFT_OUT & form.tag.grammemes:
                    forms.setdefault(cell, form.word)
            if parse.tag.aspect == "impf" and parse.word != "быть":
                forms |= {f"V;FUT;{person}": f"{verb} {parse.word}" for person, verb in AUXILIARIES.items()}
            yield parse.word, forms


def _cell(tag: Any) -> str | None:
    def cell(start: str, *grammemes: str | None) -> str:
        return ";".join([start, *(TAGS[str(grammeme)] for grammeme in grammemes if grammeme)])

    if tag.POS == "NOUN" and str(tag.case) in CASES:
        return cell("N", tag.case, tag.number)
    if tag.POS == "ADJF" and str(tag.case) in CASES:
        return cell("ADJ", tag.case, tag.animacy, tag.gender, tag.number)
    if tag.POS == "PRTF" and {"nomn", "masc"} <= tag.grammemes:
        return cell("V.PTCP", tag.voice, tag.tense)
    if tag.POS == "GRND":
        return cell("V.CVB", tag.tense)
    if tag.POS != "VERB":
        return "V;NFIN" if tag.POS == "INFN" else None
    if tag.mood == "impr":
        return cell("V;IMP;2", tag.number)
    if tag.tense == "past":
        return cell("V;PST", tag.gender, tag.number)
    return cell(f"V;{'FUT' if tag.tense == 'futr' else 'PRS'};{tag.person[0]}", tag.number) if tag.person else None
