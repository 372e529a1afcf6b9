"""The majority baselines of Dankers et al. 2021, Table 3."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, ClassVar

from morpholens.core.edits import AnchoredRule, anchored_rule, transfer
from morpholens.core.errors import InputError
from morpholens.core.models.description import Description
from morpholens.systems.rule_learners.learner import Example, RuleLearner, as_rule

KEYS = ("features", "letters", "both")
RULES_PER_CLASS = 5
ANY = "*"


def majority_key(lemma: Sequence[str], cell: str, by: str, letters: int) -> str:
    features = "" if by == "letters" else cell
    ending = "" if by == "features" else "".join(lemma[-letters:])
    return f"{features}\t{ending}"


class Majority(RuleLearner):
    """Takes the commonest class of the rows with the same key, and that class's commonest rule that applies."""

    options: ClassVar[dict[str, Any]] = {"by": "both", "letters": 2}

    @classmethod
    def check_options(cls, **options: Any) -> None:
        if options["by"] not in KEYS or options["letters"] < 1:
            raise InputError(f"--majority-by must be one of {', '.join(KEYS)}, and --final-letters at least 1")

    @classmethod
    def learn(cls, examples: list[Example], description: Description, **options: Any) -> dict[str, Any]:
        assert description.scheme
        unpack = description.packing.unpack
        lemmas, _, forms = zip(*examples, strict=True)
        classes = description.scheme.classify(map(unpack, lemmas), map(unpack, forms))
        counts: dict[str, dict[str, Counter[AnchoredRule]]] = defaultdict(lambda: defaultdict(Counter))
        for (lemma, cell, form), name in zip(examples, classes, strict=True):
            rule = anchored_rule(lemma, form)
            for key in (majority_key(lemma, cell, **options), cell, ANY):
                counts[key][name][rule] += 1
        return {"options": options, "keys": {key: _summary(by_class) for key, by_class in counts.items()}}

    def weights(self, lemma: str, cell: str) -> dict[str, float]:
        """An unseen key falls back on all rows, or on its cell's where cells have classes of their own."""
        options, keys = self.content["options"], self.content["keys"]
        assert self.description.scheme
        falls_back_on_cell = options["by"] != "letters" and self.description.scheme.is_induced
        fallback = keys[cell if falls_back_on_cell and cell in keys else ANY]
        with_key = keys.get(majority_key(lemma, cell, **options), {})
        total = sum(count for count, _ in fallback.values())
        weights: dict[str, float] = {}
        for name, (overall, general_rules) in (with_key | fallback).items():
            count, rules = with_key.get(name, (overall / (total + 1), []))
            if form := self._form_in_class(lemma, [*rules, *general_rules], name):
                weights[form] = count
        return weights

    def _form_in_class(self, lemma: str, rules: list[Any], name: str) -> str | None:
        """By the first rule that gives one."""
        assert self.description.scheme
        unpack = self.description.packing.unpack
        for rule in rules:
            form = transfer(as_rule(rule), lemma)
            if form and self.description.scheme.classify([unpack(lemma)], [unpack(form)]) == [name]:
                return form
        return None


def _summary(by_class: dict[str, Counter[AnchoredRule]]) -> dict[str, tuple[int, list[AnchoredRule]]]:
    """Each class's count, and its commonest rules."""
    return {
        name: (rules.total(), [rule for rule, _ in rules.most_common(RULES_PER_CLASS)])
        for name, rules in by_class.items()
    }
