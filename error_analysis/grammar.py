"""Reads a language's file of inflection classes and alternations, to explain errors without training data."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from morpholens.core.edits import edit_rule
from morpholens.core.features import bare_values, part_of_speech
from morpholens.error_analysis.stems import Parts, Span
from morpholens.languages import Language


class InflectionClass:
    def __init__(self, entry: dict[str, Any]) -> None:
        self.name, self.parts_of_speech = entry["name"], entry["parts_of_speech"]
        self.citation = re.compile(f"(?:{entry['citation']})$")
        around = entry.get("before", "") + "(?:{})" + entry.get("after", "")
        self.endings = {cell: re.compile(around.format(ending)) for cell, ending in entry["endings"].items()}
        self.cell_for = cache(self._cell_for)

    def _cell_for(self, tags: frozenset[str]) -> str | None:
        return next((cell for cell in self.endings if bare_values(cell) <= tags), None)

    def fits(self, tags: frozenset[str], parts: Parts) -> bool:
        cell = self.cell_for(tags)
        return cell is not None and bool(self.endings[cell].fullmatch(parts.stem + parts.suffix, len(parts.stem)))


class Grammar:
    def __init__(self, language: Language) -> None:
        self.language, self.classes = language, list(map(InflectionClass, language.inflection_classes))

    def classes_of(self, lemma: str, cell: str) -> list[InflectionClass]:
        """The classes that the lemma's ending allows."""
        part = part_of_speech(cell)
        return [own for own in self.classes if part in own.parts_of_speech and own.citation.search(lemma)]

    def span(self, lemma: str, cell: str) -> Span | None:
        part = part_of_speech(cell)
        matches = (own.citation.search(lemma, 1) for own in self.classes if part in own.parts_of_speech)
        return next(((0, match.start()) for match in matches if match), None)

    def class_of(self, lemma: str, cell: str, gold: Parts) -> InflectionClass | None:
        allowed = self.classes_of(lemma, cell)
        return next((own for own in allowed if own.fits(bare_values(cell), gold)), None)

    def syncretism(self, lemma: str, cell: str, gold: Parts, predicted: Parts) -> str | None:
        """The case whose form was taken, where a cell copies one of two cases and the prediction copies the other."""
        rule, tags = self.language.syncretism, bare_values(cell)
        if not rule or rule["tag"] not in tags or gold.suffix == predicted.suffix:
            return None
        for own in self.classes_of(lemma, cell):
            if own.fits(tags, gold) and own.fits(tags, predicted):
                for right, taken in (rule["between"], reversed(rule["between"])):
                    if own.fits(tags - {rule["tag"]} | {right}, gold) and own.fits(
                        tags - {rule["tag"]} | {taken}, predicted
                    ):
                        return taken
        return None

    def other_cell(self, lemma: str, cell: str, gold: Parts, predicted: Parts) -> str | None:
        """A cell in which the lemma's own class has the predicted ending, if this cell does not."""
        own = self.class_of(lemma, cell, gold)
        if own is None or any(other.fits(bare_values(cell), predicted) for other in self.classes_of(lemma, cell)):
            return None
        return next((other for other in own.endings if own.fits(bare_values(other), predicted)), None)

    def other_class(self, lemma: str, cell: str, gold: Parts, predicted: Parts) -> str | None:
        """A class that has the predicted ending in this cell."""
        tags, part, own = bare_values(cell), part_of_speech(cell), self.class_of(lemma, cell, gold)
        if own and own.fits(tags, predicted):
            return f"another type of {own.name}"
        likeliest_first = [*self.classes_of(lemma, cell), *self.classes]
        taken = next((c for c in likeliest_first if part in c.parts_of_speech and c.fits(tags, predicted)), None)
        return None if taken is None else taken.name + (f" for {own.name}" if own else "")

    def auxiliary_differs(self, form: str, prediction: str) -> bool:
        pattern = self.language.auxiliary
        return bool(pattern and prediction) and bool(re.search(pattern or "", form)) != bool(
            re.search(pattern or "", prediction)
        )

    def alternations(self, form: str, prediction: str) -> Iterator[tuple[str, str]]:
        """For each listed alternation in which the two differ: its name, and the form with the prediction's choice."""
        shift = 0
        for start, deleted, inserted, _ in edit_rule(form, prediction):
            for plain, changed in self.language.alternations:
                for ours, theirs, verdict in ((plain, changed, "misapplied"), (changed, plain, "missed")):
                    at = start - (plain[0] == changed[0])
                    if at >= 0 and form.startswith(ours, at) and prediction.startswith(theirs, at + shift):
                        yield f"{plain}→{changed} {verdict}", form[:at] + theirs + form[at + len(ours) :]
            shift += len(inserted) - len(deleted)
