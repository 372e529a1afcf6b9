"""A network's states and gates, word by word or at chosen steps."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from morpholens.core.models.queries import Features, checked_words, features_of_each, make_queries
from morpholens.core.rows import MAX_LEMMA_LENGTH
from morpholens.modeling.workers import available_cores, run_tasks
from morpholens.systems.protocol import Described, HasActivations, HasSites, System, is_pretrained

logger = logging.getLogger(__name__)

ANY_STEP = 0  # Stands for a random step of each word.
MAX_WORKERS = 4  # Each needs up to 1.5 GB.


@dataclass(frozen=True)
class Activations:
    """One word's `tokens`, and each component's `values` [seed, layer, step, size]."""

    tokens: list[str]
    values: dict[str, np.ndarray]

    def __repr__(self) -> str:
        shapes = ", ".join(f"{name} {list(values.shape)}" for name, values in self.values.items())
        return f"<Activations after {' '.join(self.tokens)}; values [seed, layer, step, size]: {shapes}>"


def typed_rows(system: System, lemmas: Iterable[str], features: Features) -> pd.DataFrame:
    """Words that the user names. Unlike in rows of data, a tag that the model does not know is a mistake."""
    words = checked_words(lemmas, "lemma", MAX_LEMMA_LENGTH)
    cells = features_of_each(features, len(words))
    if isinstance(system, Described):
        make_queries(system.description, words, cells)
    return pd.DataFrame({"lemma": words, "features": cells}, dtype="str")


def activations_of(system: HasActivations, rows: pd.DataFrame) -> list[Activations]:
    found = {}
    for trace in system.traces(rows):
        for word, row in enumerate(trace.rows.tolist()):
            values = {name: batch[:, :, :, word] for name, batch in trace.values.items()}
            found[row] = Activations(trace.tokens[word], values)
    return [found[row] for row in range(len(rows))]


def at_steps(
    system: HasActivations, rows: pd.DataFrame, steps: Sequence[int], *, gates: bool = False
) -> dict[str, Tensor]:
    """The first seed's components [word, step, layers x size], led by h+c where there is a c.

    Step 1 follows the first token, and -1 the last. Without `gates`, a network that has an h gives only its state.
    """
    components: dict[str, Tensor] = {}
    random = np.random.default_rng(0)
    for trace in system.traces(rows):
        words, length = len(trace.rows), len(trace.tokens[0])
        positions = np.tile(np.clip([position_of(step, length) for step in steps], 0, length - 1), (words, 1))
        positions[:, np.equal(steps, ANY_STEP)] = random.integers(length, size=(words, 1))
        for name, values in trace.values.items():
            if gates or name in ("h", "c") or "h" not in trace.values:
                by_word = torch.from_numpy(values[0]).permute(2, 1, 0, 3)
                chosen = by_word[torch.arange(words)[:, None], positions].flatten(2)
                components.setdefault(name, torch.empty(len(rows), *chosen.shape[1:]))[trace.rows] = chosen
    if "c" not in components:
        return components
    return {"h+c": torch.cat([components["h"], components["c"]], -1)} | components


def position_of(step: int, length: int) -> int:
    return step - 1 if step > 0 else length + step


def per_seed[Network: (HasActivations, HasSites), Found](
    system: Network, doing: str, analyse: Callable[[Network], Found]
) -> list[Found]:
    """Analyse each seed alone."""
    return side_by_side(seed_jobs(system, doing, analyse), system)


def seed_jobs[Network: (HasActivations, HasSites), Found](
    system: Network, doing: str, analyse: Callable[[Network], Found]
) -> list[Callable[[], Found]]:
    def job(member: Network) -> Found:
        logger.info("%s seed %d.", doing, member.seeds[0])
        return analyse(member)

    return [partial(job, system.member(index)) for index in range(len(system.seeds))]


def side_by_side[Found](jobs: Sequence[Callable[[], Found]], system: System) -> list[Found]:
    """Each job's result. On a CPU, the jobs are dealt out to the cores in turn, unless `system` is too big to copy."""
    stays_here = torch.cuda.is_available() or is_pretrained(system)
    workers = 1 if stays_here else min(len(jobs), available_cores(), MAX_WORKERS)
    if workers == 1:
        return _one_by_one(jobs)
    by_worker = run_tasks([partial(_one_by_one, jobs[first::workers]) for first in range(workers)])
    return [by_worker[index % workers][index // workers] for index in range(len(jobs))]


def _one_by_one[Found](jobs: Sequence[Callable[[], Found]]) -> list[Found]:
    return [job() for job in jobs]
