"""The usual names of grammatical categories and of their values, by which headings and tags are recognised."""

import re
from collections.abc import Sequence
from statistics import fmean

from morpholens.core.features import FIRST, LAST


def _words(text: str) -> frozenset[str]:
    return frozenset(text.upper().split())


CATEGORIES = _words(
    """case number num gender gend person pers tense mood aspect voice polarity negation definiteness animacy degree
    possessor possession poss psor politeness formality honorific evidentiality clusivity finiteness transitivity
    valency verbform state tam agreement agr subject subj object obj agent patient pos upos nounclass partofspeech
    wordclass kasus fall numerus genus geschlecht tempus modus aspekt wortart cas nombre genre temps mode personne
    caso número numero género genere tiempo tempo modo persona pessoa падеж число род лицо время наклонение вид залог
    одушевлённость одушевленность"""
)
# A column of one of these names may also number the rows, or name a speaker or a kind of text.
EVERYDAY_CATEGORIES = _words(
    "number num person subject state genre mode nombre personne número numero persona pessoa tempo время"
)
QUALIFIERS = _words("grammatical gram of the verb noun form direct indirect")
VALUES = frozenset({*FIRST, *LAST}) | _words(
    """nom acc akk gen dat ins inst instr loc erg abs abl voc obl ess prt ine ela ill ade com trans prep neg aff
    past pres pret perf prf pfv ipfv impf aor prog hab inf nfin ptcp cvb ger sbj subj opt juss pass mid caus refl
    indf ndef anim inan incl excl cmpr sprl dim sing plur dual m f mask
    singular plural trial paucal masculine feminine neuter common animate inanimate definite indefinite
    nominative accusative genitive dative instrumental locative ergative absolutive ablative vocative oblique essive
    partitive inessive elative illative adessive allative comitative translative prepositional construct
    present future preterite perfect imperfect pluperfect aorist perfective imperfective progressive habitual
    indicative subjunctive imperative conditional optative jussive infinitive participle gerund supine converb
    active passive causative affirmative negative negated possessed reflexive transitive polite formal
    positive comparative superlative diminutive possessive
    noun verb adjective first second third 1st 2nd 3rd
    nominativ akkusativ genitiv dativ einzahl mehrzahl präsens präteritum perfekt partizip diminutiv"""
)
TRUE = _words("yes y t true ja + x 1")
TRUTH_VALUES = TRUE | _words("no n f false nein 0")
NUMERAL = re.compile(r"[-+]?\d[\d.,]*")
PERSON_AND_NUMBER = re.compile(r"[1-4]([MFN]?(SG?|DU?|PL?)([MFNIE]|INCL?|EXCL?)?|[MFN])|(SG?|DU?|PL?)[1-4]")


def is_grammatical(text: str) -> bool:
    """Whether all its parts are values of categories, as in `gen. pl.`, `1SG>2SG` or `3p`."""
    parts = re.findall(r"[^\W_]+", text.upper())
    values = [part for part in parts if part not in ("PERSON", "TENSE", "CASE", "FORM", "SIMPLE")]
    return bool(values) and all(value in VALUES or PERSON_AND_NUMBER.fullmatch(value) for value in values)


def are_grammatical(texts: Sequence[str]) -> bool:
    values = {text.upper() for text in texts}
    if values <= TRUTH_VALUES and not values <= {"N", "F"}:  # Beside Y or T, these are no tags.
        return False
    return bool(texts) and fmean(map(is_grammatical, texts)) >= 0.7


def categories_named(heading: str) -> set[str]:
    """The categories in a heading that names nothing else, such as `Case` or `possessor_number`."""
    words = re.findall(r"[^\W\d_]+", heading.upper())
    if "".join(words) in CATEGORIES:
        return {"".join(words)}
    named = set(words) - QUALIFIERS
    return named if named <= CATEGORIES else set()
