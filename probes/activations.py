"""The encoder's states and gates, read from the equations that the model runs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from morpholens.core.errors import InputError
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.queries import Features, Query, make_queries
from morpholens.modeling.neural_inflector import NeuralInflector
from morpholens.systems.checkpoints import Model, load

POSITIONS = 4000  # Traced at once, over all seeds.


@dataclass(frozen=True)
class Activations:
    """One word's `tokens` (tags, letters, `</s>`), and each component's values [seed, layer, step, size].

    An LSTM has h, c and the gates i, f and o; MED has h. Two directions stand side by side. The transducer reads
    its tags along with every letter, so they are not among its tokens.
    """

    tokens: list[str]
    values: dict[str, np.ndarray]


def neural(inflector: Inflector) -> NeuralInflector:
    if not isinstance(inflector, NeuralInflector):
        raise InputError(f"{inflector.description.architecture} is a rule learner, and has no activations")
    return inflector


def activations(
    model: Model, lemmas: Iterable[str], features: Features = None, *, epoch: int | None = None
) -> list[Activations]:
    """The encoder's activations after each token of each word, at the last epoch or a kept one."""
    inflector = neural(load(model, epoch=epoch))
    queries, found = make_queries(inflector.description, lemmas, features), {}
    for rows, ids, values in _traces(inflector, queries):
        for i, row in enumerate(rows.tolist()):
            tokens = [inflector.vocabulary.tokens[token] for token in ids[i]]
            found[row] = Activations(tokens, {name: own[:, :, :, i].numpy() for name, own in values.items()})
    return [found[row] for row in range(len(queries))]


def at_steps(
    inflector: NeuralInflector, queries: Sequence[Query], steps: Sequence[int], *, gates: bool = False
) -> dict[str, Tensor]:
    """The first seed's components [word, step, layers x size], with h+c where there is a c.

    Step 1 follows the first token, and -1 follows `</s>`. Step 0 is a random one of each word.
    """
    result: dict[str, Tensor] = {}
    random = np.random.default_rng(0)
    for rows, ids, values in _traces(inflector, queries):
        length, words = ids.shape[1], torch.arange(len(rows))[:, None]
        positions = np.tile(
            np.clip([step - 1 if step > 0 else length + step for step in steps], 0, length - 1), (len(rows), 1)
        )
        positions[:, np.equal(steps, 0)] = random.integers(length, size=(len(rows), 1))
        for name, own in values.items():
            if name not in ("h", "c") and not gates:
                continue
            chosen = own[0].permute(2, 1, 0, 3)[words, positions].flatten(2)
            result.setdefault(name, torch.empty(len(queries), *chosen.shape[1:]))[rows] = chosen
    return ({"h+c": torch.cat([result["h"], result["c"]], -1)} if "c" in result else {}) | result


@torch.no_grad()
def _traces(
    inflector: NeuralInflector, queries: Sequence[Query]
) -> Iterator[tuple[np.ndarray, np.ndarray, dict[str, Tensor]]]:
    sources, seeds = inflector.sources(queries), len(inflector.seeds)
    read = sources.below(inflector.vocabulary.first_tag) if inflector.network.copies else sources
    for length in np.unique(read.lengths):
        same = np.flatnonzero(read.lengths == length)
        for rows in np.array_split(same, min(len(same), len(same) * length * seeds // POSITIONS + 1)):
            source = torch.from_numpy(sources.padded(rows).T).to(inflector.device)
            values = inflector.network.trace(source.expand(seeds, -1, -1))
            yield rows, read.padded(rows), {name: own.cpu() for name, own in values.items()}
