"""The layers that hold one seed's weights."""

from torch import nn

from morpholens.modeling.bilstm_attention.network import BiLSTMAttentionConfig, BiLSTMAttentionNetwork
from morpholens.modeling.lstm.layers import decoder_layers
from morpholens.modeling.networks.layers import Layers


class BiLSTMAttentionLayers(Layers):
    """The paper's comparison model."""

    config_class = BiLSTMAttentionConfig
    network_class = BiLSTMAttentionNetwork

    def __init__(self, config: BiLSTMAttentionConfig) -> None:
        super().__init__(config)
        size = config.hidden_size
        self.embedding = nn.Embedding(config.vocab_size, config.embedding_size)
        self.target_embedding = nn.Embedding(config.vocab_size, config.embedding_size)
        self.encoder = nn.LSTM(config.embedding_size, size // 2, config.num_layers, bidirectional=True)
        self.decoder = decoder_layers(config)
        self.attention = nn.Linear(size, size, bias=False)
        self.combine = nn.Linear(2 * size, size, bias=False)
        self.output = nn.Linear(size, config.vocab_size)
