"""One seed's activations, laid out as transformers' `output_hidden_states` has them."""

import torch
from torch import Tensor

from morpholens.core.models.vocabulary import PAD
from morpholens.modeling.networks.network import Encoding, Network


def encoder_hidden_states(network: Network, input_ids: Tensor) -> tuple[Tensor, ...]:
    """Each layer's h [word, position, size]. It is zero at padding, and at tags that the encoder does not read."""
    network = _without_dropout(network)
    is_read = network.is_read(input_ids)
    shapes = torch.stack([(input_ids != PAD).sum(1), is_read.sum(1)], 1)
    states = None
    for shape in shapes.unique(dim=0):
        words = (shapes == shape).all(1, keepdim=True)
        source = input_ids[words & (input_ids != PAD)].view(int(words.sum()), -1)
        h = network.trace(source.T[None])["h"][0]  # [layer, step, word, size]
        if states is None:
            states = h.new_zeros(len(h), *input_ids.shape, h.shape[-1])
        states[:, words & is_read] = h.transpose(1, 2).flatten(1, 2)
    assert states is not None
    return states.unbind()


def decoder_hidden_states(network: Network, tokens: Tensor, encoding: Encoding) -> tuple[Tensor, ...]:
    """Each layer's h [word, step, size], after each of `tokens` [seed, step, word]."""
    network = _without_dropout(network)
    steps = []
    for token in tokens.split(1, 1):
        _, state = network.decode(token, encoding)
        encoding = encoding._replace(state=state)
        steps.append(torch.cat(network.decoder_outputs(state)))
    return torch.stack(steps, 2).unbind()


def _without_dropout(network: Network) -> Network:
    return type(network)(network.config, network.weights, kernels=False)
