"""The layers that hold one seed's weights."""

from typing import Any

from torch import nn

from morpholens.core.errors import InputError
from morpholens.modeling.networks.layers import Layers
from morpholens.modeling.transformer.network import TransformerConfig, TransformerNetwork


class TransformerLayers(Layers):
    """`kind` tells tags from letters."""

    config_class = TransformerConfig
    network_class = TransformerNetwork

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__(config)
        size, layers = config.hidden_size, config.num_layers
        if config.heads < 1 or size % config.heads or size % 2:
            raise InputError(f"hidden_size {size} must be even, and a multiple of heads, {config.heads}")
        sizes: Any = {"d_model": size, "nhead": config.heads, "dim_feedforward": config.feed_forward_size}
        encoder_layer = nn.TransformerEncoderLayer(**sizes, norm_first=True)
        decoder_layer = nn.TransformerDecoderLayer(**sizes, norm_first=True)
        self.embedding = nn.Embedding(config.vocab_size, size)
        self.target_embedding = nn.Embedding(config.vocab_size, size)
        self.kind = nn.Embedding(2, size)
        self.encoder = nn.TransformerEncoder(encoder_layer, layers, nn.LayerNorm(size), enable_nested_tensor=False)
        self.decoder = nn.TransformerDecoder(decoder_layer, layers, nn.LayerNorm(size))
        self.output = nn.Linear(size, config.vocab_size)
