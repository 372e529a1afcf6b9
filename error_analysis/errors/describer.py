"""Gives each error its edits, annotations, categories and evidence."""

import random
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from morpholens.core.classes import ClassScheme
from morpholens.core.edits import changes, edit_rule, rule_text
from morpholens.core.language import Language
from morpholens.core.roots import is_abjad, root_of
from morpholens.core.rows import ROW
from morpholens.core.symbols import Packing
from morpholens.error_analysis.errors.annotations import annotate
from morpholens.error_analysis.errors.categories import Categoriser, Row

CORRUPTIONS = 1000
MAX_CELLS_NAMED = 10


class ErrorFields(NamedTuple):
    """docs/errors.md explains them. Those about training are None where no training data is known."""

    diff: str
    annotations: list[str]
    categories: list[str]
    evidence: list[str]
    details: list[str]
    gold_rule: str
    predicted_rule: str
    seen_in_training: bool | None
    seen_in_cells: list[str] | None
    edits_seen_in_training: bool | None
    edits_in_correct_answers: int | None
    inflection_class: str | None


class ErrorDescriber:
    """Works on packed words, so that no symbol is cut, and writes them out in its results."""

    def __init__(
        self,
        rows: pd.DataFrame,
        language: Language,
        scheme: ClassScheme,
        training: pd.DataFrame | None,
        paradigms: pd.DataFrame | None,
    ) -> None:
        segmenter = scheme.segmenter
        self.packing, self.fold, self.has_training = Packing(segmenter), segmenter.fold, training is not None
        is_right = rows["form"] == rows["prediction"]
        known = pd.concat([part[ROW] for part in (rows, training, paradigms) if part is not None])
        known = known[known["lemma"].isin(rows.loc[~is_right, "lemma"].unique())]
        training_words, known_words, gold_words = map(self._packed, (training, known, rows))
        language = self._with_packed_vowels(language)
        roots = self._root_of if scheme.vowel_patterns or is_abjad(rows["lemma"].iloc[0]) else None
        self.categoriser = Categoriser(language, training_words, known_words, gold_words, self.fold, roots)
        self.seen_edits = {change[1:] for rule in self.categoriser.cells_of_rule for change in rule}
        self.correct_edits = Counter(
            edit for lemma, _, form in self._packed(rows[is_right]) for edit in self._folded_edits(lemma, form)
        )

    def table(self, errors: pd.DataFrame) -> pd.DataFrame:
        """`errors` with the columns of `ErrorFields`."""
        predictions = map(self.packing.pack, errors["prediction"].tolist())
        described = [
            self._describe(*row, answer) for row, answer in zip(self._packed(errors), predictions, strict=True)
        ]
        return errors.assign(**pd.DataFrame(described, index=errors.index, columns=ErrorFields._fields, dtype=object))

    def corrupted(self, errors: pd.DataFrame) -> pd.DataFrame:
        """Errors by chance: each is as long as a real one and in its place, but of a random kind and random letters."""
        rng = random.Random(0)
        sample = errors[[*ROW, "prediction"]].sample(CORRUPTIONS if len(errors) else 0, replace=True, random_state=0)
        forms, predictions = (list(map(self.packing.pack, sample[name].tolist())) for name in ("form", "prediction"))
        letters = self.fold("".join(forms)).replace(" ", "") or "a"

        def corrupt(form: str, prediction: str) -> str:
            changed = form
            for edit in reversed(edit_rule(form, prediction)):
                size = max(len(edit.deleted), len(edit.inserted))
                removed, added = rng.choice([(0, size), (size, 0), (size, size)])
                start = max(0, len(changed) - removed) if edit.place == "suffix" else edit.start
                changed = changed[:start] + "".join(rng.choices(letters, k=added)) + changed[start + removed :]
            return changed if changed not in (form, "") else form + rng.choice(letters)

        corrupted = map(corrupt, forms, predictions, strict=True)
        return sample.assign(prediction=list(map(self.packing.unpack, corrupted))).reset_index(drop=True)

    def _root_of(self, packed: str) -> list[str]:
        return root_of([self.packing.spell(letter) for letter in packed], self.packing.segmenter)

    def _packed(self, rows: pd.DataFrame | None) -> list[Row]:
        if rows is None:
            return []
        lemmas, forms = (map(self.packing.pack, rows[name].tolist()) for name in ("lemma", "form"))
        return list(zip(lemmas, rows["features"].tolist(), forms, strict=True))

    def _with_packed_vowels(self, language: Language) -> Language:
        segmenter = self.packing.segmenter
        symbols = self.packing.symbols or {letter: letter for vowel in segmenter.vowels for letter in vowel}
        vowels = "".join(letter for letter, symbol in symbols.items() if segmenter.is_vowel(symbol, language))
        return replace(language, vowels=vowels) if vowels else language

    def _folded_edits(self, lemma: str, form: str) -> set[tuple[str, str]]:
        return {(edit.deleted, edit.inserted) for edit in edit_rule(self.fold(lemma), self.fold(form))}

    def _describe(self, lemma: str, cell: str, form: str, prediction: str) -> ErrorFields:
        fold, spell, categoriser = self.fold, self.packing.spell, self.categoriser
        gold, predicted = edit_rule(lemma, form), edit_rule(lemma, prediction)
        labels = categoriser.categorise(lemma, cell, form, prediction)
        rule = changes(edit_rule(fold(lemma), fold(prediction)))
        cells = categoriser.cells_of_rule.get(rule, Counter())
        erroneous = {change[1:] for change in rule} - {(fold(edit.deleted), fold(edit.inserted)) for edit in gold}
        gold_class = categoriser.grammar.class_of(fold(lemma), cell, categoriser.parts(fold(lemma), cell, fold(form)))
        return ErrorFields(
            diff=spell(rule_text(edit_rule(form, prediction))),
            annotations=list(map(spell, annotate(lemma, gold, predicted))),
            categories=list(labels),
            evidence=[label.evidence for label in labels.values()],
            details=[spell(label.detail) for label in labels.values()],
            gold_rule=spell(rule_text(gold)),
            predicted_rule=spell(rule_text(predicted)),
            seen_in_training=bool(cells) if self.has_training else None,
            seen_in_cells=[name for name, _ in cells.most_common(MAX_CELLS_NAMED)] if self.has_training else None,
            edits_seen_in_training=erroneous <= self.seen_edits if self.has_training else None,
            edits_in_correct_answers=min((self.correct_edits[edit] for edit in erroneous), default=None),
            inflection_class=gold_class.name if gold_class else None,
        )
