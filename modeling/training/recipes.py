"""How each architecture is trained. This is the one home of training defaults."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from morpholens.dataset_scripts.mistakes import InputError

FAST_STEPS = {"lstm": 3500, "bilstm-attention": 3500, "med": 4200}


@dataclass(frozen=True)
class Recipe:
    """`config` overrides the architecture's defaults. The loss is summed over symbols and divided by `batch_size`.

    With `warm_up`, the rate rises over that share of the steps and then falls to zero. With `keep_best`, the
    epoch with the best validation accuracy is saved, and `patience` epochs without a better one end training.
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

    def rate_at(self, step: int, steps: int) -> float:
        if self.warm_up is None:
            return self.learning_rate
        done = (step + 0.5) / steps
        return self.learning_rate * min(done / self.warm_up, (1 - done) / (1 - self.warm_up))


def _paper(architecture: str, rows: int, vectors: bool) -> Recipe:
    opennmt = {"initialisation": "uniform"}
    if architecture == "lstm":
        return Recipe("paper", 25, 64, "adadelta", 1.0, 5, opennmt | {"dropout": 0.1}, sort_targets=True)
    if architecture == "bilstm-attention":
        return Recipe("paper", 22, 20, "adadelta", 0.9, 5, opennmt | {"dropout": 0.3}, sort_targets=True)
    config = {"initialisation": "identity"}
    return Recipe("paper", 50 if vectors else 20, 20, "adadelta", 1.0, 1, config, rho=0.95, keep_best=True, patience=10)


def _fast(architecture: str, rows: int, vectors: bool) -> Recipe:
    """About FAST_STEPS steps. The more often that repeats each row, the more it is regularised."""
    batch_size = 64 if rows >= 4000 else 32 if rows >= 400 else 16
    epochs = min(60, max(4, math.ceil(FAST_STEPS[architecture] * batch_size / rows)))
    dropout = 0.0 if epochs <= 6 else round(min(0.3, 0.01 * epochs), 2)
    config: dict[str, Any] = {"dropout": dropout} | ({} if architecture == "med" else {"input_feeding": False})
    if vectors:
        config |= {"vector_dropout": 0.3, "vector_hiding": 0.1}
    rate, warm_up, clip = (1.2e-2, 0.2, 10) if architecture == "lstm" else (6e-3, 0.1, 5)
    return Recipe(
        "fast",
        epochs,
        batch_size,
        "adamw",
        rate,
        clip,
        config,
        weight_decay=max(0.05, dropout),
        warm_up=warm_up,
    )


def choose_recipe(
    architecture: str, name: str, rows: int, *, epochs: int | None = None, vectors: bool = False
) -> Recipe:
    """The recipe for a training set of so many rows."""
    recipes = {"fast": _fast, "paper": _paper}
    if name not in recipes:
        raise InputError(f"--recipe {name!r} is not one of {', '.join(recipes)}")
    if epochs is not None and epochs < 1:
        raise InputError(f"--epochs {epochs} must be at least 1")
    recipe = recipes[name](architecture, rows, vectors)
    return replace(recipe, epochs=epochs or recipe.epochs)
