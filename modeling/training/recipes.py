"""How each architecture is trained. This is the one home of training defaults."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from morpholens.core.errors import InputError

FAST_STEPS = {"lstm": 3500, "bilstm-attention": 3500, "med": 4200, "transducer": 3000}
FEW_ROWS, FEW_CELLS = 2500, 10
VECTOR_NOISE = {"vector_dropout": 0.3, "vector_hiding": 0.1}


@dataclass(frozen=True)
class Recipe:
    """`config` overrides the architecture's defaults. The loss is summed over symbols and divided by `batch_size`.

    With `warm_up`, the rate rises over that share of the steps and then falls to zero. With `keep_best`, the
    epoch with the best validation accuracy is saved, and `patience` epochs without a better one end training.
    With `synthetic_copies` of each row, an epoch draws `epoch_size` rows from the real and the synthetic ones.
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
        config |= VECTOR_NOISE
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


def _transducer(rows: int, cells: int, vectors: bool) -> Recipe:
    """Few rows get a smaller network, synthetic stems, more weight decay and less trust in the memory.

    Few cells are learnt in half the steps.
    """
    config: dict[str, Any] = dict(VECTOR_NOISE) if vectors else {}
    if rows >= FEW_ROWS:
        steps = FAST_STEPS["transducer"] // (2 if cells <= FEW_CELLS else 1)
        epochs = min(30, max(4 if rows < 80_000 else 3, round(steps * 64 / rows)))
        if epochs <= 6:
            config |= {"dropout": 0.1, "symbol_hiding": 0.02, "memory_hiding": 0.1}
            return Recipe("fast", epochs, 64, "adamw", 6e-3, 5, config, weight_decay=0.1, warm_up=0.1)
        return Recipe("fast", epochs, 64, "adamw", 1.2e-2, 5, config | {"dropout": 0.15}, weight_decay=0.2, warm_up=0.1)
    tiny = rows < 500
    config |= {"embedding_size": 48, "hidden_size": 96, "joint_size": 64, "relative_size": 24}
    config |= {"dropout": 0.3 if tiny else 0.2, "memory_hiding": 0.8 if tiny else 0.4}
    recipe = Recipe(
        "fast", 10, 32 if tiny else 64, "adamw", 1.5e-2, 5, config, weight_decay=1 if tiny else 0.5, warm_up=0.1
    )
    epoch_size = min(30 * rows, 2400) if tiny else max(4000, 3 * rows)
    return replace(recipe, epoch_size=epoch_size, synthetic_copies=min(70, math.ceil(8000 / rows)))


def choose_recipe(
    architecture: str, name: str, rows: int, *, epochs: int | None = None, vectors: bool = False, cells: int = 1
) -> Recipe:
    """The recipe for a training set of so many rows and cells."""
    recipes = {"fast": _fast, "paper": _paper}
    if name not in recipes:
        raise InputError(f"--recipe {name!r} is not one of {', '.join(recipes)}")
    if epochs is not None and epochs < 1:
        raise InputError(f"--epochs {epochs} must be at least 1")
    if architecture == "transducer" and name == "paper":
        raise InputError("the transducer has no paper recipe; pass --architecture lstm, bilstm-attention or med")
    recipe = (
        _transducer(rows, cells, vectors)
        if architecture == "transducer"
        else recipes[name](architecture, rows, vectors)
    )
    return replace(recipe, epochs=epochs or recipe.epochs)
