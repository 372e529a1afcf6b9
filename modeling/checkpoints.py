"""Reads checkpoints without transformers, which writes them."""

from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from morpholens.core.errors import InputError
from morpholens.modeling.networks.configuration import InflectionConfig
from morpholens.modeling.networks.layers import Layers
from morpholens.modeling.networks.network import Network, as_computed

WEIGHTS = "model.safetensors"
MAX_LAYERS, MAX_FORM_LENGTH = 16, 1024


def read_network(
    layers_class: type[Layers], fields: dict[str, Any], folders: list[Path], device: torch.device
) -> Network:
    """The seeds in `folders` as one network. `fields` is the first one's config.json."""
    try:
        config = layers_class.config_class.among(fields)
        shapes = _weight_shapes(layers_class, config)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{folders[0] / 'config.json'} is damaged: {error}") from None
    seeds = [_read_weights(folder / WEIGHTS, layers_class, config, shapes) for folder in folders]
    weights = {name: as_computed(torch.stack([seed[name] for seed in seeds])).to(device) for name in shapes}
    for name in layers_class.network_class.stored:
        if (weights[name] != weights[name][0]).any():
            raise InputError(f"{folders[0].parent}: its seeds remember different words, so they are no ensemble")
    return layers_class.network_class(config, weights)


def _read_weights(
    file: Path, layers_class: type[Layers], config: InflectionConfig, shapes: dict[str, torch.Size]
) -> dict[str, Tensor]:
    """Unlike `from_pretrained`, this refuses a missing weight, rather than making up a random one."""
    names = {key: name for name, key in layers_class.saved_keys.items()}
    try:
        weights = {names.get(key, key): weight for key, weight in load_file(file).items()}
    except SafetensorError, FileNotFoundError:
        raise InputError(f"{file} is missing or damaged") from None
    if {name: weight.shape for name, weight in weights.items()} != shapes:
        raise InputError(f"{file} does not hold the weights that config.json describes")
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise InputError(f"{file} is damaged: some weights are not numbers")
    if fault := layers_class.fault_in(weights, config):
        raise InputError(f"{file} is damaged: {fault}")
    return weights


def _weight_shapes(layers_class: type[Layers], config: InflectionConfig) -> dict[str, torch.Size]:
    if getattr(config, "num_layers", 1) > MAX_LAYERS or not 0 < config.max_form_length <= MAX_FORM_LENGTH:
        raise InputError(f"config.json asks for over {MAX_LAYERS} layers, or forms of over {MAX_FORM_LENGTH} symbols")
    return {name: weight.shape for name, weight in layers_class.without_values(config).state_dict().items()}
