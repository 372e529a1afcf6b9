"""The minimal generalization learner of Albright and Hayes 2003."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, ClassVar, NamedTuple

from morpholens.core.errors import InputError
from morpholens.core.models.description import Description
from morpholens.systems.rule_learners.changes import Change
from morpholens.systems.rule_learners.learner import Example, RuleLearner, by_cell
from morpholens.systems.rule_learners.sounds import Features, features_of

EDGE = "\n"  # The word's boundary.
ANYTHING = ""
FEWEST_HITS = 2  # A generalization needs two words.


class Context(NamedTuple):
    """One side of a rule, read from the change outwards: the `shared` symbols, then one of a natural class."""

    shared: str
    natural_class: str = ANYTHING

    def matches(self, side: str) -> bool:
        if not side.startswith(self.shared):
            return False
        return self.natural_class == ANYTHING or side[len(self.shared)] in self.natural_class


class Place(NamedTuple):
    """Where a change could apply in a training word. Both sides are read outwards, and end in EDGE."""

    left: str
    right: str
    is_hit: bool


class Rule(NamedTuple):
    left: Context
    right: Context
    hits: int
    scope: int
    confidence: float


@cache
def confidence_of(hits: int, scope: int, level: float) -> float:
    """Mikheev's lower limit of a rule's reliability, which counts against a rule of few words."""
    from scipy.special import stdtrit  # Only training needs it, and every command imports this file.

    share = (hits + 0.5) / (scope + 1)
    return float(share - stdtrit(scope - 1, level) * (share * (1 - share) / scope) ** 0.5)


class MinimalGeneralization(RuleLearner):
    """A form weighs as much as the confidence of the best rule that gives it."""

    options: ClassVar[dict[str, Any]] = {"confidence": 0.75}

    def __init__(self, description: Description, content: dict[str, Any]) -> None:
        super().__init__(description, content)
        self.rules_of = cache(self._rules_of)

    @classmethod
    def check_options(cls, **options: Any) -> None:
        if not 0.5 <= options["confidence"] < 1:
            raise InputError("mgl's confidence must be at least 0.5, and under 1")

    @classmethod
    def learn(cls, examples: list[Example], description: Description, **options: Any) -> dict[str, Any]:
        generaliser, cells = _Generaliser(features_of(description), options["confidence"]), {}
        for cell, pairs in by_cell(examples).items():
            counts = Counter(Change.between(*pair) for pair in pairs)
            changes = [change for change, count in counts.most_common() if count >= FEWEST_HITS]
            rules = [(change, generaliser.rules(list(_places(change, pairs)))) for change in changes]
            cells[cell] = {"words": len(pairs), "changes": rules}
        return {"cells": cells}

    def weights(self, lemma: str, cell: str) -> dict[str, float]:
        return {form: rule.confidence for form, (_, rule) in self._best_rules(lemma, cell).items()}

    def reason(self, lemma: str, cell: str, form: str) -> str:
        if form not in (best := self._best_rules(lemma, cell)):
            return "no rule applies"
        (change, rule), spell = best[form], self.description.packing.unpack

        def symbols(context: Context) -> list[str]:
            members = [f"[{' '.join(map(spell, context.natural_class))}]"] * (context.natural_class != ANYTHING)
            return [*("#" if letter == EDGE else spell(letter) for letter in context.shared), *members]

        context = " ".join([*reversed(symbols(rule.left)), "__", *symbols(rule.right)])
        return f"{change.text(spell)} / {context}: {rule.hits} of {rule.scope} words, confidence {rule.confidence:.2f}"

    def _best_rules(self, lemma: str, cell: str) -> dict[str, tuple[Change, Rule]]:
        best: dict[str, tuple[Change, Rule]] = {}
        for change, by_shared in self.rules_of(self.nearest_cell(cell)):
            for before, after in change.places(lemma):
                form, left, right = change.applied(before, after), before[::-1] + EDGE, after + EDGE
                for rule in (rule for size in range(len(left) + 1) for rule in by_shared.get(left[:size], ())):
                    is_better = form not in best or rule.confidence > best[form][1].confidence
                    if is_better and rule.left.matches(left) and rule.right.matches(right):
                        best[form] = change, rule
        return best

    def _rules_of(self, cell: str) -> list[tuple[Change, dict[str, list[Rule]]]]:
        """Each change's rules, by the symbols that they share on the left."""
        found = []
        for change, rules in self.content["cells"][cell]["changes"]:
            by_shared = defaultdict(list)
            for left, right, *figures in rules:
                by_shared[left[0]].append(Rule(Context(*left), Context(*right), *figures))
            found.append((Change(*change), dict(by_shared)))
        return found


def _places(change: Change, pairs: Sequence[tuple[str, str]]) -> Iterator[Place]:
    for lemma, form in pairs:
        for left, right in change.places(lemma):
            yield Place(left[::-1] + EDGE, right + EDGE, change.applied(left, right) == form)


class _Generaliser:
    """Finds what comparing the words of a change, and then their rules, pair by pair would find.

    Words that share symbols next to the change lie under one node of a tree, and the natural classes there are the
    intersections of their next symbols' features. So no two words are ever compared.
    """

    def __init__(self, features: dict[str, Features], level: float) -> None:
        self.features, self.level = features, level
        self.natural_classes = cache(self._natural_classes)

    def rules(self, places: list[Place]) -> list[Rule]:
        found: list[Rule] = []
        for right in self._contexts([place.right for place in places if place.is_hit]):
            found += self._on_the_left("", right, [place for place in places if right.matches(place.right)], floor=0)
        return found

    def _contexts(self, sides: list[str], shared: str = "") -> Iterator[Context]:
        """Every minimal generalization of two or more of these sides."""
        if shared.endswith(EDGE):
            yield Context(shared)
            return
        branches = defaultdict(list)
        for side in sides:
            branches[side[len(shared)]].append(side)
        yield from (Context(shared, members) for members in self.natural_classes(frozenset(branches)))
        for letter, branch in branches.items():
            if len(branch) >= FEWEST_HITS:
                yield from self._contexts(branch, shared + letter)

    def _on_the_left(self, shared: str, right: Context, places: list[Place], floor: float) -> Iterator[Rule]:
        """The same for the left side, but only rules that can be a word's best. A more general one has `floor`."""
        if shared.endswith(EDGE):
            rule = self._rule(Context(shared), right, sum(place.is_hit for place in places), len(places))
            yield from [rule] if rule.confidence > floor else []
            return
        branches = defaultdict(list)
        for place in places:
            branches[place.left[len(shared)]].append(place)
        hits = {
            letter: count for letter, branch in branches.items() if (count := sum(place.is_hit for place in branch))
        }
        best: dict[str, Rule] = {}
        for members in self.natural_classes(frozenset(hits)):
            letters = members or [*self.features, EDGE]
            scope = sum(len(branches.get(letter, ())) for letter in letters)
            rule = self._rule(Context(shared, members), right, sum(hits.get(letter, 0) for letter in letters), scope)
            for letter in letters:
                if rule.confidence > (best[letter].confidence if letter in best else floor):
                    best[letter] = rule
            if members == ANYTHING and rule.confidence > floor:  # It also serves letters that training never showed.
                best[ANYTHING] = rule
        yield from dict.fromkeys(best.values())
        for letter, count in hits.items():
            if count >= FEWEST_HITS:
                reached = best[letter].confidence if letter in best else floor
                yield from self._on_the_left(shared + letter, right, branches[letter], reached)

    def _rule(self, left: Context, right: Context, hits: int, scope: int) -> Rule:
        return Rule(left, right, hits, scope, round(confidence_of(hits, scope, self.level), 5))

    def _natural_classes(self, letters: frozenset[str]) -> list[str]:
        """The members of each smallest class that holds two or more of the letters. EDGE has no features."""
        seen: list[Features] = []
        shared: set[Features] = set()
        for letter in sorted(letters):
            own = self.features.get(letter, frozenset())
            shared |= {own & other for other in (*seen, *shared)}
            seen.append(own)
        members = {
            "".join(letter for letter, own in self.features.items() if common <= own) if common else ANYTHING
            for common in shared
        }
        return sorted(members)
