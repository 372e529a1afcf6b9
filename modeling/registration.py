"""Gives each architecture its place among transformers' Auto classes."""

from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.conversion_mapping import register_checkpoint_conversion_mapping
from transformers.core_model_loading import WeightRenaming
from transformers.pipelines import PIPELINE_REGISTRY

from morpholens.modeling.architectures import ARCHITECTURES
from morpholens.modeling.pipeline import InflectionPipeline
from morpholens.modeling.tokenization import InflectionTokenizer


def register() -> None:
    for architecture in ARCHITECTURES.values():
        config, model = architecture.config_class, architecture.model_class
        AutoConfig.register(config.model_type, config, exist_ok=True)
        AutoModelForSeq2SeqLM.register(config, model, exist_ok=True)
        AutoTokenizer.register(config, tokenizer_class=InflectionTokenizer, exist_ok=True)
        register_checkpoint_conversion_mapping(
            config.model_type, [WeightRenaming(key, name) for name, key in model.saved_keys.items()], overwrite=True
        )
    PIPELINE_REGISTRY.register_pipeline("inflection", InflectionPipeline, pt_model=AutoModelForSeq2SeqLM, type="text")
