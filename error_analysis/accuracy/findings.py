from collections.abc import Iterator
from dataclasses import dataclass

from morpholens.cards.text import opening, with_interval
from morpholens.core.classes import OTHER
from morpholens.core.results import Evidence, Finding, Titles, listed_evidence
from morpholens.core.uncertainty import share_estimate
from morpholens.error_analysis.predictions import Predictions

MIN_CLASS_ROWS = 10


@dataclass(frozen=True, kw_only=True)
class WeakestClass(Finding):
    """`control` is the accuracy on the next weakest class."""

    topic, importance = "Accuracy on the weakest class", 2
    inflection_class: str
    has_rarer_classes: bool = False

    def evidence(self, title: Titles = str) -> list[Evidence]:
        return listed_evidence({f"the class {self.inflection_class}": self.estimate, "the next weakest": self.control})

    def sentence(self, title: Titles = str) -> str:
        return (
            f"{opening(title(self.system))} is weakest on the class {self.inflection_class}, with "
            f"{with_interval(self.estimate)} right."
            + f" Classes of under {MIN_CLASS_ROWS} rows were not compared."
            * self.has_rarer_classes
        )


def weakest_class(predictions: Predictions) -> Iterator[Finding]:
    """Only if its interval lies below that of every other class."""
    lemmas, is_right = predictions.judged["lemma"].to_numpy(), predictions.is_right_by_seed
    by_class = {
        str(name): rows
        for name, rows in predictions.judged.groupby("gold_class").indices.items()
        if name != OTHER and len(rows) >= MIN_CLASS_ROWS
    }
    accuracies = {name: share_estimate(lemmas[rows], is_right[rows]) for name, rows in by_class.items()}
    if len(accuracies) < 2:
        return
    weakest, *others = sorted(accuracies, key=lambda name: accuracies[name].value)
    if all(accuracies[weakest].lies_below(accuracies[other]) for other in others):
        yield WeakestClass(
            system=predictions.name,
            estimate=accuracies[weakest],
            control=accuracies[others[0]],
            words=len(by_class[weakest]),
            seeds=is_right.shape[1],
            table="rows",
            inflection_class=weakest,
            has_rarer_classes=bool(set(predictions.judged["gold_class"]) - {OTHER, *by_class}),
        )
