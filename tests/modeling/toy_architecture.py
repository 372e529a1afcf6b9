"""All that a new architecture needs, but for its entry in the list."""

from dataclasses import dataclass

import torch
from torch import nn

from morpholens.modeling.networks.configuration import InflectionConfig
from morpholens.modeling.networks.layers import Layers
from morpholens.modeling.networks.network import Encoding, Network
from morpholens.modeling.networks.operators import lookup
from morpholens.modeling.training.architecture import Architecture
from morpholens.modeling.training.recipes import fast_recipe


@dataclass(kw_only=True)
class ElmanConfig(InflectionConfig):
    model_type = "morpholens-elman"
    hidden_size: int = 48


class ElmanNetwork(Network):
    """A simple recurrent decoder, which sees a summary of the source at every step."""

    def encode(self, source, vectors=None, extras=()):
        summary = self.run("reader", source)[:, -1]
        return Encoding(state=(summary,), memory={"summary": summary})

    def decode(self, tokens, encoding):
        (h,) = encoding.state
        summary = encoding.memory["summary"]
        states = self.run("writer", tokens, h, summary.repeat_interleave(h.shape[1] // summary.shape[1], 1))
        return self.apply("symbols", states), (states[:, -1],)

    def trace(self, source):
        return {"h": self.run("reader", source)[:, None]}

    def run(self, layer, tokens, h=None, context=0):
        states = []
        for x in lookup(self.weights["embedding.weight"], tokens).unbind(1):
            h = (x + context + (0 if h is None else self.apply(layer, h))).tanh()
            states.append(h)
        return torch.stack(states, 1)


class ElmanLayers(Layers):
    config_class = ElmanConfig
    network_class = ElmanNetwork

    def __init__(self, config):
        super().__init__(config)
        self.embedding = nn.Embedding(config.vocab_size, config.hidden_size)
        self.reader = nn.Linear(config.hidden_size, config.hidden_size)
        self.writer = nn.Linear(config.hidden_size, config.hidden_size)
        self.symbols = nn.Linear(config.hidden_size, config.vocab_size)


ELMAN = Architecture(ElmanLayers, recipes={"fast": lambda data: fast_recipe(data, steps=90, pace=0.1)})
