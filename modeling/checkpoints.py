"""Writes and reads one seed's checkpoint: safetensors and JSON, with no pickle, code or local path."""

import tempfile
from copy import copy
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from morpholens.core.errors import InputError
from morpholens.modeling.networks.configuration import InflectionConfig
from morpholens.modeling.networks.network import Network, as_computed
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
    tokenizer = InflectionTokenizer.of_model(config.description)
    by_key = {model_class.saved_keys.get(name, name): weight for name, weight in weights.items()}
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".", suffix=".partial") as scratch:
        try:
            Path(scratch, WEIGHTS).write_bytes(save(by_key, {"format": "pt"}))
            for part in (config, model_class.default_generation(config), tokenizer):
                part.save_pretrained(scratch)
            for file in sorted(Path(scratch).iterdir(), key=lambda file: file.name == "config.json"):
                file.replace(folder / file.name)
        except Exception as error:  # The tokenizer reports a full disk as a bare Exception.
            raise OSError(f"could not write the checkpoint in {folder}: {error}") from error


def read_network(model_class: type[InflectionModel], fields: dict[str, Any], folders: list[Path]) -> Network:
    """The seeds in `folders` as one network, on a GPU if there is one. `fields` is the first one's config.json."""
    config_class: Any = model_class.config_class
    try:
        config = config_class(**fields)
        shapes = _weight_shapes(model_class, config)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{folders[0] / 'config.json'} is damaged: {error}") from None
    seeds = [_read_weights(folder / WEIGHTS, model_class, config, shapes) for folder in folders]
    device = "cuda" if torch.cuda.is_available() else "cpu"
    weights = {name: as_computed(torch.stack([seed[name] for seed in seeds])).to(device) for name in shapes}
    for name in model_class.network_class.stored:
        if (weights[name] != weights[name][0]).any():
            raise InputError(f"{folders[0].parent}: its seeds remember different words, so they are no ensemble")
    return model_class.network_class(config, weights)


def _read_weights(
    file: Path, model_class: type[InflectionModel], config: InflectionConfig, shapes: dict[str, torch.Size]
) -> dict[str, Tensor]:
    """Unlike `from_pretrained`, this refuses a missing weight, rather than making up a random one."""
    names = {key: name for name, key in model_class.saved_keys.items()}
    try:
        weights = {names.get(key, key): weight for key, weight in load_file(file).items()}
    except (SafetensorError, FileNotFoundError):
        raise InputError(f"{file} is missing or damaged") from None
    if {name: weight.shape for name, weight in weights.items()} != shapes:
        raise InputError(f"{file} does not hold the weights that config.json describes")
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise InputError(f"{file} is damaged: some weights are not numbers")
    if fault := model_class.fault_in(weights, config):
        raise InputError(f"{file} is damaged: {fault}")
    return weights


def _weight_shapes(model_class: type[InflectionModel], config: InflectionConfig) -> dict[str, torch.Size]:
    if getattr(config, "num_layers", 1) > MAX_LAYERS or not 0 < config.max_form_length <= MAX_FORM_LENGTH:
        raise InputError(f"config.json asks for over {MAX_LAYERS} layers, or forms of over {MAX_FORM_LENGTH} symbols")
    with torch.device("meta"):
        return {name: weight.shape for name, weight in model_class(config).state_dict().items()}
