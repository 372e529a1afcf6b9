"""The Transformer's sizes and equations. Inside, tensors are [seed, word, step, size]."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from morpholens.core.models.sites import ANSWER, Site
from morpholens.core.models.vocabulary import PAD
from morpholens.modeling.networks.configuration import InflectionConfig
from morpholens.modeling.networks.network import Encoding, Extras, Network, State, log_probability
from morpholens.modeling.networks.operators import linear, lookup

WAVELENGTH = 10_000


@dataclass(kw_only=True)
class TransformerConfig(InflectionConfig):
    """`dropout` is for embeddings and each sublayer's output, and `inner_dropout` for attention and hidden units."""

    model_type = "morpholens-transformer"
    shared_by_seeds = ("heads",)

    num_layers: int = 4
    hidden_size: int = 256
    heads: int = 4
    feed_forward_size: int = 1024
    inner_dropout: float = 0.0
    label_smoothing: float = 0.0
    initialisation: str = "xavier"


class TransformerNetwork(Network):
    """Layers are normalised before each sublayer. Tags carry no position, so their order does not matter.

    The state is each decoder layer's keys and values so far, and after the first token also each layer's last output.
    """

    config: TransformerConfig
    seconds_saved_by_kernels = 0.0

    def encode(self, source: Tensor, vectors: Tensor | None = None, extras: Extras = ()) -> Encoding:
        """Here `source` may be padded on the right."""
        x = self.normalise("encoder.norm", self.run_encoder(source)[-1])
        size, layers = self.config.hidden_size, range(self.config.num_layers)
        memory = {"is_symbol": source.mT != PAD}
        for layer in layers:
            memory[f"keys_and_values_{layer}"] = self.project(f"decoder.layers.{layer}.multihead_attn", x, size, None)
        return Encoding(tuple(x.new_zeros(*x.shape[:2], 0, 2 * size) for _ in layers), memory)

    def encode_padded(self, source: Tensor, vectors: Tensor | None = None) -> Encoding:
        return self.encode(source.T.expand(self.seed_count, -1, -1))

    def trace(self, source: Tensor) -> dict[str, Tensor]:
        return {"h": torch.stack(self.run_encoder(source), 1).transpose(2, 3)}

    def run_encoder(self, source: Tensor) -> list[Tensor]:
        """Each layer's output."""
        tokens = source.mT
        is_letter = tokens < self.config.vocabulary.first_tag
        x = self.embed("embedding", tokens, positions=is_letter.cumsum(-1) * is_letter)
        x = self.drop(x + lookup(self.weights["kind.weight"], is_letter.long()) * self.config.hidden_size**0.5)
        is_visible = (tokens != PAD).flatten(0, 1)[:, None, None]
        outputs = []
        for layer in range(self.config.num_layers):
            name = f"encoder.layers.{layer}"
            queries, keys_and_values = self.for_self_attention(name, x)
            x = x + self.attend(f"{name}.self_attn", queries, keys_and_values, is_visible)
            x = x + self.feed_forward(name, self.normalise(f"{name}.norm2", x))
            if self.tap:
                x = self.tap.along(layer + 1, x)
            outputs.append(x)
        return outputs

    def decode(self, tokens: Tensor, encoding: Encoding) -> tuple[Tensor, State]:
        state, memory = encoding
        written, steps = state[0].shape[2], tokens.shape[1]
        positions = torch.arange(written + steps, device=tokens.device)
        is_earlier = positions <= positions[written:, None]
        is_symbol = memory["is_symbol"].flatten(0, 1)[:, None, None]
        x = self.drop(self.embed("target_embedding", tokens.mT, positions[written:] + 1))
        caches, outputs = [], []
        for layer in range(self.config.num_layers):
            name = f"decoder.layers.{layer}"
            queries, new = self.for_self_attention(name, x)
            caches.append(torch.cat([state[layer], new], 2) if written else new)
            x = x + self.attend(f"{name}.self_attn", queries, caches[-1], is_earlier)
            cross, normalised = f"{name}.multihead_attn", self.normalise(f"{name}.norm2", x)
            queries = self.project(cross, normalised, 0, self.config.hidden_size)
            x = x + self.attend(cross, queries, memory[f"keys_and_values_{layer}"], is_symbol)
            x = x + self.feed_forward(name, self.normalise(f"{name}.norm3", x))
            if self.tap and not written:
                x = self.tap.at(Site(layer + 1, ANSWER), x[:, :, 0])[:, :, None]
            outputs.append(x[:, :, -1])
        return self.apply("output", self.normalise("decoder.norm", x)).transpose(1, 2), (*caches, *outputs)

    def decoder_outputs(self, state: State) -> State:
        return state[self.config.num_layers :]

    def loss(self, target: Tensor, encoding: Encoding) -> Tensor:
        predicted, smoothing = self.teacher_forced(target, encoding), self.config.label_smoothing
        of_any_symbol = (predicted.mean(-1) * (target != PAD)).sum(1)
        return -(1 - smoothing) * log_probability(predicted, target) - smoothing * of_any_symbol

    def embed(self, table: str, tokens: Tensor, positions: Tensor) -> Tensor:
        size = self.config.hidden_size
        angles = positions[..., None] * WAVELENGTH ** (-2 / size * torch.arange(size // 2, device=tokens.device))
        sinusoids = torch.cat([angles.sin(), angles.cos()], -1).to(self.dtype)
        return lookup(self.weights[f"{table}.weight"], tokens) * size**0.5 + sinusoids

    def normalise(self, name: str, x: Tensor) -> Tensor:
        gain, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        if len(x) == 1:  # One seed's gain and bias fit into the same operation.
            return F.layer_norm(x, x.shape[-1:], gain[0], bias[0])
        return torch.addcmul(bias[:, None, None], F.layer_norm(x, x.shape[-1:]), gain[:, None, None])

    def project(self, attention: str, x: Tensor, start: int, end: int | None) -> Tensor:
        """Part of the queries, keys and values, which stand side by side."""
        weight, bias = (self.weights[f"{attention}.in_proj_{name}"][:, start:end] for name in ("weight", "bias"))
        return linear(x, weight, bias)

    def for_self_attention(self, layer: str, x: Tensor) -> list[Tensor]:
        """The queries; and the keys and values."""
        size = self.config.hidden_size
        return self.project(f"{layer}.self_attn", self.normalise(f"{layer}.norm1", x), 0, None).split(
            [size, 2 * size], -1
        )

    def attend(self, attention: str, queries: Tensor, keys_and_values: Tensor, is_visible: Tensor) -> Tensor:
        """Several hypotheses of one word may share its keys and values. Then they count as further steps."""
        seeds, words, _, _ = keys_and_values.shape
        size, heads = self.config.hidden_size, self.config.heads

        def by_head(x: Tensor) -> Tensor:
            return x.reshape(seeds * words, -1, heads, size // heads).transpose(1, 2)

        keys, values = map(by_head, keys_and_values.chunk(2, -1))
        if self.dropout:  # PyTorch's fused attention draws its own masks, and on a GPU its gradient varies.
            scores = (by_head(queries) * (size // heads) ** -0.5 @ keys.mT).masked_fill(~is_visible, -torch.inf)
            weights = self.drop(scores.softmax(-1).unflatten(0, (seeds, words)), self.config.inner_dropout)
            contexts = weights.flatten(0, 1) @ values
        else:
            contexts = F.scaled_dot_product_attention(by_head(queries), keys, values, is_visible)
        return self.drop(self.apply(f"{attention}.out_proj", contexts.transpose(1, 2).reshape(queries.shape)))

    def feed_forward(self, layer: str, x: Tensor) -> Tensor:
        hidden = self.drop(self.apply(f"{layer}.linear1", x).relu(), self.config.inner_dropout)
        return self.drop(self.apply(f"{layer}.linear2", hidden))
