"""Reads prompts in batches of one length, which need no padding. Their common beginning is read once."""

import inspect
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from functools import partial
from itertools import batched
from typing import Any

import torch
from rapidfuzz.distance import Prefix
from torch import Tensor

from morpholens.core.models.prompt import Prompt
from morpholens.core.models.sites import ANSWER, BySite, Site, evenly_spaced, of_rows
from morpholens.modeling.networks.tap import Tap
from morpholens.modeling.pretrained.network import PretrainedNetwork

MOST_WORDS, MOST_POSITIONS = 64, 6000  # In one batch.
MOST_TAPPED_LAYERS = 12


class Batch:
    """Prompts that have been read. `logits` [word, token] are for what follows."""

    logits: Tensor

    def __init__(self, network: PretrainedNetwork, rows: list[int], cache: Any, tap: Tap | None) -> None:
        self.network, self.rows, self.cache, self.tap = network, rows, deepcopy(cache), tap
        self.encoded: Tensor | None = None
        if cache is not None:
            self.keep([0] * len(rows))

    def read(self, tokens: list[list[int]]) -> None:
        model = self.network.model
        if self.network.is_seq2seq:
            with self._tapped("encoder"):
                self.encoded = model.get_encoder()(torch.tensor(tokens, device=model.device)).last_hidden_state
            tokens = [self.network.decoder_start] * len(tokens)
            if self.tap:
                self.tap.steps = {ANSWER: range(len(tokens[0]) - 1, len(tokens[0]))}
        with self._tapped("decoder"):
            self.feed(tokens, only_last=True)

    def feed(self, tokens: list[list[int]], only_last: bool = False) -> Tensor:
        """The logits [word, step, token] after each of these further tokens."""
        model = self.network.model
        ids = torch.tensor(tokens, device=model.device)
        if self.encoded is not None:
            inputs: dict[str, Any] = {"decoder_input_ids": ids, "encoder_outputs": (self.encoded,)}
        else:
            inputs = {"input_ids": ids}
            if only_last and "logits_to_keep" in inspect.signature(model.forward).parameters:
                inputs["logits_to_keep"] = 1
        output = model(**inputs, cache=self.cache, use_cache=True)
        self.cache, self.logits = output.cache, output.logits[:, -1].float()
        return output.logits.float()

    def keep(self, words: list[int]) -> None:
        """Go on with these of its words, which may repeat."""
        index = torch.tensor(words, device=self.network.model.device)
        self.cache.reorder_cache(index)
        self.encoded = None if self.encoded is None else self.encoded[index]

    @contextmanager
    def _tapped(self, side: str) -> Iterator[None]:
        with ExitStack() as hooks:
            if self.tap:
                layers = self.network.layers(side)
                for number in evenly_spaced(len(layers), MOST_TAPPED_LAYERS):
                    hooks.enter_context(layers[number - 1].register_forward_hook(partial(_through, self.tap, number)))
            yield


def _through(tap: Tap, layer: int, module: Any, inputs: Any, output: Any) -> Any:
    return tap.along(layer, output) if isinstance(output, Tensor) else (tap.along(layer, output[0]), *output[1:])


def read_prompts(
    network: PretrainedNetwork, prompts: Sequence[Prompt], replacements: BySite | None = None
) -> Iterator[Batch]:
    """With `replacements`, each batch has a tap: at their sites or, if there are none, at all."""
    tokens = list(map(network.prompt_tokens, prompts))
    steps = [_tapped_steps(network, *pair, replacements) for pair in zip(prompts, tokens, strict=True)]
    by_examples = defaultdict(list)
    for row, prompt in enumerate(prompts):
        by_examples[prompt.examples].append(row)
    with _evaluating(network.model):
        for rows in by_examples.values():
            first_needed = min(min([len(tokens[row]) - 1, *(span.start for _, span in steps[row])]) for row in rows)
            shared = [] if network.is_seq2seq else _common_start([tokens[row][:first_needed] for row in rows])
            cache, alike = _cache_of(network, shared), defaultdict(list)
            for row in rows:
                alike[len(tokens[row]), steps[row]].append(row)
            for (length, spans), same in alike.items():
                own_steps = {name: range(span.start - len(shared), span.stop - len(shared)) for name, span in spans}
                for part in map(list, batched(same, min(MOST_WORDS, MOST_POSITIONS // length + 1), strict=False)):
                    tap = None if replacements is None else Tap(own_steps, of_rows(replacements, part))
                    batch = Batch(network, part, cache, tap)
                    batch.read([tokens[row][len(shared) :] for row in part])
                    yield batch


def _tapped_steps(
    network: PretrainedNetwork, prompt: Prompt, tokens: list[int], replacements: Mapping[Site, Any] | None
) -> tuple[tuple[str, range], ...]:
    if replacements is None:
        return ()
    wanted = {site.position for site in replacements}
    return tuple(item for item in network.steps(prompt, tokens).items() if item[0] in wanted or not wanted)


def _common_start(sequences: list[list[int]]) -> list[int]:
    first, last = min(sequences), max(sequences)
    return first[: Prefix.similarity(first, last)]


def _cache_of(network: PretrainedNetwork, tokens: list[int]) -> Any:
    beginning = Batch(network, [0], None, None)
    if tokens:
        beginning.read([tokens])
    return beginning.cache


@contextmanager
def _evaluating(model: Any) -> Iterator[None]:
    """Without dropout. A model that the user is training is left as it was."""
    was_training = model.training
    model.eval()
    try:
        yield
    finally:
        model.train(was_training)
