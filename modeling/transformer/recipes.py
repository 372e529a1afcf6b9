"""How the Transformer is trained."""

import math
from dataclasses import dataclass

from morpholens.modeling.training.recipes import Recipe, TrainingSet

PAPER_STEPS, PAPER_BATCH = 20_000, 400
NO_CLIPPING = 1e6
WORDS_SEEN, MOST_EPOCHS = 300_000, 100
FEW_ROWS = 2500


@dataclass(frozen=True, kw_only=True)
class RootDecayRecipe(Recipe):
    """After `warm_up_steps`, the rate falls with the root of the step."""

    warm_up_steps: int

    def rate_at(self, step: int, steps: int) -> float:
        warmed = (step + 1) / self.warm_up_steps
        return self.learning_rate * min(warmed, warmed**-0.5)


def fast(data: TrainingSet) -> Recipe:
    """A smaller network. With few rows, it learns to copy from synthetic stems."""
    is_small = data.rows < FEW_ROWS
    epoch_size = max(data.rows, 1000)
    sizes = {"num_layers": 2, "hidden_size": 128, "feed_forward_size": 256}
    return Recipe(
        name="fast",
        epochs=min(MOST_EPOCHS, max(4, round(WORDS_SEEN / epoch_size))),
        batch_size=64,
        optimiser="adamw",
        learning_rate=3e-3,
        clip=5,
        config=sizes | {"dropout": 0.1, "label_smoothing": 0.1},
        weight_decay=0.1,
        warm_up=0.1,
        sort_targets=True,
        synthetic_copies=min(70, math.ceil(20_000 / data.rows)) if is_small else None,
        epoch_size=epoch_size if is_small else None,
        pace=0.8,
    )


def paper(data: TrainingSet) -> Recipe:
    return RootDecayRecipe(
        name="paper",
        epochs=math.ceil(PAPER_STEPS / math.ceil(data.rows / PAPER_BATCH)),
        batch_size=PAPER_BATCH,
        optimiser="adamw",
        learning_rate=1e-3,
        clip=NO_CLIPPING,
        config={"dropout": 0.3, "inner_dropout": 0.3, "label_smoothing": 0.1},
        warm_up_steps=4000,
        keep_best=True,
        pace=5.0,
    )
