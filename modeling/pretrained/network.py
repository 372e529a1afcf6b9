"""A pretrained model with its tokenizer: how text becomes tokens, and which of them end a form."""

from copy import deepcopy
from functools import cached_property
from typing import Any, Self

import torch
from torch import Tensor, nn

from morpholens.core.errors import InputError
from morpholens.core.models.prompt import Prompt, word_character
from morpholens.core.models.sites import ANSWER


class PretrainedNetwork:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.tokenizer = model, tokenizer
        self.is_seq2seq = bool(model.config.is_encoder_decoder)
        self._ends: dict[tuple[str | None, int], Tensor] = {}

    @property
    def is_chat(self) -> bool:
        return bool(self.tokenizer.chat_template) and not self.is_seq2seq

    def untrained(self) -> Self:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            model = type(self.model)(deepcopy(self.model.config))
        model.generation_config = self.model.generation_config
        return type(self)(model.to(self.model.device), self.tokenizer)

    def tokens_of(self, texts: list[str]) -> list[list[int]]:
        return self.tokenizer(texts, add_special_tokens=False)["input_ids"] if texts else []

    def text_of(self, tokens: list[int]) -> str:
        """As it follows other text: some tokenizers drop a space at the very start."""
        decode = self.tokenizer.decode
        return decode([*self._letter, *tokens], clean_up_tokenization_spaces=False)[len(self._text_of_letter) :]

    def prompt_tokens(self, prompt: Prompt) -> list[int]:
        before, after = self._around(prompt)
        tokens = [*before, *self.tokens_of([prompt.text])[0], *after]
        limit = getattr(self.model.config.get_text_config(), "max_position_embeddings", None)
        if limit and len(tokens) + prompt.most_tokens > limit:
            raise InputError(f"a prompt and its reply may take more than the model's {limit} tokens; use fewer --shots")
        return tokens

    def form_tokens(self, prompt: Prompt, form: str) -> list[int]:
        """As the tokenizer cuts the form in this place. Where it would join it to the prompt, as it does alone."""
        if self.is_seq2seq:
            return self.tokens_of([form])[0]
        form = prompt.separator + form
        before, both, alone = self.tokens_of([prompt.text, prompt.text + form, form])
        return both[len(before) :] if both[: len(before)] == before else alone

    def steps(self, prompt: Prompt, tokens: list[int]) -> dict[str, range]:
        """The tokens at each of the prompt's positions."""
        offset, steps = len(self._around(prompt)[0]), {}
        for position, span in prompt.spans.items():
            before, through = self.tokens_of([prompt.text[: span.start].rstrip(), prompt.text[: span.stop]])
            end = min(offset + len(through), len(tokens))
            steps[position] = range(min(offset + len(before), end - 1), end)
        return steps if self.is_seq2seq else steps | {ANSWER: range(len(tokens) - 1, len(tokens))}

    def is_known(self, tokens: list[int]) -> bool:
        unknown = self.tokenizer.unk_token_id
        return unknown not in tokens or unknown in self.end_tokens

    def check_text(self, text: str) -> None:
        if special := next((token for token in self._special_tokens if token in text), None):
            raise InputError(f"{text!r} holds {special}, which the model would not read as text")

    def ends(self, inner: str | None, logits: Tensor) -> Tensor:
        """For each token, whether it ends a form that may hold the `inner` characters."""
        size = logits.shape[-1]
        if (inner, size) not in self._ends:
            is_end = torch.zeros(size, dtype=torch.bool)
            if inner is not None:
                goes_on = word_character(inner).match
                first = self._first_characters[:size]
                is_end[: len(first)] = torch.tensor([bool(character) and not goes_on(character) for character in first])
            is_end[self.end_tokens] = True
            self._ends[inner, size] = is_end.to(logits.device)
        return self._ends[inner, size]

    def layers(self, side: str) -> nn.ModuleList:
        """Those of the encoder or the decoder: its list of modules that holds most weights."""
        stack = getattr(self.model, f"get_{side}")()
        lists = [module for module in stack.modules() if isinstance(module, nn.ModuleList)]
        return max(lists, key=lambda layers: sum(weight.numel() for weight in layers.parameters()))

    @cached_property
    def end_tokens(self) -> list[int]:
        """The tokenizer's own comes first."""
        listed = self.model.generation_config.eos_token_id
        tokens = [self.tokenizer.eos_token_id, *(listed if isinstance(listed, list) else [listed])]
        return list(dict.fromkeys(token for token in tokens if token is not None))

    @cached_property
    def decoder_start(self) -> list[int]:
        """BART and its like are made to write a certain token first."""
        settings = self.model.generation_config
        return [token for token in (settings.decoder_start_token_id, settings.forced_bos_token_id) if token is not None]

    def _around(self, prompt: Prompt) -> tuple[list[int], list[int]]:
        """The special tokens that the tokenizer puts before and after a text. A causal model's text is not over."""
        before, after = ([], []) if prompt.has_special_tokens else self._added_tokens
        return before, after if self.is_seq2seq else []

    @cached_property
    def _added_tokens(self) -> tuple[list[int], list[int]]:
        tokens = self.tokenizer("a")["input_ids"]
        start = tokens.index(self._letter[0])
        return tokens[:start], tokens[start + len(self._letter) :]

    @cached_property
    def _special_tokens(self) -> list[str]:
        added = [token.content for token in self.tokenizer.added_tokens_decoder.values() if token.special]
        return sorted({*added, *self.tokenizer.all_special_tokens})

    @cached_property
    def _letter(self) -> list[int]:
        return self.tokens_of(["a"])[0]

    @cached_property
    def _text_of_letter(self) -> str:
        return self.tokenizer.decode(self._letter)

    @cached_property
    def _first_characters(self) -> list[str]:
        return [self.text_of([token])[:1] for token in range(len(self.tokenizer))]
