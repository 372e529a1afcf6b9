"""Greedy and beam search over all seeds at once. A form's score is its summed log probability."""

from typing import NamedTuple

import torch
from torch import Tensor

from morpholens.core.models.vocabulary import BOS, EOS
from morpholens.modeling.networks.network import Encoding, Network, State, take, take_encoding

MARGIN = 1e-3  # A lead this small could be rounding, so the beam decides.


class Hypothesis(NamedTuple):
    ids: list[int]
    score: float


Found = dict[int, list[Hypothesis]]  # From seed * words + word to its hypotheses.


class Search:
    """Each seed drops its own finished words as it goes, so `rows` says which word each slot holds."""

    def __init__(self, network: Network, encoding: Encoding) -> None:
        self.network = network
        self.encoding = encoding
        self.limit = network.config.max_form_length
        vocabulary = network.config.vocabulary
        like = encoding.state[0]
        self.shape = seeds, words = like.shape[:2]
        self.rows = torch.arange(seeds * words, device=like.device).view(seeds, words)
        self.barred = like.new_zeros(len(vocabulary.tokens))
        self.barred[network.config.never_generated] = -torch.inf
        self.barred_at = {0: self.barred.clone(), self.limit: self.barred.clone()}
        self.barred_at[0][vocabulary.never_first] = -torch.inf
        self.barred_at[self.limit][EOS + 1 :] = -torch.inf

    def step(self, tokens: Tensor, encoding: Encoding, position: int) -> tuple[Tensor, State]:
        logits, state = self.network.decode(tokens[:, None], encoding)
        barred = self.barred_at.get(position, self.barred)
        return logits[:, 0].log_softmax(-1).add_(barred), state

    def greedy(self, only_certain: bool) -> Found:
        """With `only_certain`, only the forms that outscore every branch they passed over, and so head any beam.

        It also leaves out a word for which the network has pruned too much.
        """
        encoding = self.encoding
        rows = self.rows
        found = Found()
        ids = torch.full_like(rows, BOS)[..., None]
        active = torch.ones_like(rows, dtype=torch.bool)
        score = self.barred.new_zeros(self.shape)
        rival = score - torch.inf
        for position in range(self.limit + 1):
            scores, state = self.step(ids[..., -1], encoding, position)
            best, token = scores.max(-1, keepdim=True)
            if only_certain:
                rival = rival.maximum(score + scores.scatter_(-1, token, -torch.inf).amax(-1))
            score = score + best[..., 0]
            ids = torch.cat([ids, token], -1)
            active = active & (score > rival + MARGIN)
            ended = active & (token[..., 0] == EOS)
            _record(found, ended & self.network.is_within_bounds(state), rows, ids, score)
            active = active & ~ended
            encoding = Encoding(state, encoding.memory)
            if not active.any():
                break
            if (kept := _slots_to_keep(active)) is not None:
                encoding = take_encoding(encoding, kept)
                rows, ids, active, score, rival = (take(x, kept) for x in (rows, ids, active, score, rival))
        return found

    def beam(self, active: Tensor, width: int, n: int) -> Found:
        """The search of transformers' `generate`: a form may end only while it ranks within the beam."""
        state, memory = self.encoding
        rows = self.rows
        found = Found()
        ids = torch.full_like(rows, BOS)[..., None, None]
        score = self.barred.new_zeros(*self.shape, 1)
        finished = self.barred.new_full((*self.shape, n), -torch.inf)
        for position in range(self.limit + 1):
            if (kept := _slots_to_keep(active)) is not None:
                state = tuple(take(part.unflatten(1, score.shape[1:]), kept).flatten(1, 2) for part in state)
                memory = {name: take(part, kept) for name, part in memory.items()}
                rows, ids, active, score, finished = (take(x, kept) for x in (rows, ids, active, score, finished))
            scores, state = self.step(ids[..., -1].flatten(1), Encoding(state, memory), position)
            scores = scores.unflatten(1, score.shape[1:]).add_(score[..., None])
            _, words, beams, size = scores.shape
            ending = scores[..., EOS].clone()
            scores[..., EOS] = -torch.inf
            score, choice = scores.flatten(2).topk(min(width, beams * size))
            cutoff = torch.cat([score, ending], -1).topk(score.shape[-1]).values[..., -1:]
            ended = active[..., None] & (ending >= cutoff) & (ending > finished[..., -1:])
            _record(found, ended, rows[..., None].expand_as(ended), ids, ending)
            finished = torch.cat([finished, ending.masked_fill(~ended, -torch.inf)], -1).topk(n).values
            active = active & (score[..., 0] > finished[..., -1])
            if not active.any():
                break
            parents = (choice // size + beams * torch.arange(words, device=ids.device)[:, None]).flatten(1)
            state = tuple(take(part, parents) for part in state)
            ids = torch.cat([take(ids.flatten(1, 2), parents).unflatten(1, (words, -1)), choice[..., None] % size], -1)
        return {row: sorted(forms, key=lambda hypothesis: -hypothesis.score)[:n] for row, forms in found.items()}


def _record(found: Found, ended: Tensor, rows: Tensor, ids: Tensor, scores: Tensor) -> None:
    if ended.any():
        for row, tokens, score in zip(*(x[ended].tolist() for x in (rows, ids, scores)), strict=True):
            found.setdefault(row, []).append(Hypothesis(tokens, score))


def _slots_to_keep(active: Tensor) -> Tensor | None:
    """Each seed's active slots first, or None while dropping the others gains too little.

    Sizes are rounded up, since oneDNN compiles a kernel for each new shape.
    """
    needed = int(active.sum(1).max())
    unit = max(4, 1 << max(0, needed.bit_length() - 2))
    size = -(-needed // unit) * unit
    return (~active).int().argsort(dim=1, stable=True)[:, :size] if size < active.shape[1] else None
