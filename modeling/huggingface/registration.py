"""Gives each architecture its place among transformers' Auto classes."""

from typing import Any

from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.conversion_mapping import register_checkpoint_conversion_mapping
from transformers.core_model_loading import WeightRenaming
from transformers.pipelines import PIPELINE_REGISTRY

from morpholens.modeling.architectures import ARCHITECTURES
from morpholens.modeling.huggingface.classes import model_class_of
from morpholens.modeling.huggingface.pipeline import InflectionPipeline
from morpholens.modeling.huggingface.tokenization import InflectionTokenizer


def register(_transformers: object = None) -> None:
    for architecture in ARCHITECTURES.values():
        model = model_class_of(architecture.layers_class)
        config: Any = model.config_class
        saved_keys = architecture.layers_class.saved_keys
        AutoConfig.register(config.model_type, config, exist_ok=True)
        AutoModelForSeq2SeqLM.register(config, model, exist_ok=True)
        AutoTokenizer.register(config, tokenizer_class=InflectionTokenizer, exist_ok=True)
        register_checkpoint_conversion_mapping(
            config.model_type, [WeightRenaming(key, name) for name, key in saved_keys.items()], overwrite=True
        )
    PIPELINE_REGISTRY.register_pipeline("inflection", InflectionPipeline, pt_model=AutoModelForSeq2SeqLM, type="text")
