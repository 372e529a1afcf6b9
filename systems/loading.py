"""`load`: a model of ours, or anybody's language model."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from morpholens.core.errors import InputError
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.settings import MAX_SEEDS
from morpholens.dataset_scripts.reading import ReadOptions
from morpholens.languages import language_named
from morpholens.systems import checkpoints

if TYPE_CHECKING:
    from morpholens.dataset_scripts.corpus import Data
    from morpholens.modeling.pretrained.network import PretrainedNetwork
    from morpholens.systems.language_models import LanguageModel

DEFAULT_DRAWS, MAX_SHOTS = 3, 1000


@dataclass(frozen=True)
class Prompting:
    """The options that only a language model takes."""

    prompt: str | None = None
    shots: int = 0
    draws: int | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.shots <= MAX_SHOTS:
            raise InputError(f"--shots {self.shots} is outside 0 to {MAX_SHOTS}")
        if self.draws is not None and not (self.shots and 1 <= self.draws <= MAX_SEEDS):
            raise InputError(f"--draws {self.draws} needs --shots, and must be between 1 and {MAX_SEEDS}")

    def check_unused(self, name: str) -> None:
        for field in fields(self):
            if getattr(self, field.name) != field.default:
                raise InputError(f"--{field.name} is for a language model that is not yet loaded, not for {name}")


def load(
    model: Any,
    *,
    epoch: int | None = None,
    vectors: str | os.PathLike[str] | None = None,
    device: str | None = None,
    prompt: str | None = None,
    shots: int = 0,
    draws: int | None = None,
    examples: Data | None = None,
    language: str | None = None,
) -> Inflector | LanguageModel:
    """A trained model as an inflector, or a language model with its prompt. Several seeds make an ensemble.

    Args:
        model: A shipped model's name, a folder, a Hub id, what `train` returned, or a model from transformers.
        epoch: One of the epochs that `keep_epochs` saved; by default, the final model.
        vectors: The file of lemma vectors that it was trained with, unless that lies in the current folder.
        device: Where a network runs: cpu, cuda or cuda:N. By default, on a GPU if there is one.
        prompt: For a language model: a template over {lemma}, {features}, {features_in_words} and any column.
        shots: For a language model: how many examples precede each word.
        draws: How often to draw the examples; by default 3.
        examples: The data from whose training rows they are drawn.
        language: For a language model: the words' language, as an ISO 639 code or a TOML file.
    """
    prompting = Prompting(prompt, shots, draws)
    loaded = open_model(model, prompting, examples, ReadOptions(language=language), epoch, vectors, device)
    if isinstance(loaded, Inflector):
        prompting.check_unused(loaded.name)
    return loaded


def open_model(
    model: Any,
    prompting: Prompting,
    data: Data | None,
    reading: ReadOptions,
    epoch: int | None = None,
    vectors: str | os.PathLike[str] | None = None,
    device: str | None = None,
) -> Inflector | LanguageModel:
    if not is_from_transformers(model):
        try:
            return checkpoints.load(model, epoch=epoch, vectors=vectors, device=device)
        except checkpoints.ForeignModel:
            pass
    if epoch is not None:
        raise InputError("a pretrained model has no kept epochs; name a revision, as in OWNER/NAME@step1000")
    opened = _language_model(*_network_of(model, device), prompting, data, reading)
    if is_from_transformers(model):
        return opened
    files = sorted(Path(opened.network.model.name_or_path).glob("*.safetensors"))
    return replace(opened, files=repr([(str(file.resolve()), file.stat().st_mtime_ns) for file in files]))


def is_from_transformers(model: Any) -> bool:
    """A model, a pair of a model and its tokenizer, or a pipeline."""
    transformers: Any = sys.modules.get("transformers")
    is_pair = isinstance(model, tuple) and len(model) == 2 and hasattr(model[1], "convert_ids_to_tokens")
    first = model[0] if is_pair else model
    if transformers is None or not (hasattr(first, "config") or hasattr(first, "tokenizer")):
        return False
    return isinstance(first, transformers.PreTrainedModel | transformers.Pipeline)


def _network_of(model: Any, device: str | None) -> tuple[str, PretrainedNetwork]:
    from morpholens.modeling.pretrained.loading import of_loaded, open_pretrained

    if not is_from_transformers(model):
        return Path(model).expanduser().absolute().name, open_pretrained(os.fspath(model), device)
    if hasattr(model, "tokenizer"):
        model = model.model, model.tokenizer
    network = of_loaded(*model) if isinstance(model, tuple) else of_loaded(model)
    return Path(network.model.name_or_path).name or network.model.config.model_type, network


def _language_model(
    name: str, network: PretrainedNetwork, prompting: Prompting, data: Data | None, reading: ReadOptions
) -> LanguageModel:
    from morpholens.dataset_scripts.corpus import load_corpus
    from morpholens.systems.language_models import LanguageModel
    from morpholens.systems.prompts import Template

    prompt = prompting.prompt
    template = Template.default(is_chat=network.is_chat) if prompt is None else Template(prompt)
    corpus = None if data is None else load_corpus(data, reading)
    if prompting.shots:
        if corpus is None:
            raise InputError("--shots draws from training rows; name their data as DATA, or as --examples")
        template.check_columns(corpus.split("train"))
    return LanguageModel(
        name=name,
        network=network,
        template=template,
        language=corpus.language if corpus else language_named(reading.language),
        seeds=list(range(1, 1 + (prompting.draws or DEFAULT_DRAWS if prompting.shots else 1))),
        shots=prompting.shots,
        training=corpus.splits["train"] if corpus else None,
    )
