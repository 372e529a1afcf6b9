"""The layers that hold one seed's weights."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from morpholens.modeling.networks.configuration import InflectionConfig
from morpholens.modeling.networks.layers import Layers
from morpholens.modeling.transducer.configuration import TransducerConfig, word_dtype
from morpholens.modeling.transducer.edit_lattice import FIRST_INSERTION
from morpholens.modeling.transducer.matching import LEVELS, PLACE_FEATURES
from morpholens.modeling.transducer.neighbours import FACT_RANGE, FACTS, KINDS
from morpholens.modeling.transducer.network import ENDING, TransducerNetwork


class TransducerLayers(Layers):
    """`words` is its memory. `log_inverse_temperature` is fitted on validation data."""

    config_class = TransducerConfig
    network_class = TransducerNetwork
    saved_keys: ClassVar[dict[str, str]] = {
        "log_inverse_temperature": "sharpness",
        "position_offset.weight": "gist.weight",
    }

    def __init__(self, config: TransducerConfig) -> None:
        super().__init__(config)
        size, embedding, relative = config.hidden_size, config.embedding_size, config.relative_size
        tags = max(1, len(config.tags or []))
        vector = config.vectors["size"] if config.vectors else 0
        self.embedding = nn.Embedding(config.vocab_size, embedding)
        self.target_embedding = nn.Embedding(config.vocab_size, embedding)
        self.tags = nn.Embedding(tags, embedding)
        self.encoder = nn.LSTM(embedding, size // 2, bidirectional=True)
        self.ending = nn.Embedding(config.vocab_size, 16)
        facts = len(KINDS) + 1 + (FACTS - 1) * (FACT_RANGE - 1)
        self.relative = nn.Linear(2 * tags + facts + 16 * ENDING, 2 * relative)
        self.asked = nn.Linear(embedding, 2 * relative, bias=False)
        self.relevance = nn.Linear(2 * relative, 1, bias=False)
        self.context = nn.Linear(embedding + 2 * relative + vector, embedding)
        self.bridge = nn.Linear(size + embedding, 2 * size)
        self.decoder = nn.LSTM(3 * embedding, size)
        self.position = nn.Linear(size, config.joint_size)
        self.place = nn.Embedding(PLACE_FEATURES, config.joint_size)
        self.position_offset = nn.Linear(embedding, config.joint_size, bias=False)
        self.query = nn.Linear(size, config.joint_size + relative, bias=False)
        self.output = nn.Linear(config.joint_size, FIRST_INSERTION + config.insertions)
        self.voter = nn.Linear(2 * relative, relative)
        self.match = nn.Linear(len(LEVELS) + 2, relative, bias=False)
        self.next_symbol = nn.Embedding(config.vocab_size, relative)
        self.vote = nn.Linear(relative, 1)
        if config.vectors:
            self.stand_in = nn.Embedding(1, vector)
        if config.tag_gates:
            self.tag_gate = nn.Linear(size, tags)
            self.tag_value = nn.Embedding(tags, config.joint_size + relative)
        self.log_inverse_temperature = nn.Parameter(torch.zeros(1))
        self.register_buffer("words", torch.zeros(config.memory_size, dtype=word_dtype(config.vocabulary)))

    @classmethod
    def fault_in(cls, weights: dict[str, Tensor], config: InflectionConfig) -> str | None:
        extremes = map(int, weights["words"].aminmax()) if len(weights["words"]) else []
        insertable = getattr(config, "insertable", None) or []
        if all(token in range(config.vocab_size) for token in [*extremes, *insertable]):
            return None
        return "its words have tokens that config.json lacks"
