"""Reads a language's file of inflection classes and alternations, to explain errors without training data."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

from morpholens.core.edits import edit_rule
from morpholens.core.features import bare_values, part_of_speech
from morpholens.core.language import COMMON_VOWELS
from morpholens.error_analysis.errors.stems import Parts, Span
from morpholens.languages import Language


class InflectionClass:
    def __init__(self, entry: dict[str, Any]) -> None:
        self.name, self.parts_of_speech = entry["name"], entry["parts_of_speech"]
        self.citation = re.compile(f"(?:{entry['citation']})$")
        before, after = entry.get("before", ""), entry.get("after", "")
        self.endings = {cell: re.compile(f"{before}(?:{ending}){after}") for cell, ending in entry["endings"].items()}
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
        return [candidate for candidate in self._of_part(cell) if candidate.citation.search(lemma)]

    def _of_part(self, cell: str) -> list[InflectionClass]:
        part = part_of_speech(cell)
        return [candidate for candidate in self.classes if part in candidate.parts_of_speech]

    def span(self, lemma: str, cell: str) -> Span | None:
        matches = (candidate.citation.search(lemma, 1) for candidate in self._of_part(cell))
        return next(((0, match.start()) for match in matches if match), None)

    def class_of(self, lemma: str, cell: str, gold: Parts) -> InflectionClass | None:
        return _first_fitting(self.classes_of(lemma, cell), bare_values(cell), gold)

    def syncretism(self, lemma: str, cell: str, gold: Parts, predicted: Parts) -> str | None:
        """The case whose form was taken, where a cell copies one of two cases and the prediction copies the other."""
        rule, tags = self.language.syncretism, bare_values(cell)
        if not rule or rule["tag"] not in tags or gold.suffix == predicted.suffix:
            return None
        rest = tags - {rule["tag"]}
        for candidate in self.classes_of(lemma, cell):
            if candidate.fits(tags, gold) and candidate.fits(tags, predicted):
                for right, taken in (rule["between"], reversed(rule["between"])):
                    if candidate.fits(rest | {right}, gold) and candidate.fits(rest | {taken}, predicted):
                        return taken
        return None

    def other_cells(self, lemma: str, cell: str, gold: Parts, predicted: Parts) -> list[str]:
        """The cells in which the lemma's class has the predicted ending, if this cell does not."""
        gold_class = self.class_of(lemma, cell, gold)
        if gold_class is None or self.class_of(lemma, cell, predicted):
            return []
        return [other for other in gold_class.endings if gold_class.fits(bare_values(other), predicted)]

    def other_class(self, lemma: str, cell: str, gold: Parts, predicted: Parts) -> str | None:
        """A class that has the predicted ending in this cell."""
        tags, gold_class = bare_values(cell), self.class_of(lemma, cell, gold)
        possible = {other.name for other in self.classes_of(lemma, cell) if other.fits(tags, gold)}
        taken = _first_fitting([*self.classes_of(lemma, cell), *self._of_part(cell)], tags, predicted)
        if taken is None:
            return None
        if gold_class is None or len(possible) > 1:  # This cell does not tell which class the lemma has.
            return "another class"
        return (
            f"another type of {gold_class.name}"
            if gold_class.fits(tags, predicted)
            else f"{taken.name} for {gold_class.name}"
        )

    def auxiliary_differs(self, form: str, prediction: str) -> bool:
        pattern = self.language.auxiliary
        if not (pattern and prediction):
            return False
        return bool(re.search(pattern, form)) != bool(re.search(pattern, prediction))

    def without_harmony(self, affix: str) -> str:
        """With one vowel for all that are listed as alternating with each other."""
        return affix.translate(self._one_of_each_vowel)

    @cached_property
    def _one_of_each_vowel(self) -> dict[int, str]:
        first: dict[str, str] = {}
        for plain, changed in self.language.alternations:
            if plain in COMMON_VOWELS and len(plain) == len(changed) == 1:
                first[changed] = first.get(plain, plain)
        return str.maketrans(first)

    def differ_by_alternations(self, form: str, prediction: str) -> bool:
        """Whether each letter that differs is the other's listed partner, as all vowels are when harmony fails."""
        pairs = [{*pair} for pair in self.language.alternations]
        if any(variant == prediction for _, variant in self.alternations(form, prediction)):
            return True
        return len(form) == len(prediction) and all(
            a == b or {a, b} in pairs for a, b in zip(form, prediction, strict=True)
        )

    def alternations(self, form: str, prediction: str) -> Iterator[tuple[str, str]]:
        """For each listed alternation in which the two differ: its name, and the form with the prediction's choice."""
        shift = 0
        for start, deleted, inserted, _ in edit_rule(form, prediction):
            for plain, changed in self.language.alternations:
                for ours, theirs, verdict in ((plain, changed, "misapplied"), (changed, plain, "missed")):
                    kept = int(plain[0] == changed[0])
                    at, is_the_edit = start - kept, not kept or bool(deleted if ours == changed else inserted)
                    if (
                        plain in COMMON_VOWELS
                        and max(len(deleted), len(inserted), abs(len(form) - len(prediction)) - 1) > 1
                    ):
                        continue  # Two different affixes may begin with such vowels.
                    if (
                        at >= 0
                        and is_the_edit
                        and form.startswith(ours, at)
                        and prediction.startswith(theirs, at + shift)
                    ):
                        yield f"{plain}→{changed} {verdict}", form[:at] + theirs + form[at + len(ours) :]
            shift += len(inserted) - len(deleted)


def _first_fitting(classes: list[InflectionClass], tags: frozenset[str], parts: Parts) -> InflectionClass | None:
    return next((candidate for candidate in classes if candidate.fits(tags, parts)), None)
