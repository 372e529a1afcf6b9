"""Writes and reads one seed's checkpoint: safetensors and JSON, with no pickle, code or local path."""

import shutil
from copy import copy
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from morpholens.core.errors import InputError
from morpholens.modeling.networks.configuration import InflectionConfig
from morpholens.modeling.networks.pretrained import InflectionModel
from morpholens.modeling.tokenization import InflectionTokenizer

WEIGHTS = "model.safetensors"
MAX_LAYERS, MAX_FORM_LENGTH = 16, 1024


def save_checkpoint(
    folder: Path,
    model_class: type[InflectionModel],
    config: InflectionConfig,
    weights: dict[str, Tensor],
    **facts: Any,
) -> None:
    """Each file appears whole, and config.json last, so a folder that has one is a complete checkpoint."""
    config = copy(config)
    config.update(facts | {"architectures": [model_class.__name__], "dtype": "float32"})
    scratch = folder / ".partial"
    scratch.mkdir(parents=True, exist_ok=True)
    tokenizer = InflectionTokenizer.of_model(config.description)
    try:
        (scratch / WEIGHTS).write_bytes(save(weights, {"format": "pt"}))
        for part in (config, model_class.default_generation(config), tokenizer):
            part.save_pretrained(scratch)
        for file in sorted(scratch.iterdir(), key=lambda file: file.name == "config.json"):
            file.replace(folder / file.name)
    except Exception as error:  # The tokenizer reports a full disk as a bare Exception.
        raise OSError(f"could not write the checkpoint in {folder}: {error}") from error
    finally:
        shutil.rmtree(scratch)


def read_weights(folder: Path, shapes: dict[str, torch.Size], tokens: int) -> dict[str, Tensor]:
    """Unlike `from_pretrained`, this refuses a missing weight, rather than making up a random one."""
    try:
        weights = load_file(folder / WEIGHTS)
    except (SafetensorError, FileNotFoundError):
        raise InputError(f"{folder / WEIGHTS} is missing or damaged") from None
    if {name: weight.shape for name, weight in weights.items()} != shapes:
        raise InputError(f"{folder / WEIGHTS} does not hold the weights that config.json describes")
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise InputError(f"{folder / WEIGHTS} is damaged: some weights are not numbers")
    if "words" in weights and not all(0 <= token < tokens for token in weights["words"].unique().tolist()):
        raise InputError(f"{folder / WEIGHTS} is damaged: its words have tokens that config.json lacks")
    return weights


def weight_shapes(model_class: type[InflectionModel], config: InflectionConfig) -> dict[str, torch.Size]:
    if getattr(config, "num_layers", 1) > MAX_LAYERS or not 0 < config.max_form_length <= MAX_FORM_LENGTH:
        raise InputError(f"config.json asks for over {MAX_LAYERS} layers, or forms of over {MAX_FORM_LENGTH} symbols")
    with torch.device("meta"):
        return {name: weight.shape for name, weight in model_class(config).state_dict().items()}
