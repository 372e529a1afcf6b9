"""The sizes and equations of the BiLSTM with attention. Its decoder is the LSTM's, with another read-out."""

from functools import cached_property

import torch
from torch import Tensor

from morpholens.modeling.lstm.network import LSTMConfig, LSTMNetwork
from morpholens.modeling.networks.attention import attend, small_products
from morpholens.modeling.networks.network import Encoding, Extras, Memory, State
from morpholens.modeling.networks.operators import StepLinear, lookup


class BiLSTMAttentionConfig(LSTMConfig):
    """Each of the encoder's directions has half of `hidden_size`."""

    model_type = "morpholens-bilstm-attention"
    embedding_size: int = 300
    hidden_size: int = 100


class BiLSTMAttentionNetwork(LSTMNetwork):
    """Bilinear attention, after Luong et al. 2015."""

    target_embedding = "target_embedding"
    directions = 2
    is_steerable = False
    by_position = ("annotations", "attention_keys")

    def encode(self, source: Tensor, vectors: Tensor | None = None, extras: Extras = ()) -> Encoding:
        x = lookup(self.weights["embedding.weight"], source)
        state: State = ()
        for layer in range(self.config.num_layers):
            x = self.drop(x) if layer else x
            forwards = self.run_layer("encoder", f"l{layer}", x)
            backwards, *last = self.run_layer("encoder", f"l{layer}_reverse", x.flip(1))
            x, h, c = (torch.cat(pair, -1) for pair in zip(forwards, (backwards.flip(1), *last), strict=True))
            state += (h, c)
        annotations = x.transpose(1, 2).contiguous()
        memory = {"annotations": annotations, "attention_keys": self.apply("attention", annotations)}
        return Encoding(self.with_feed(state), memory)

    def read_out(self, h: Tensor, memory: Memory) -> Tensor:
        seeds, steps, _, size = h.shape
        queries = h.transpose(1, 2).reshape(seeds, memory["annotations"].shape[1], -1, size)
        context = attend(small_products(queries, memory["attention_keys"].mT), memory)
        joined = torch.cat([context, queries], -1).flatten(1, 2)
        return self.combine(joined).tanh().view(seeds, -1, steps, size).transpose(1, 2)

    @cached_property
    def combine(self) -> StepLinear:
        return StepLinear(self.weights["combine.weight"])
