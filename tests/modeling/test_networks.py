"""Our equations and gradients against the same models written with torch.nn's own layers."""

import numpy as np
import pytest
import torch
from toy import tiny_model

from morpholens.core.models.vocabulary import BOS, EOS
from morpholens.modeling.networks import operators
from morpholens.modeling.networks.dropout import Dropout

VECTORS = {"kind": "file", "size": 5}
VARIANTS = [
    ("lstm", {}),
    ("lstm", {"input_feeding": False}),
    ("bilstm-attention", {}),
    ("bilstm-attention", {"input_feeding": False}),
    ("med", {}),
    ("med", {"vectors": VECTORS}),
]


def reference_lstm(model, source, tokens, _):
    annotations, state = model.encoder(model.embedding(source))
    attends = hasattr(model, "attention")
    if attends:
        state = tuple(torch.cat([part[0::2], part[1::2]], -1) for part in state)
    output, logits = torch.zeros_like(state[0][0]), []
    for x in (model.target_embedding if attends else model.embedding)(tokens):
        (output,), state = model.decoder((torch.cat([x, output], -1) if model.config.input_feeding else x)[None], state)
        if attends:
            weights = (model.attention(annotations) * output).sum(-1, keepdim=True).softmax(0)
            output = model.combine(torch.cat([(weights * annotations).sum(0), output], -1)).tanh()
        logits.append(model.output(output))
    return torch.stack(logits)


def reference_med(model, source, tokens, vectors):
    """With vectors, it joins them to every annotation, as King et al. describe."""
    annotations, last = model.encoder(model.embedding(source))
    key, gates, readout = model.attention_key.weight, model.decoder.weight_ih, model.readout.weight
    if model.config.vectors:
        vectors = torch.where(vectors.any(-1, keepdim=True), vectors, model.stand_in.weight) / 5**0.5
        annotations = torch.cat([annotations, vectors.expand(len(source), -1, -1)], -1)
        parts = model.vector.weight.split([len(key), len(gates), len(readout)])
        key, gates, readout = (torch.cat(pair, 1) for pair in zip((key, gates, readout), parts, strict=True))
    h, logits, cell = model.bridge(last[1]).tanh(), [], model.decoder
    for x in model.target_embedding(tokens):
        weights = model.attention_energy((annotations @ key.T + model.attention_query(h)).tanh()).softmax(0)
        context = (weights * annotations).sum(0)
        h = torch.gru_cell(torch.cat([x, context], -1), h, gates, cell.weight_hh, cell.bias_ih, cell.bias_hh)
        pieces = torch.cat([h, context], -1) @ readout.T + model.token_readout(x)
        logits.append(model.output(torch.maximum(*pieces.chunk(2, -1))))
    return torch.stack(logits)


def stacked(models):
    return {
        name: torch.stack([dict(m.named_parameters())[name] for m in models])
        for name, _ in models[0].named_parameters()
    }


def random_batch(seeds, words):
    source, tokens = torch.randint(4, 21, (seeds, 5, words)), torch.randint(4, 18, (seeds, 6, words))
    tokens[:, 0] = BOS
    vectors = torch.randn(seeds, words, 5)
    vectors[:, 0] = 0
    return source, tokens, vectors


@pytest.mark.parametrize(("seeds", "words"), [(1, 7), (3, 2)])
@pytest.mark.parametrize(("kernels", "onednn"), [(True, True), (True, False), (False, False)])
@pytest.mark.parametrize(("architecture", "config"), VARIANTS)
def test_outputs_and_gradients_equal_torch_nn(architecture, config, kernels, onednn, seeds, words, monkeypatch):
    monkeypatch.setattr(operators, "ONEDNN_PRODUCTS", onednn and torch.backends.mkldnn.is_available())
    models = [tiny_model(architecture, seed, **config) for seed in range(seeds)]
    source, tokens, vectors = random_batch(seeds, words)
    network = models[0].layers_class.network_class(models[0].config, stacked(models), Dropout(), kernels)
    ours, _ = network.decode(tokens, network.encode(source, vectors))
    reference = reference_med if architecture == "med" else reference_lstm
    theirs = torch.stack([reference(*of_seed) for of_seed in zip(models, source, tokens, vectors, strict=True)])
    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=1e-4)
    parameters, upstream = [p for model in models for p in model.parameters()], torch.randn_like(ours)
    gradients = (torch.autograd.grad(logits, parameters, upstream) for logits in (ours, theirs))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


class Recorded(Dropout):
    """Hands out the given masks, all at once or one by one."""

    def __init__(self, masks):
        self.masks, self.each = masks, iter(masks.flatten(1, 2).unbind(1))

    def mask(self, shape, rate, like):
        return self.masks if len(shape) == 5 else next(self.each)


def test_the_fused_decoder_equals_the_plain_one_under_dropout():
    model = tiny_model("lstm", dropout=0.3)
    source, tokens, _ = random_batch(1, 4)
    masks, results = torch.nn.functional.dropout(torch.ones(1, 6, 2, 4, 8), 0.3), []
    for kernels in (True, False):
        weights = stacked([model])
        encoding = model.layers_class.network_class(model.config, weights).encode(source)
        logits, _ = model.layers_class.network_class(model.config, weights, Recorded(masks), kernels).decode(
            tokens, encoding
        )
        results.append((logits, torch.autograd.grad(logits.square().sum(), list(model.parameters()))))
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_dropout_keeps_the_mean_and_differs_between_seeds(dtype):
    mask = Dropout([np.random.default_rng(seed) for seed in (1, 2)]).mask(
        (2, 301, 333), 0.2, torch.zeros(1, dtype=dtype)
    )
    assert mask.unique().tolist() == [0, 1.25]
    assert mask.float().mean().item() == pytest.approx(1, abs=0.01)
    assert (mask[0] != mask[1]).float().mean().item() == pytest.approx(2 * 0.2 * 0.8, abs=0.01)


@torch.no_grad()
def test_the_transformer_equals_torchs_own_layers_and_ignores_the_order_of_tags():
    model = tiny_model("transformer", num_layers=2, heads=2, feed_forward_size=12)
    letters, tags, tokens = [4, 5, 6, EOS], [18, 20], torch.tensor([[BOS, 5, 7, 4]])

    def embedded(table, ids, positions):
        angles = torch.tensor(positions)[:, None] / 10_000 ** (torch.arange(4) / 4)
        return table(torch.as_tensor(ids)) * 8**0.5 + torch.cat([angles.sin(), angles.cos()], 1)

    source = embedded(model.embedding, tags + letters, [0, 0, 1, 2, 3, 4])
    memory = model.encoder(source + model.kind(torch.tensor([0, 0, 1, 1, 1, 1])) * 8**0.5)
    is_later = torch.nn.Transformer.generate_square_subsequent_mask(4)
    expected = model.output(model.decoder(embedded(model.target_embedding, tokens[0], [1, 2, 3, 4]), memory, is_later))
    for order in (tags, tags[::-1]):
        logits = model(torch.tensor([order + letters]), decoder_input_ids=tokens).logits[0]
        torch.testing.assert_close(logits, expected, atol=1e-4, rtol=0)
