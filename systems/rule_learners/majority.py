"""The majority baselines of Dankers et al. 2021, Table 3."""

from collections import Counter, defaultdict
from typing import Any, ClassVar

from morpholens.core.edits import AnchoredRule, anchored_rule, transfer
from morpholens.core.errors import InputError
from morpholens.core.models.description import Description
from morpholens.systems.rule_learners.learner import Example, RuleLearner, as_rule

KEYS = ("features", "letters", "both")
RULES_PER_CLASS = 5
ANY = "*"


def _key(lemma: str, cell: str, by: str, letters: int) -> str:
    return f"{cell if by != 'letters' else ''}\t{lemma[-letters:] if by != 'features' else ''}"


class Majority(RuleLearner):
    """Takes the commonest class of the rows with the same key, and that class's commonest rule that applies."""

    options: ClassVar[dict[str, Any]] = {"by": "both", "letters": 2}

    @classmethod
    def learn(cls, examples: list[Example], description: Description, **options: Any) -> dict[str, Any]:
        if options["by"] not in KEYS or options["letters"] < 1:
            raise InputError(f"--majority-by must be one of {', '.join(KEYS)}, and --final-letters at least 1")
        assert description.scheme
        (lemmas, cells, forms), unpack = zip(*examples, strict=True), description.packing.unpack
        counts: dict[str, dict[str, Counter[AnchoredRule]]] = defaultdict(lambda: defaultdict(Counter))
        for lemma, cell, form, name in zip(
            lemmas, cells, forms, description.scheme.classify(map(unpack, lemmas), map(unpack, forms)), strict=True
        ):
            rule = anchored_rule(lemma, form)
            for key in (_key(lemma, cell, **options), cell, ANY):
                counts[key][name][rule] += 1
        keys = {
            key: {
                name: (rules.total(), [rule for rule, _ in rules.most_common(RULES_PER_CLASS)])
                for name, rules in classes.items()
            }
            for key, classes in counts.items()
        }
        return {"options": options, "keys": keys}

    def weights(self, lemma: str, cell: str) -> dict[str, float]:
        """An unseen key falls back on all rows, or on its cell's where cells have classes of their own."""
        options, keys, scheme = self.content["options"], self.content["keys"], self.description.scheme
        assert scheme
        unpack = self.description.packing.unpack
        fallback = keys.get(cell, keys[ANY]) if options["by"] != "letters" and scheme.is_induced else keys[ANY]
        own, total = keys.get(_key(lemma, cell, **options), {}), sum(count for count, _ in fallback.values())
        weights: dict[str, float] = {}
        for name, (overall, general) in (own | fallback).items():
            count, rules = own.get(name, (overall / (total + 1), []))
            forms = filter(None, (transfer(as_rule(rule), lemma) for rule in [*rules, *general]))
            if form := next((own for own in forms if scheme.classify([unpack(lemma)], [unpack(own)]) == [name]), None):
                weights[form] = count
        return weights
