"""Loss and validation accuracy by epoch, as training recorded them."""

from dataclasses import dataclass

from morpholens.cards.report import Block, Figure
from morpholens.cards.views import Presentable
from morpholens.core.errors import InputError
from morpholens.systems.protocol import KeepsEpochs

ACCURACY, LOSS = (
    "With greedy decoding. A band spans the seeds.",
    "Per word. Architectures count their loss differently.",
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LearningCurves(Presentable):
    """`rows` has one for each seed and epoch."""

    id, title = "learning", "Learning curves"

    def blocks(self) -> list[Block]:
        from morpholens.cards.figures import curves

        return [
            Figure(curves(self.rows, "epoch", "accuracy"), "Validation accuracy by epoch", ACCURACY),
            Figure(curves(self.rows, "epoch", "loss", shares=False), "Training loss by epoch", LOSS, folded=True),
        ]


def learning_curves(system: KeepsEpochs) -> LearningCurves:
    history = system.history()
    if history.empty or not history["total"].any():
        raise InputError("it has no record of validated epochs")
    return LearningCurves(rows=history)
