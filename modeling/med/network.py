"""MED's sizes and equations."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from morpholens.modeling import kernels
from morpholens.modeling.networks.attention import attention_over
from morpholens.modeling.networks.configuration import InflectionConfig
from morpholens.modeling.networks.network import Encoding, Extras, Network, State
from morpholens.modeling.networks.operators import StepLinear, TokenLinear, gru_equations, linear


@dataclass(kw_only=True)
class MEDConfig(InflectionConfig):
    model_type = "morpholens-med"
    embedding_size: int = 300
    hidden_size: int = 100


class MEDNetwork(Network):
    """A bidirectional GRU, additive attention, a GRU decoder and a maxout readout.

    Attention weights sum to one, so a vector joined to every annotation comes through unchanged in the
    context. It is therefore projected once for each of its readers: the keys, the decoder and the readout.
    """

    config: MEDConfig
    by_position = ("annotations", "attention_keys")

    def encode(self, source: Tensor, vectors: Tensor | None = None, extras: Extras = ()) -> Encoding:
        forwards, backwards = self.run_encoder(source)
        annotations = self.drop(torch.cat([forwards, backwards], -1).transpose(1, 2).contiguous())
        memory = {"annotations": annotations, "attention_keys": self.apply("attention_key", annotations)}
        if self.config.vectors:
            size = self.config.hidden_size
            to_keys, memory["lemma"] = self.apply("vector", self.lemma_vector(vectors)).split([size, 5 * size], -1)
            memory["attention_keys"] = memory["attention_keys"] + to_keys[:, :, None]
        return Encoding(self.at_answer(1, (self.apply("bridge", backwards[:, 0]).tanh(),)), memory)

    def trace(self, source: Tensor) -> dict[str, Tensor]:
        return {"h": torch.cat(self.run_encoder(source), -1)[:, None]}

    def run_encoder(self, source: Tensor) -> tuple[Tensor, Tensor]:
        """Both directions in one loop, as if the backward one were further seeds."""
        from_input, from_state, input_bias, state_bias = (
            torch.cat([self.weights[f"encoder.{name}_l0{direction}"] for direction in ("", "_reverse")])
            for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        scores = TokenLinear(self.weights["embedding.weight"].repeat(2, 1, 1), from_input, input_bias)
        recurrent = StepLinear(from_state)
        state_bias = state_bias[:, None]
        outputs = []
        h = from_state.new_zeros(len(from_state), source.shape[2], self.config.hidden_size)
        for step, of_step in enumerate(scores(torch.cat([source, source.flip(1)])).unbind(1)):
            h = self.cell(of_step, recurrent(h, state_bias), h)
            if self.tap:
                forwards = self.tap.at_step(1, step, h[0], 0, backwards=False)
                h = torch.stack([forwards, self.tap.at_step(1, source.shape[1] - 1 - step, h[1], 1, backwards=True)])
            outputs.append(h)
        forwards, backwards = torch.stack(outputs, 1).chunk(2)
        return forwards, backwards.flip(1)

    def decode(self, tokens: Tensor, encoding: Encoding) -> tuple[Tensor, State]:
        (h,) = encoding.state
        memory = encoding.memory
        size = self.config.hidden_size
        scores = self.token_scores(tokens)
        if "lemma" in memory:
            scores = scores + memory["lemma"].repeat_interleave(h.shape[1] // memory["lemma"].shape[1], 1)[:, None]
        to_decoder, to_readout = scores.split([3 * size, 2 * size], -1)
        from_state, state_bias, from_context = self.decoder_layers
        attend = attention_over(memory, self, h.shape[1], self.weights["attention_energy.weight"])
        steps = []
        for step in to_decoder.unbind(1):
            state_scores, query = from_state(h, state_bias).split([3 * size, size], -1)
            context = attend(query)
            h = self.cell(from_context(context, step), state_scores, h)
            steps.append(torch.cat([h, context], -1))
        pieces = linear(self.drop(torch.stack(steps, 1)), self.weights["readout.weight"]) + to_readout
        return self.apply("output", self.drop(torch.maximum(*pieces.chunk(2, -1)))), (h,)

    def cell(self, from_input: Tensor, from_state: Tensor, h: Tensor) -> Tensor:
        return (kernels.gru.Cell.apply if self.is_compiled else gru_equations)(from_input, from_state, h)

    @cached_property
    def token_scores(self) -> TokenLinear:
        """The previous token's share in the decoder's gates and in the readout."""
        weights = self.weights
        to_decoder = weights["decoder.weight_ih"][..., : self.config.embedding_size]
        weight = torch.cat([to_decoder, weights["token_readout.weight"]], 1)
        bias = torch.cat([weights["decoder.bias_ih"], weights["token_readout.bias"]], 1)
        return TokenLinear(weights["target_embedding.weight"], weight, bias)

    @cached_property
    def decoder_layers(self) -> tuple[StepLinear, Tensor, StepLinear]:
        """The state's weight and bias, for the gates and the attention query at once; the context's weight."""
        weights = self.weights
        from_state = torch.cat([weights["decoder.weight_hh"], weights["attention_query.weight"]], 1)
        bias = torch.cat([weights["decoder.bias_hh"], weights["attention_query.bias"]], 1)
        from_context = weights["decoder.weight_ih"][..., self.config.embedding_size :].contiguous()
        return StepLinear(from_state), bias[:, None], StepLinear(from_context)
