"""What a recipe says, and what the architectures' recipes have in common."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any

VECTOR_NOISE = {"vector_dropout": 0.3, "vector_hiding": 0.1}


@dataclass(frozen=True)
class TrainingSet:
    """What a recipe may depend on. Of new rows, these shares will have a lemma, or a cell, that training has shown."""

    rows: int
    cells: int = 1
    has_vectors: bool = False
    known_lemmas: float = 0.0
    known_cells: float = 1.0


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """`config` overrides the architecture's defaults. The loss is summed over symbols and divided by `batch_size`.

    With `warm_up`, the rate rises over that share of the steps and then falls to zero. With `keep_best`, the
    epoch with the best validation accuracy is saved, and `patience` epochs without a better one end training.
    With `synthetic_copies` of each row, an epoch draws `epoch_size` rows from the real and the synthetic ones,
    `real_share` of them real. With `jamo`, the network reads and writes Hangul syllables as their letters.
    `pace` is one core's seconds for a thousand words of one seed, with bfloat16. It serves only for estimates.
    """

    name: str
    epochs: int
    batch_size: int
    optimiser: str
    learning_rate: float
    clip: float
    config: dict[str, Any] = field(default_factory=dict)
    rho: float = 0.9
    weight_decay: float = 0.0
    warm_up: float | None = None
    sort_targets: bool = False
    keep_best: bool = False
    patience: int | None = None
    synthetic_copies: int | None = None
    epoch_size: int | None = None
    real_share: float = 0.15
    jamo: bool = False
    pace: float

    @property
    def record(self) -> dict[str, Any]:
        """What a checkpoint keeps, and `--resume` compares."""
        return {name: value for name, value in asdict(self).items() if name != "pace"}

    def rate_at(self, step: int, steps: int) -> float:
        if self.warm_up is None:
            return self.learning_rate
        done = (step + 0.5) / steps
        return self.learning_rate * min(done / self.warm_up, (1 - done) / (1 - self.warm_up))


def fast_recipe(data: TrainingSet, *, steps: int, pace: float, **config: Any) -> Recipe:
    """AdamW for about so many steps. The more often that repeats each row, the more it is regularised."""
    batch_size = _batch_size(data.rows)
    epochs = min(60, max(4, math.ceil(steps * batch_size / data.rows)))
    dropout = 0.0 if epochs <= 6 else round(min(0.3, 0.01 * epochs), 2)
    return Recipe(
        name="fast",
        epochs=epochs,
        batch_size=batch_size,
        optimiser="adamw",
        learning_rate=6e-3,
        clip=5,
        config={"dropout": dropout} | config | (VECTOR_NOISE if data.has_vectors else {}),
        weight_decay=max(0.05, dropout),
        warm_up=0.1,
        pace=pace,
    )


def _batch_size(rows: int) -> int:
    if rows >= 4000:
        return 64
    return 32 if rows >= 400 else 16
