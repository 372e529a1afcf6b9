"""The table of all errors in a page, with its filters and its key."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import regex

from morpholens.cards.report import Table
from morpholens.cards.text import TEMPLATES
from morpholens.core.edits import edit_rule

TEMPLATE = Path(__file__).with_name("browser.html")
MEANINGS = {
    "wrong-cell": "The form of another cell of the same lemma.",
    "wrong-class": "A form that another inflection class has in this cell. “A for B” means that the system used the "
    "class A, and the word is of the class B.",
    "stem-edit": "The stem is damaged.",
    "alternation": "A change of the stem that the language has elsewhere is missed, or made where it does not belong.",
    "unchanged": "The lemma was copied.",
    "animacy": "An accusative has the nominative's ending for the genitive's, or the reverse.",
    "umlaut": "An umlaut is missed, or made where it does not belong.",
    "spelling": "The two forms differ only by a spelling rule.",
    "no-form": "The system gave no form.",
    "other": "None of the categories: mostly a garbled affix.",
    "over-regularised": "The word is given the default class, as in keeped.",
    "over-irregularised": "The word is given a class that is not its default, as in brung.",
    "marked-twice": "The default affix is added to the gold form, as in walkeded.",
    "misspelt": "Only a spelling rule is broken, as in paniced.",
}
DECLENSIONS = "The Russian declensions of Timberlake 2004: as in стол, место, книга, and кость, время or путь."


@dataclass(frozen=True)
class ErrorBrowser(Table):
    needs_page = True

    def html(self) -> str:
        errors = list(map(_record, self.rows.to_dict("records")))
        labels = {label for error in errors for label in error["labels"]}
        key = {label: meaning for label, meaning in MEANINGS.items() if label in labels}
        if any(regex.search(r"\bI{1,3}[ABC]? for ", error["category"]) for error in errors):
            key["IA, IB, II, III"] = DECLENSIONS
        return TEMPLATES.from_string(TEMPLATE.read_text(encoding="utf-8")).render(errors=errors, key=key)


def _record(error: dict[str, Any]) -> dict[str, Any]:
    grounds = zip(error["categories"], error["evidence"], error["details"], strict=True)
    notes = [f"{name} ({': '.join(filter(None, ground))})".removesuffix(" ()") for name, *ground in grounds]
    if not error["prediction"] and isinstance(error.get("reply"), str):
        notes.append(f"The reply: {error['reply']}")
    seed = error.get("seed")
    return {
        "system": error.get("system", ""),
        "seed": seed if isinstance(seed, int) else "",
        "lemma": error["lemma"],
        "cell": error["features"],
        "class": error["gold_class"],
        "form": error["form"],
        "prediction": error["prediction"],
        "edits": ", ".join(error["annotations"]),
        "category": "\n".join([*notes, *error["directions"]]),
        "labels": [*error["categories"], *error["directions"]],
        "pieces": _pieces(error["form"], error["prediction"]),
    }


def _pieces(form: str, prediction: str) -> list[tuple[str, str, str]]:
    """Stretches of (kept, deleted, inserted) text. A vowel point or accent is marked with its letter, or is unseen."""
    letters, pieces, end = regex.findall(r"\X", form), [], 0
    for edit in edit_rule(tuple(letters), tuple(regex.findall(r"\X", prediction))):
        pieces.append(("".join(letters[end : edit.start]), "".join(edit.deleted), "".join(edit.inserted)))
        end = edit.end
    return [*pieces, ("".join(letters[end:]), "", "")]
