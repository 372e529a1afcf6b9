"""The neural architectures by name, and their place among transformers' Auto classes."""

from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.pipelines import PIPELINE_REGISTRY

from morpholens.modeling.networks.lstm import BiLSTMAttentionForInflection, LSTMForInflection
from morpholens.modeling.networks.med import MEDForInflection
from morpholens.modeling.networks.pretrained import InflectionModel
from morpholens.modeling.networks.transducer import TransducerForInflection
from morpholens.modeling.pipeline import InflectionPipeline
from morpholens.modeling.tokenization import InflectionTokenizer

MODELS: dict[str, type[InflectionModel]] = {
    "transducer": TransducerForInflection,
    "lstm": LSTMForInflection,
    "bilstm-attention": BiLSTMAttentionForInflection,
    "med": MEDForInflection,
}


def register() -> None:
    for model in MODELS.values():
        config = model.config_class
        assert config is not None
        AutoConfig.register(config.model_type, config)
        AutoModelForSeq2SeqLM.register(config, model)
        AutoTokenizer.register(config, tokenizer_class=InflectionTokenizer)
    PIPELINE_REGISTRY.register_pipeline("inflection", InflectionPipeline, pt_model=AutoModelForSeq2SeqLM, type="text")
