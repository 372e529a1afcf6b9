"""Tags in English words, for a prompt. The abbreviations are UniMorph's (Sylak-Glassman 2016)."""

from morpholens.core.features import is_literal, parse_tags
from morpholens.core.language import Language

# In the order in which a grammar would say them.
NAMES = {
    "NEG": "negative", "POS": "affirmative", "INT": "interrogative", "FORM": "formal", "INFM": "informal",
    "1": "first person", "2": "second person", "3": "third person", "4": "fourth person",
    "INCL": "inclusive", "EXCL": "exclusive", "DEF": "definite", "INDF": "indefinite", "NDEF": "indefinite",
    "CMPR": "comparative", "SPRL": "superlative", "ANIM": "animate", "INAN": "inanimate", "HUM": "human",
    "MASC": "masculine", "FEM": "feminine", "NEUT": "neuter",
    "NOM": "nominative", "ACC": "accusative", "GEN": "genitive", "DAT": "dative", "INS": "instrumental",
    "ERG": "ergative", "ABS": "absolutive", "VOC": "vocative", "LOC": "locative", "ESS": "essive", "ABL": "ablative",
    "ALL": "allative", "COM": "comitative", "PRT": "partitive", "TRANS": "translative", "TERM": "terminative",
    "PRIV": "abessive", "BEN": "benefactive", "IN+ESS": "inessive", "IN+ABL": "elative", "IN+ALL": "illative",
    "AT+ESS": "adessive", "AT+ABL": "ablative", "AT+ALL": "allative", "PSSD": "possessed",
    "SG": "singular", "DU": "dual", "PL": "plural", "PRS": "present", "PST": "past", "FUT": "future",
    "IPFV": "imperfective", "PFV": "perfective", "PRF": "perfect", "PROG": "progressive", "HAB": "habitual",
    "ACT": "active", "MID": "middle", "PASS": "passive", "REFL": "reflexive", "CAUS": "causative",
    "IND": "indicative", "SBJV": "subjunctive", "IMP": "imperative", "COND": "conditional", "OPT": "optative",
    "POT": "potential", "NFIN": "infinitive", "V.PTCP": "participle", "V.CVB": "converb", "V.MSDR": "verbal noun",
}  # fmt: skip
UNSAID = {"N", "PROPN", "ADJ", "PRO", "V", "FIN"}
TENSES = ("present", "past", "future")


def in_words(features: str, language: Language) -> str:
    """As in "past tense" or "dative plural". A tag without a name stays as it is."""
    tags = set(parse_tags(features))
    if tags <= set(language.classes.get("tags", ())):  # German nouns come with their gender alone.
        tags |= set(language.classes.get("implied_tags", ()))
    if literal := next(filter(is_literal, tags), None):
        return f"{literal.strip('⟨⟩')} form"
    unnamed = sorted(tags - UNSAID - NAMES.keys())
    words = [*(name for tag, name in NAMES.items() if tag in tags), *unnamed]
    if unnamed or not words:
        return " ".join([*(words or ["inflected"]), "form"])
    return " ".join([*words, "tense"] if words[-1] in TENSES else words)
