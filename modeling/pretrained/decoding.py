"""A pretrained model's replies, scores and activations."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from morpholens.core.models.answers import Candidate, best_first
from morpholens.core.models.prompt import Prompt, inner_characters
from morpholens.core.models.sites import BySite
from morpholens.modeling.networks.tap import gathered
from morpholens.modeling.pretrained.batches import Batch, read_prompts
from morpholens.modeling.pretrained.network import PretrainedNetwork


class Reply(NamedTuple):
    """`text` goes as far as the token that ends the form."""

    form: str
    text: str


@torch.no_grad()
def replies(network: PretrainedNetwork, prompts: Sequence[Prompt], replacements: BySite | None = None) -> list[Reply]:
    """Greedy, whatever the model's own settings say of sampling."""
    found: dict[int, Reply] = {}
    for batch in read_prompts(network, prompts, replacements or None):
        written: dict[int, list[int]] = {row: [] for row in batch.rows}
        while written:
            for (row, tokens), token in zip(written.items(), batch.logits.argmax(-1).tolist(), strict=True):
                has_ended = token in network.end_tokens
                tokens += [] if has_ended else [token]
                prompt, text = prompts[row], network.text_of(tokens)
                if has_ended or prompt.is_complete(text) or len(tokens) >= prompt.most_tokens:
                    found[row] = Reply(prompt.form_in(text, has_ended), text)
            going_on = [word for word, row in enumerate(written) if row not in found]
            if 0 < len(going_on) < len(written):
                batch.keep(going_on)
            if written := {row: tokens for row, tokens in written.items() if row not in found}:
                batch.feed([tokens[-1:] for tokens in written.values()])
    return [found[row] for row in range(len(prompts))]


@torch.no_grad()
def scores(network: PretrainedNetwork, prompts: Sequence[Prompt], forms: Sequence[str]) -> np.ndarray:
    """The log probability of each form's tokens, and then of any token that ends it."""
    found = np.full(len(prompts), -np.inf)
    for batch in read_prompts(network, prompts):
        targets = [network.form_tokens(prompts[row], forms[row]) for row in batch.rows]
        width, first = max(1, *map(len, targets)), batch.logits
        later = batch.feed([[*target, *[0] * (width - len(target))] for target in targets])  # Padding comes last.
        for word, (row, target) in enumerate(zip(batch.rows, targets, strict=True)):
            if target and network.is_known(target):
                predicted = torch.cat([first[word, None], later[word, : len(target)]]).log_softmax(-1)
                inner = prompts[row].inner
                ends = network.ends(None if inner is None else inner_characters(inner, forms[row]), predicted)
                found[row] = predicted[range(len(target)), target].sum() + predicted[-1, ends].logsumexp(0)
    return found


@torch.no_grad()
def n_best(network: PretrainedNetwork, prompts: Sequence[Prompt], n: int, beam: int) -> list[list[Candidate]]:
    """The forms that a beam finds, and the greedy one, ranked by `scores`."""
    proposals = [
        sorted(
            {reply.form, *(form for batch in read_prompts(network, [prompt]) for form in _beam(batch, prompt, beam))}
        )
        for prompt, reply in zip(prompts, replies(network, prompts), strict=True)
    ]
    repeated = [prompt for prompt, forms in zip(prompts, proposals, strict=True) for _ in forms]
    scored = iter(scores(network, repeated, [form for forms in proposals for form in forms]).tolist())
    ranked = [best_first(Candidate(form, next(scored)) for form in forms) for forms in proposals]
    return [([found for found in candidates if found.form] or candidates)[:n] for candidates in ranked]


def _beam(batch: Batch, prompt: Prompt, width: int) -> list[str]:
    """All tokens that end a form count as one, so that the beam holds different words."""
    network, ended = batch.network, list[Candidate]()
    beam: list[list[int]] = [[]]
    totals = batch.logits.new_zeros(1)
    for step in range(prompt.most_tokens):
        grown = batch.logits.log_softmax(-1) + totals[:, None]
        ends = network.ends(prompt.inner if step else None, grown)  # A first token may bring its space.
        for tokens, score in zip(beam, grown[:, ends].logsumexp(-1).tolist(), strict=True):
            if form := prompt.form_in(network.text_of(tokens), has_ended=True):
                ended.append(Candidate(form, score))
        ended = best_first(ended)[:width]
        totals, choices = grown.masked_fill(ends, -torch.inf).flatten().topk(min(width, grown.numel()))
        if len(ended) == width and ended[-1].log_probability > totals[0]:
            break
        parents, chosen = (part.tolist() for part in torch.unravel_index(choices, grown.shape))
        beam = [[*beam[parent], token] for parent, token in zip(parents, chosen, strict=True)]
        batch.keep(parents)
        batch.feed([[token] for token in chosen])
    return [candidate.form for candidate in ended]


@torch.no_grad()
def read_sites(network: PretrainedNetwork, prompts: Sequence[Prompt]) -> BySite:
    return gathered(
        ((batch.rows, batch.tap) for batch in read_prompts(network, prompts, {}) if batch.tap), len(prompts)
    )
