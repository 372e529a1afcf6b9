"""Sums over all sequences of edits, so that an edit transducer gives the probability of each next symbol.

A head moves over the lemma and its end mark. It inserts a symbol, or doubles the one under it, and stays; or it copies
or deletes that one and moves on. Copying the end mark ends the form. This is the forward algorithm of a stochastic
edit distance (Ristad and Yianilos 1998), with a network's probabilities as in Graves 2012.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from morpholens.core.models.vocabulary import EOS, PAD, SPECIAL_TOKENS
from morpholens.modeling.networks.operators import add_at

COPY, DOUBLE, DELETE, FIRST_INSERTION = range(4)
SO_FAR, IF_ENDED = range(2)
COPY_BIAS = 3.0  # Copying is the default, and must be unlearnt.
LOWEST = -20.0  # Log probabilities are raised to this. Denormal numbers are slow, and no form may be impossible.
SMALLEST = 1e-9  # Added to the chances of deleting and of staying, for the same reasons.
MOST_LEFT_OUT = 0.001  # The share of a form's probability that pruning may cost.


class Lattice(NamedTuple):
    """The chance that the head reaches each position [seed, word, position], and of each edit there [..., edit].

    `left_out` [seed, word, 2] bounds the pruned positions' share in the probability of what has been written SO_FAR,
    and in that of the form IF_ENDED here.
    """

    reach: Tensor
    edits: Tensor
    left_out: Tensor


def follow_edits(
    logits: Tensor, symbols: Tensor, tokens: Tensor, start: Lattice | None, vocabulary_size: int
) -> tuple[Tensor, Lattice]:
    """Log probabilities [seed, step, word, vocabulary] of what follows each of `tokens` [seed, step, word].

    `logits` is [seed, step, word, position, edit], and `symbols` the lemmas [seed, word, position].
    `start` is what an earlier call returned. Without it, the first token only starts the form.
    """
    within = (symbols != PAD)[:, None]
    at_end = (symbols == EOS)[:, None, ..., None]
    edit = torch.arange(logits.shape[-1], device=logits.device)
    barred = at_end & ((edit == DOUBLE) | (edit == DELETE))
    edits = (logits + (COPY_BIAS * (edit == COPY) - 1e4 * barred)).softmax(-1)
    chosen = _chosen(edits, F.pad(tokens[:, 1:], (0, 0, 0, 1), value=PAD))
    copies, doubles, deletions, _ = chosen.unbind(-1)
    skips = _skips(deletions, within)
    first = int(start is None)
    earlier = chosen[:, :-1]
    if start is not None:
        earlier = torch.cat([_chosen(start.edits[:, None], tokens[:, :1]), earlier], 1)
    # From where the head stood, through writing the token, and then any deletions.
    moves = _writing(earlier, symbols, tokens[:, first:], skips[:, first:])
    reach = [skips[:, 0, :, 0] if start is None else start.reach]
    for move in moves.unbind(1):
        moved = (reach[-1][..., None] * move).sum(-2)
        reach.append(moved / moved.detach().amax(-1, keepdim=True).clamp(min=1e-30))
    reached = torch.stack(reach[1 - first :], 1)
    inserted = (reached[..., None, :] @ edits)[..., 0, FIRST_INSERTION:]
    special = len(SPECIAL_TOKENS)
    total = F.pad(inserted, (special, vocabulary_size - special - inserted.shape[-1]))
    total = add_at(total, symbols[:, None].expand_as(reached), reached * (copies + doubles))
    return as_log_probabilities(total), Lattice(reach[-1], edits[:, -1], total.new_zeros(*symbols.shape[:2], 2))


def as_log_probabilities(total: Tensor) -> Tensor:
    return (total / total.sum(-1, keepdim=True) + 1e-20).log()


def _skips(deletions: Tensor, within: Tensor) -> Tensor:
    """The chance [..., from, to] of deleting everything between two positions."""
    earlier = deletions.new_ones(deletions.shape[-1], deletions.shape[-1]).triu(1)
    before = (deletions + SMALLEST).log() @ earlier  # On a GPU, `cumsum` would round otherwise each time.
    return (before[..., None, :] - before[..., None]).clamp(LOWEST, 0).exp().triu() * within[..., None, :]


def _chosen(edits: Tensor, tokens: Tensor) -> Tensor:
    """The chances of copying, doubling, deleting and inserting the token. Each slice of `edits` would cost a pass."""
    insertion = tokens - len(SPECIAL_TOKENS) + FIRST_INSERTION
    others = torch.arange(FIRST_INSERTION, device=tokens.device).expand(*tokens.shape, -1)
    chosen = torch.cat([others, insertion.clamp(FIRST_INSERTION, edits.shape[-1] - 1)[..., None]], -1)
    is_possible = F.pad((insertion == chosen[..., -1])[..., None], (FIRST_INSERTION, 0), value=True)
    return edits.gather(-1, chosen[..., None, :].expand(*edits.shape[:-1], -1)) * is_possible[..., None, :]


def _writing(chosen: Tensor, symbols: Tensor, tokens: Tensor, skips: Tensor) -> Tensor:
    copied, doubled, _, inserted = chosen.split(1, -1)
    is_here = (symbols[:, None] == tokens[..., None])[..., None]
    staying = inserted + doubled * is_here + SMALLEST
    return staying * skips + (copied * is_here) * F.pad(skips[..., 1:, :], (0, 0, 0, 1))
