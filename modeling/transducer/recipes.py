"""How the transducer is trained."""

import math
from dataclasses import replace

from morpholens.modeling.training.recipes import VECTOR_NOISE, Recipe, TrainingSet

STEPS = 3000
VERY_FEW_ROWS, FEW_ROWS, MANY_ROWS = 500, 2500, 80_000
FEW_CELLS = 10
MOST_CELLS = 0.9  # If fewer new rows than these are in a known cell, it must learn to compose cells from their tags.
SMALL_NETWORK = {"embedding_size": 48, "hidden_size": 128, "relative_size": 24}
TINY_NETWORK = SMALL_NETWORK | {"hidden_size": 96, "joint_size": 64}
COMPOSING = {"tag_gates": True, "tag_scale": 0.8, "memory_hiding": 0.3, "proposal_hiding": 0.5}
BASE = Recipe(
    name="fast",
    epochs=10,
    batch_size=64,
    optimiser="adamw",
    learning_rate=1.2e-2,
    clip=5,
    warm_up=0.1,
    jamo=True,
    pace=0.35,
)


def fast(data: TrainingSet) -> Recipe:
    recipe = _for_few_rows(data.rows) if data.rows < FEW_ROWS else _for_ample_rows(data)
    noise = VECTOR_NOISE if data.has_vectors else {}
    # It should expect to know other forms of a lemma about as often as it will.
    paradigm_hiding = 0.15 if data.known_lemmas > 0.2 else 0.7
    return replace(recipe, config=noise | recipe.config | {"paradigm_hiding": paradigm_hiding})


def _for_ample_rows(data: TrainingSet) -> Recipe:
    """Few cells are learnt in half the steps."""
    steps = STEPS // 2 if data.cells <= FEW_CELLS else STEPS
    fewest_epochs = 4 if data.rows < MANY_ROWS else 3
    epochs = min(30, max(fewest_epochs, round(steps * BASE.batch_size / data.rows)))
    if epochs <= 6:
        config = {"dropout": 0.1, "symbol_hiding": 0.02, "memory_hiding": 0.1}
        return replace(BASE, epochs=epochs, learning_rate=6e-3, weight_decay=0.1, config=config)
    if data.known_cells < MOST_CELLS:
        return replace(BASE, epochs=epochs, learning_rate=2e-2, weight_decay=0.2, config=COMPOSING | {"dropout": 0.15})
    return replace(BASE, epochs=epochs, weight_decay=0.2, config={"dropout": 0.15})


def _for_few_rows(rows: int) -> Recipe:
    """A smaller network, synthetic stems, a higher rate and less trust in the memory."""
    recipe = replace(BASE, learning_rate=3e-2, synthetic_copies=min(70, math.ceil(8000 / rows)), pace=0.2)
    if rows < VERY_FEW_ROWS:
        config = TINY_NETWORK | COMPOSING | {"dropout": 0.3, "memory_hiding": 0.8, "proposal_hiding": 0.0}
        size = min(30 * rows, 2400)
        return replace(recipe, batch_size=32, weight_decay=0.5, epoch_size=size, real_share=0.3, config=config)
    config = SMALL_NETWORK | COMPOSING | {"dropout": 0.2}
    return replace(recipe, weight_decay=0.28, epoch_size=max(4000, 3 * rows), real_share=0.4, config=config)
