"""The sizes and equations of the BiLSTM with attention. Its decoder is the LSTM's, with another read-out."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from morpholens.modeling.lstm.network import LSTMConfig, LSTMNetwork, ReadOut
from morpholens.modeling.networks.attention import attention_over
from morpholens.modeling.networks.network import Encoding, Extras, Memory, State
from morpholens.modeling.networks.operators import StepLinear


@dataclass(kw_only=True)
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
        x = source
        state: State = ()
        for layer in range(self.config.num_layers):
            x = self.drop(x) if layer else x
            forwards = self.run_direction(f"l{layer}", x)
            backwards, *last = self.run_direction(f"l{layer}_reverse", x.flip(1))
            x, h, c = (torch.cat(pair, -1) for pair in zip(forwards, (backwards.flip(1), *last), strict=True))
            state += (h, c)
        annotations = x.transpose(1, 2).contiguous()
        memory = {"annotations": annotations, "attention_keys": self.apply("attention", annotations)}
        return Encoding(self.start_state(state), memory)

    def run_direction(self, layer: str, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """`x` is token ids, or the outputs of the layer below."""
        if x.is_floating_point():
            return self.run_layer("encoder", layer, x)
        return self.run_steps("encoder", layer, self.token_layer("encoder", layer, "embedding")(x))

    def read_out(self, memory: Memory, hypotheses: int) -> ReadOut:
        attend = attention_over(memory, self, hypotheses)
        return lambda h: self.combine(torch.cat([attend(h), h], -1)).tanh()

    @cached_property
    def combine(self) -> StepLinear:
        return StepLinear(self.weights["combine.weight"])
