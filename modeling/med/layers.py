"""The layers that hold one seed's weights."""

from torch import nn

from morpholens.modeling.med.network import MEDConfig, MEDNetwork
from morpholens.modeling.networks.layers import Layers


class MEDLayers(Layers):
    """The morphological encoder-decoder. Tags are input tokens."""

    config_class = MEDConfig
    network_class = MEDNetwork

    def __init__(self, config: MEDConfig) -> None:
        super().__init__(config)
        size, embedding = config.hidden_size, config.embedding_size
        self.embedding = nn.Embedding(config.vocab_size, embedding)
        self.target_embedding = nn.Embedding(config.vocab_size, embedding)
        self.encoder = nn.GRU(embedding, size, bidirectional=True)
        self.bridge = nn.Linear(size, size)
        self.attention_key = nn.Linear(2 * size, size, bias=False)
        self.attention_query = nn.Linear(size, size)
        self.attention_energy = nn.Linear(size, 1, bias=False)
        self.decoder = nn.GRUCell(embedding + 2 * size, size)
        self.readout = nn.Linear(3 * size, 2 * size, bias=False)
        self.token_readout = nn.Linear(embedding, 2 * size)
        self.output = nn.Linear(size, config.vocab_size)
        if config.vectors:
            self.vector = nn.Linear(config.vectors["size"], 6 * size, bias=False)
            self.stand_in = nn.Embedding(1, config.vectors["size"])
