"""Fine-tunes one seed with Accelerate, and keeps the epoch that is best on validation rows."""

import logging
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from accelerate import Accelerator
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from morpholens.core.errors import InputError
from morpholens.core.models.description import FINE_TUNED_KEY, Description
from morpholens.core.models.queries import make_queries
from morpholens.core.models.run_folder import NETWORK_FILES
from morpholens.core.rows import questions
from morpholens.modeling.huggingface.saving import staged
from morpholens.modeling.pretrained.inflector import prompt_of
from morpholens.modeling.pretrained.network import PretrainedNetwork
from morpholens.modeling.training.recipes import Recipe

logger = logging.getLogger(__name__)

STEPS, BATCH_SIZE, FEWEST_EPOCHS, MOST_EPOCHS = 1500, 32, 3, 20
SORTED_BATCHES = 20  # Rows are sorted by length within so many batches, which saves padding.
NO_LOSS = -100
SETTINGS = ("learning_rate", "batch_size", "weight_decay")  # What `config` may override.


class Example(NamedTuple):
    prompt: list[int]
    form: list[int]  # With the token that ends it.


def recipe_for(rows: int, epochs: int | None, is_seq2seq: bool, config: dict[str, Any]) -> Recipe:
    """T5's weights are large, and need a larger rate."""
    settings = {"batch_size": BATCH_SIZE, "learning_rate": 5e-4 if is_seq2seq else 1e-4, "weight_decay": 0.01, **config}
    epochs = epochs or min(MOST_EPOCHS, max(FEWEST_EPOCHS, math.ceil(STEPS * BATCH_SIZE / rows)))
    return Recipe(
        name="fine-tuning", epochs=epochs, optimiser="adamw", clip=1, warm_up=0.1, keep_best=True, pace=0, **settings
    )


def check_writable(network: PretrainedNetwork, description: Description, rows: pd.DataFrame, name: str) -> None:
    """Every word must come back from its tokens as it went in."""
    words = sorted({*map(description.fold, [*rows["lemma"], *rows["form"]]), *description.tags})
    lost: dict[str, str] = {}
    for word, tokens in zip(words, network.tokens_of(words), strict=True):
        network.check_text(word)
        if (back := network.text_of(tokens).strip()) != word:
            lost |= dict.fromkeys(set(word) - set(back) or [word], word)
    if lost:
        raise InputError(
            f"the tokenizer of {name} cannot write {' '.join(sorted(lost)[:30])}, as in {min(lost.values())}; "
            "google/byt5-small reads any script"
        )
    if not network.end_tokens:
        raise InputError(f"the tokenizer of {name} has no token to end a text with")


def examples_of(network: PretrainedNetwork, description: Description, rows: pd.DataFrame) -> list[Example]:
    queries = make_queries(description, *questions(rows), ignore_unseen_tags=True)
    prompts = (prompt_of(description, query) for query in queries)
    return [
        Example(network.prompt_tokens(prompt), [*network.form_tokens(prompt, form), network.end_tokens[0]])
        for prompt, form in zip(prompts, map(description.fold, rows["form"].tolist()), strict=True)
    ]


class FineTuning:
    """Launched processes share each batch. `chances` are the training rows', if they are not all equal."""

    def __init__(self, network: PretrainedNetwork, recipe: Recipe, seed: int, accelerator: Accelerator) -> None:
        self.network, self.recipe, self.seed, self.accelerator = network, recipe, seed, accelerator
        optimiser = torch.optim.AdamW(network.model.parameters(), weight_decay=recipe.weight_decay, fused=True)
        self.model, self.optimiser = accelerator.prepare(network.model, optimiser, device_placement=[False, False])
        self.steps = 0

    def run(self, train: list[Example], validation: list[Example], chances: np.ndarray | None) -> list[dict[str, Any]]:
        """A record of each epoch. The network is left with the weights of the best."""
        history: list[dict[str, Any]] = []
        random = np.random.default_rng(self.seed)
        torch.manual_seed(self.seed + self.accelerator.process_index)
        for epoch in range(1, self.recipe.epochs + 1):
            loss = self._train_epoch(train, random.choice(len(train), len(train), chances is not None, chances), random)
            if not math.isfinite(loss):
                raise InputError(f"training diverged in epoch {epoch}; try a lower learning_rate in config")
            correct, total = self._count_correct(validation), len(validation)
            if all(correct >= row["correct"] for row in history):
                best = {name: weight.to("cpu", copy=True) for name, weight in self.network.model.state_dict().items()}
            history.append({"seed": self.seed, "epoch": epoch, "loss": loss, "correct": correct, "total": total})
            accuracy = f", validation accuracy {correct / total:.1%}" if total else ""
            logger.info("Seed %d, epoch %d/%d: loss %.3f%s", self.seed, epoch, self.recipe.epochs, loss, accuracy)
        self.network.model.load_state_dict(best)
        return history

    def _train_epoch(self, train: list[Example], rows: np.ndarray, random: np.random.Generator) -> float:
        recipe, accelerator, total = self.recipe, self.accelerator, 0.0
        batches = list(self._batches([train[row] for row in rows], recipe.batch_size * SORTED_BATCHES))
        self.model.train()
        for index in random.permutation(len(batches)):
            batch = batches[index]
            share = batch[accelerator.process_index :: accelerator.num_processes] or batch
            logits, labels = self._predicted(share)
            loss = F.cross_entropy(logits.flatten(0, 1), labels.flatten(), reduction="sum") / len(share)
            accelerator.backward(loss)
            accelerator.clip_grad_norm_(self.model.parameters(), recipe.clip)
            self.optimiser.param_groups[0]["lr"] = recipe.rate_at(self.steps, recipe.epochs * len(batches))
            self.optimiser.step()
            self.optimiser.zero_grad()
            self.steps += 1
            total += loss.item() * len(batch)
        return total / len(rows)

    @torch.no_grad()
    def _count_correct(self, examples: list[Example]) -> int:
        """Greedy decoding is right exactly when the best token is the right one at every step."""
        self.model.eval()
        predicted = map(self._predicted, self._batches(examples, max(1, len(examples))))
        return sum(
            int(((logits.argmax(-1) == labels) | (labels == NO_LOSS)).all(1).sum()) for logits, labels in predicted
        )

    def _batches(self, examples: list[Example], sorted_together: int) -> Iterator[list[Example]]:
        size = self.recipe.batch_size
        for start in range(0, len(examples), sorted_together):
            part = sorted(examples[start : start + sorted_together], key=lambda example: sum(map(len, example)))
            yield from (part[first : first + size] for first in range(0, len(part), size))

    def _predicted(self, batch: list[Example]) -> tuple[Tensor, Tensor]:
        """Logits [word, step, token], and the token that each should choose."""

        def padded(sequences: list[list[int]], value: int = 0) -> Tensor:
            return pad_sequence(list(map(torch.tensor, sequences)), True, value).to(self.network.model.device)

        is_seq2seq = self.network.is_seq2seq
        starts = [self.network.decoder_start if is_seq2seq else example.prompt for example in batch]
        pairs = [(start, example.form) for start, example in zip(starts, batch, strict=True)]
        written = padded([[*start, *form[:-1]] for start, form in pairs])
        labels = padded([[NO_LOSS] * (len(start) - 1) + form for start, form in pairs], NO_LOSS)
        if not is_seq2seq:
            return self.model(input_ids=written, use_cache=False).logits, labels
        prompts = padded([example.prompt for example in batch], NO_LOSS)
        source = {"input_ids": prompts.clamp(min=0), "attention_mask": prompts != NO_LOSS}
        return self.model(**source, decoder_input_ids=written, use_cache=False).logits, labels


def save_fine_tuned(network: PretrainedNetwork, folder: Path, record: dict[str, Any]) -> None:
    """An ordinary checkpoint of its kind, with our `record` in its config."""
    setattr(network.model.config, FINE_TUNED_KEY, record)
    with staged(folder) as scratch:
        network.model.save_pretrained(scratch, max_shard_size="1000GB")
        network.tokenizer.save_pretrained(scratch)
        for file in scratch.iterdir():
            if file.name not in NETWORK_FILES:  # Such as a chat template, which it has been trained away from.
                file.unlink()
