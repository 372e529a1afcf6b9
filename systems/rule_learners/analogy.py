"""Inflects a word as the training words with the same features and the longest shared ending are."""

from bisect import bisect_left
from collections import Counter, defaultdict
from functools import lru_cache
from typing import Any

import pandas as pd

from morpholens.core.edits import AnchoredRule, anchored_rule, transfer
from morpholens.core.models.description import Description
from morpholens.core.models.stored_rows import PackedRow, as_table
from morpholens.core.text import ending_span
from morpholens.systems.rule_learners.learner import Example, RuleLearner, as_rule

KEPT_RULES = 50


class Analogy(RuleLearner):
    """Each longer ending's rule counts are smoothed with one count's worth of the shorter ending's.

    So the commonest rule of the longest ending wins, and shorter endings break its ties.
    """

    def __init__(self, description: Description, content: dict[str, Any]) -> None:
        super().__init__(description, content)
        self.rules = list(map(as_rule, content["rules"]))
        self.shares = lru_cache(1 << 14)(self._shares)

    @classmethod
    def learn(cls, examples: list[Example], description: Description, **options: Any) -> dict[str, Any]:
        """Each cell's lemmas are spelt backwards and sorted, so that those with one ending lie together."""
        rules: dict[AnchoredRule, int] = {}
        cells: dict[str, dict[str, list]] = defaultdict(lambda: {"backwards": [], "rules": []})
        for lemma, cell, form in sorted(examples, key=lambda example: example[0][::-1]):
            cells[cell]["backwards"].append(lemma[::-1])
            cells[cell]["rules"].append(rules.setdefault(anchored_rule(lemma, form), len(rules)))
        return {"rules": list(rules), "cells": dict(cells)}

    def stored_rows(self) -> pd.DataFrame:
        rows = []
        for cell, words in self.content["cells"].items():
            tags = tuple(filter(None, cell.split(";")))
            for backwards, rule in zip(words["backwards"], words["rules"], strict=True):
                lemma = backwards[::-1]
                rows.append(PackedRow(lemma, tags, transfer(self.rules[rule], lemma) or ""))
        return as_table(rows, self.description)

    def weights(self, lemma: str, cell: str) -> dict[str, float]:
        cell = self.nearest_cell(cell)
        backwards = lemma[::-1]
        words = self.content["cells"][cell]["backwards"]
        at = bisect_left(words, backwards)
        neighbours = words[max(0, at - 1) : at + 1]
        while not any(word.startswith(backwards) for word in neighbours):
            backwards = backwards[:-1]
        forms: dict[str, float] = {}
        for rule, share in self.shares(cell, backwards):
            if form := transfer(self.rules[rule], lemma):
                forms[form] = forms.get(form, 0) + share
        return forms

    def _shares(self, cell: str, backwards: str) -> list[tuple[int, float]]:
        start, end = self._span(cell, backwards)
        shorter = self.shares(cell, backwards[:-1]) if backwards else []
        if backwards and (start, end) == self._span(cell, backwards[:-1]):
            return shorter  # The same words again are no new evidence.
        counts: Counter[int] = Counter(self.content["cells"][cell]["rules"][start:end])
        counts.update(dict(shorter))
        return [(rule, count / (end - start + 1)) for rule, count in counts.most_common(KEPT_RULES)]

    def _span(self, cell: str, backwards: str) -> tuple[int, int]:
        return ending_span(self.content["cells"][cell]["backwards"], backwards)

    def words_in(self, cell: str) -> int:
        return len(self.content["cells"][cell]["rules"])
