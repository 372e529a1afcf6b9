"""Each architecture's model and config for transformers, made from its layers."""

from dataclasses import fields
from typing import Any

from transformers import PreTrainedConfig

from morpholens.core.models.vocabulary import BOS, EOS, PAD
from morpholens.modeling.huggingface.pretrained import InflectionModel
from morpholens.modeling.networks.configuration import InflectionConfig
from morpholens.modeling.networks.layers import Layers


class EncoderDecoderConfig(PreTrainedConfig):
    is_encoder_decoder: bool = True
    pad_token_id: int = PAD
    bos_token_id: int = BOS
    eos_token_id: int = EOS
    decoder_start_token_id: int = BOS


_model_classes: dict[type[Layers], type[InflectionModel]] = {}


def model_class_of(layers_class: type[Layers]) -> type[InflectionModel]:
    """`LSTMForInflection` for `LSTMLayers`."""
    if layers_class not in _model_classes:
        _model_classes[layers_class] = _new_model_class(layers_class)
    return _model_classes[layers_class]


def _new_model_class(layers_class: type[Layers]) -> type[InflectionModel]:
    plain_config = layers_class.config_class

    def finish_config(config: Any, **further: Any) -> None:
        EncoderDecoderConfig.__post_init__(config, **further)
        plain_config.__post_init__(config)

    config_class = _new_class(plain_config.__name__, plain_config, EncoderDecoderConfig, __post_init__=finish_config)
    name = layers_class.__name__.removesuffix("Layers") + "ForInflection"
    return _new_class(name, InflectionModel, config_class=config_class, layers_class=layers_class)


def for_transformers(config: InflectionConfig, layers_class: type[Layers]) -> Any:
    config_class: Any = model_class_of(layers_class).config_class
    return config_class(**{field.name: getattr(config, field.name) for field in fields(config)})


def _new_class(name: str, *bases: type, **attributes: Any) -> Any:
    """It stands in this module under its name, where pickle looks for it."""
    globals()[name] = type(name, bases, attributes | {"__module__": __name__})
    return globals()[name]
