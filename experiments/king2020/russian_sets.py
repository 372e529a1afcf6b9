"""King et al.'s secondary evaluation sets: nouns from a treebank, and verbs from OpenCorpora through pymorphy3."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd
import pymorphy3

from morpholens.core.errors import InputError
from morpholens.core.features import bare_values, standard_cell
from morpholens.core.text import lower
from morpholens.dataset_scripts.builtin import fetch
from morpholens.dataset_scripts.treebanks import tokens_of
from morpholens.error_analysis.errors.grammar import Grammar
from morpholens.languages import get_language

RUSSIAN = get_language("ru")
CASES = ("Nom", "Gen", "Dat", "Acc", "Ins", "Loc")
CLASS_GENDERS = {"IA": "Masc", "IB": "Neut", "IIIA": "Fem", "IIIB": "Neut", "IIIC": "Masc"}


def treebank_nouns(files: Sequence[str | Path] = ()) -> pd.DataFrame:
    """Each distinct noun form with its animacy, number and class. By default, from UD_Russian-GSD."""
    files = files or [
        fetch("UniversalDependencies/UD_Russian-GSD", f"ru_gsd-ud-{split}.conllu") for split in ("dev", "test")
    ]
    grammar, records = Grammar(RUSSIAN), {}
    for token in (token for file in files for token in tokens_of(Path(file))):
        tags, lemma, form = token["feats"] or {}, lower(token["lemma"]), lower(token["form"])
        is_annotated = tags.get("Case") in CASES and {"Animacy", "Gender", "Number"} <= set(tags)
        if token["upos"] == "NOUN" and is_annotated and (lemma + form).isalpha():
            cell, gender = standard_cell(f"N {tags['Case']} {tags['Number']}", RUSSIAN), tags["Gender"]
            allowed = (candidate.name for candidate in grammar.classes_of(lemma, cell))
            noun_class = next((name for name in allowed if CLASS_GENDERS.get(name, gender) == gender), None)
            records[lemma, cell, form] = (lemma, cell, form, tags["Animacy"], noun_class)
    if not records:
        raise InputError(f"{files[0]}: no noun has a case, number, gender and animacy")
    return pd.DataFrame(records.values(), columns=["lemma", "features", "form", "animacy", "noun_class"])


def conjugation(second_singular: str) -> str:
    return "e" if second_singular.removesuffix("ся").endswith(("ешь", "ёшь")) else "i"


def dictionary_verbs(lemmas: Iterable[str]) -> pd.DataFrame:
    """The six personal forms of each lemma that the dictionary has, with its conjugation and aspect."""
    analyser, records = pymorphy3.MorphAnalyzer(), []
    for lemma in sorted(set(lemmas)):
        parses = [p for p in analyser.parse(lemma) if p.is_known and p.tag.POS == "INFN" and p.word == lemma]
        forms: dict[str, str] = {}
        for word in parses[0].lexeme if parses else []:
            tag = word.tag
            if tag.POS == "VERB" and tag.mood == "indc" and tag.person:
                aspect = "FUT PFV" if tag.aspect == "perf" else "PRS IPFV"
                forms.setdefault(standard_cell(f"V {aspect} {tag.person[0]} {tag.number}", RUSSIAN), word.word)
        if second := next((form for cell, form in forms.items() if {"2", "SG"} <= bare_values(cell)), None):
            records += [
                (lemma, cell, form, conjugation(second), str(parses[0].tag.aspect)) for cell, form in forms.items()
            ]
    return pd.DataFrame(records, columns=["lemma", "features", "form", "conjugation", "aspect"])
