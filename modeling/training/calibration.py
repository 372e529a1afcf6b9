"""Temperature scaling (Guo et al. 2017) of each symbol's probabilities, fitted to how often best forms are right."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from morpholens.core.models.vocabulary import Sequences
from morpholens.modeling.networks.network import Network, log_probability
from morpholens.modeling.search import Search
from morpholens.modeling.training.batches import Batch

SHARPNESS = torch.arange(-14, 7) / 20  # The logarithms of the inverse temperatures that are tried.
MIN_ROWS = 30


def merit(scores: Tensor, right: Tensor) -> Tensor:
    """Minus the Brier score of answers with these log probabilities."""
    return -(scores.exp() - right.float()).square()


@torch.no_grad()
def merits(network: Network, batch: Batch) -> Tensor:
    """Of the greedy answers, as [sharpness, seed, word]."""
    encoding = network.encode(batch.source, batch.vectors, batch.recall)
    found, (seeds, steps, words) = Search(network, encoding).greedy(only_certain=False), batch.target.shape
    answers = Sequences([found[row][0].ids[1:] for row in range(seeds * words)])
    width = max(steps, int(answers.lengths.max()))
    answer = torch.from_numpy(answers.padded(np.arange(seeds * words).reshape(seeds, words), width)).mT.to(batch.target)
    right = (answer == F.pad(batch.target, (0, 0, 0, width - steps))).all(1)
    predicted = network.teacher_forced(answer, encoding)
    scaled = ((predicted * factor).log_softmax(-1) for factor in SHARPNESS.exp().tolist())
    return torch.stack([merit(log_probability(own, answer), right) for own in scaled])


def best_sharpness(total_merits: Tensor, rows: int) -> Tensor:
    """For each column of [sharpness, ...]. Too few rows leave the probabilities as they are."""
    return SHARPNESS[total_merits.argmax(0).cpu()] * (rows >= MIN_ROWS)
