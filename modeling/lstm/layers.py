"""The layers that hold one seed's weights."""

from torch import nn

from morpholens.modeling.lstm.network import LSTMConfig, LSTMNetwork
from morpholens.modeling.networks.layers import Layers


def decoder_layers(config: LSTMConfig) -> nn.LSTM:
    inputs = config.embedding_size + config.hidden_size * config.input_feeding
    return nn.LSTM(inputs, config.hidden_size, config.num_layers)


class LSTMLayers(Layers):
    """A unidirectional encoder whose last states start the decoder. One embedding table serves both."""

    config_class = LSTMConfig
    network_class = LSTMNetwork

    def __init__(self, config: LSTMConfig) -> None:
        super().__init__(config)
        self.embedding = nn.Embedding(config.vocab_size, config.embedding_size)
        self.encoder = nn.LSTM(config.embedding_size, config.hidden_size, config.num_layers)
        self.decoder = decoder_layers(config)
        self.output = nn.Linear(config.hidden_size, config.vocab_size)
