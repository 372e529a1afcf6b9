"""With thousands of symbols, each word gets its own alphabet: what the model can insert, and its lemma's symbols."""

from functools import cache

import torch
from torch import Tensor

from morpholens.core.models.vocabulary import SPECIAL_TOKENS


def word_alphabets(symbols: Tensor, insertable: list[int], vocabulary_size: int) -> Tensor:
    """Each token's id [seed, word, token] in the word's alphabet. Those that the word cannot have share the last."""
    common = _common_tokens(tuple(insertable), symbols.device)
    ids = torch.arange(alphabet_size(symbols, insertable), device=symbols.device)
    alphabets = ids[-1].repeat(*symbols.shape[:2], vocabulary_size)
    alphabets.scatter_reduce_(-1, symbols, ids[len(common) : -1].expand_as(symbols), "amin")
    alphabets[..., common] = ids[: len(common)]
    return alphabets


@cache
def _common_tokens(insertable: tuple[int, ...], device: torch.device) -> Tensor:
    """Kept, since a CUDA graph cannot copy from the host."""
    return torch.tensor([*range(len(SPECIAL_TOKENS)), *insertable], device=device)


def alphabet_size(symbols: Tensor, insertable: list[int]) -> int:
    return len(SPECIAL_TOKENS) + len(insertable) + symbols.shape[-1] + 1


def in_alphabets(tokens: Tensor, alphabets: Tensor | None) -> Tensor:
    """`tokens` are [seed, step, hypothesis, ...]."""
    if alphabets is None:
        return tokens
    by_word = tokens.transpose(1, 2)
    return alphabets.gather(-1, by_word.reshape(*alphabets.shape[:2], -1)).view(by_word.shape).transpose(1, 2)


def over_vocabulary(logits: Tensor, alphabets: Tensor | None) -> Tensor:
    """From [seed, step, hypothesis, id in the alphabet] to [..., token]."""
    if alphabets is None:
        return logits
    by_word = logits.unflatten(2, (alphabets.shape[1], -1))
    return by_word.gather(-1, alphabets[:, None, :, None].expand(*by_word.shape[:-1], -1)).flatten(2, 3)
