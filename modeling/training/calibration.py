"""Temperature scaling (Guo et al. 2017) of each symbol's probabilities, fitted to how often best forms are right.

An answer is right if greedy search finds the row's form.
"""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from morpholens.core.models.vocabulary import EOS, Sequences
from morpholens.modeling.networks.network import Network, log_probability
from morpholens.modeling.search import Search
from morpholens.modeling.training.batches import Batch, Examples
from morpholens.modeling.training.groups import WorkerGroup

LOG_INVERSE_TEMPERATURES = torch.arange(-14, 7) / 20  # Those that are tried.
MIN_ROWS, MAX_ROWS = 30, 4000
BATCH_SIZE = 256


def fit_temperature(held_out: Iterable[tuple[Network, Examples]], group: WorkerGroup) -> Tensor:
    """Each seed's log inverse temperature with the least Brier score, over all these networks' rows.

    A row whose form the network has stored does not count. Too few rows leave the probabilities as they are.
    """
    pairs = list(held_out)
    seeds, device = pairs[0][0].seed_count, pairs[0][0].device
    totals = torch.zeros(len(LOG_INVERSE_TEMPERATURES), seeds, device=device)
    counted = torch.zeros(1, device=device)
    for network, examples in pairs:
        examples = examples.on(device)
        batches = examples.in_order(seeds, BATCH_SIZE)[:: len(examples) // MAX_ROWS + 1]
        for rows in batches[group.rank :: group.size]:
            batch = examples.batch(rows)
            is_new = examples.is_new(batch)
            totals += (_brier_scores(network, batch) * is_new).sum(-1)
            counted += is_new.sum()
    group.add_up(totals)
    group.add_up(counted)
    return LOG_INVERSE_TEMPERATURES[totals.argmin(0).cpu()] * (int(counted) >= MIN_ROWS)


def brier_score(log_probabilities: Tensor, is_right: Tensor) -> Tensor:
    return (log_probabilities.exp() - is_right.float()).square()


@torch.no_grad()
def _brier_scores(network: Network, batch: Batch) -> Tensor:
    """Of the greedy answers, as [temperature, seed, word]. One pass serves all temperatures."""
    seeds, steps, words = batch.target.shape
    encoding = network.encode(batch.source, batch.vectors, batch.extras)
    found = Search(network, encoding).greedy(only_certain=False)
    # Search leaves out a word that it pruned too far. The empty answer is wrong and unlikely, at any temperature.
    answers = Sequences.of(found[row][0].ids[1:] if row in found else [EOS] for row in range(seeds * words))
    width = max(steps, int(answers.lengths.max()))
    padded = answers.padded(np.arange(seeds * words).reshape(seeds, words), width)
    answer = torch.from_numpy(padded).mT.to(batch.target)
    is_right = (answer == F.pad(batch.target, (0, 0, 0, width - steps))).all(1)
    predicted = network.teacher_forced(answer, encoding)
    scores = []
    for factor in LOG_INVERSE_TEMPERATURES.exp().tolist():
        scaled = (predicted * factor).log_softmax(-1)
        scores.append(brier_score(log_probability(scaled, answer), is_right))
    return torch.stack(scores)
