"""`transducer.edit_lattice.follow_edits` with the layer below it, for only those positions that the head may reach.

A visit is a pair of a step and a position. One whose chance is below a threshold is left out, and the kernel keeps
count of how much of the written symbols' probability all such visits could account for.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor
from torch.autograd import Function

from morpholens.core.models.vocabulary import EOS, PAD, SPECIAL_TOKENS
from morpholens.modeling.kernels.numbers import (
    ZERO,
    add_features,
    as_array,
    as_float32,
    inlined,
    kernel,
    softmax_in_place,
    spread_over_features,
)
from morpholens.modeling.transducer.edit_lattice import (
    COPY,
    COPY_BIAS,
    DELETE,
    DOUBLE,
    FIRST_INSERTION,
    IF_ENDED,
    LOWEST,
    MOST_LEFT_OUT,
    SMALLEST,
    SO_FAR,
    Lattice,
    as_log_probabilities,
)

PRUNED, UNPRUNED = 1e-7, 1e-30  # Thresholds. The second is where the plain equations run out of float32.
LEAST_SKIP = float(np.exp(LOWEST))
FIRST_SYMBOL = len(SPECIAL_TOKENS)
INSERTION_TO_TOKEN = FIRST_SYMBOL - FIRST_INSERTION
NEGLIGIBLE = 1e-18  # Smaller gradients would become denormal numbers.


class Inputs(NamedTuple):
    """Laid out as for `follow_edits`, but that `places` has its axis of features first."""

    places: ndarray
    symbols: ndarray
    tokens: ndarray
    queries: ndarray
    keys: ndarray
    place_weight: ndarray
    output_weight: ndarray
    output_bias: ndarray


class State(NamedTuple):
    """A `Lattice`. Where `reach` is zero, `edits` mean nothing."""

    reach: ndarray
    edits: ndarray
    left_out: ndarray


class Visits(NamedTuple):
    """What the gradient needs. A step's visits run from `bounds[seed, word, step]` to the next bound.

    `written` is the chance of the step's token. The head `entered` a position by writing it, and may `reach` it by
    deletions too. `origins` are a visit's seed, step, word and position.
    """

    bounds: ndarray
    written: ndarray
    origins: ndarray
    entered: ndarray
    reach: ndarray
    edits: ndarray
    hidden: ndarray


def follow_edits(
    places: Tensor,
    layer: tuple[Tensor, ...],
    symbols: Tensor,
    tokens: Tensor,
    start: Lattice | None,
    vocabulary_size: int,
    prunes: bool,
) -> tuple[Tensor, Lattice]:
    """`layer` has the last five of `Inputs`. Gradients need whole forms, and so no `start`.

    Whole forms are pruned, and done again without that if too much was left out. A single step cannot be done again.
    """
    total, *state = _FollowEdits.apply(places, symbols, tokens, start, vocabulary_size, prunes, *layer)
    return as_log_probabilities(total), Lattice(*state)


class _FollowEdits(Function):
    @staticmethod
    def forward(
        ctx: Any, places: Tensor, symbols: Tensor, tokens: Tensor, start: Any, size: int, prunes: bool, *layer: Tensor
    ) -> tuple[Tensor, ...]:
        inputs = Inputs(as_float32(places.movedim(-1, 0)), as_array(symbols), as_array(tokens), *map(as_float32, layer))
        seeds, steps, words = tokens.shape
        shapes = [symbols.shape, (*symbols.shape, inputs.output_bias.shape[1]), (seeds, words, 2)]
        end = State(*(np.zeros(shape, np.float32) for shape in shapes))
        begin = State(*(part[:0] for part in end)) if start is None else State(*map(as_float32, start))
        total = np.zeros((seeds, steps, words, size), np.float32)
        ctx.inputs = inputs
        ctx.visits = _new_visits(inputs, steps * symbols.numel() if any(ctx.needs_input_grad) else 0)
        is_whole = start is None and steps > 1
        _forward(inputs, begin, end, total, ctx.visits, PRUNED if prunes or is_whole else UNPRUNED, is_whole)
        outputs = tuple(map(torch.from_numpy, (total, *end)))
        ctx.mark_non_differentiable(*outputs[1:])
        ctx.set_materialize_grads(False)
        return outputs

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        inputs, visits = ctx.inputs, ctx.visits
        d_logits = torch.empty(visits.bounds[-1, -1, -1], visits.edits.shape[1])
        _backward(inputs, visits, as_float32(gradients[0]), d_logits.numpy())
        d_queries, d_keys, d_places = (np.zeros_like(part) for part in inputs[3:6])
        d_weights, d_biases = [], []
        for seed, weight in enumerate(torch.from_numpy(inputs.output_weight)):
            of_seed = slice(visits.bounds[seed, 0, 0], visits.bounds[seed, -1, -1])
            d_hidden = (d_logits[of_seed] @ weight).numpy()
            _spread(inputs, visits.origins[of_seed], visits.hidden[of_seed], d_hidden, d_queries, d_keys, d_places)
            d_weights.append(d_logits[of_seed].T @ torch.from_numpy(visits.hidden[of_seed]))
            d_biases.append(d_logits[of_seed].sum(0))
        spread = map(torch.from_numpy, (d_queries, d_keys, d_places))
        return *[None] * 6, *spread, torch.stack(d_weights), torch.stack(d_biases)


def _new_visits(inputs: Inputs, capacity: int) -> Visits:
    """Memory that is never written costs nothing."""
    seeds, steps, words = inputs.tokens.shape
    edits, size = inputs.output_weight.shape[1:]
    return Visits(
        bounds=np.zeros((seeds, words, steps + 1), np.int64),
        written=np.ones((seeds, words, steps + 1)),
        origins=np.empty((capacity, 4), np.int64),
        entered=np.empty(capacity),
        reach=np.empty(capacity),
        edits=np.empty((capacity, edits), np.float32),
        hidden=np.empty((capacity, size), np.float32),
    )


@kernel
def _forward(
    inputs: Inputs, begin: State, end: State, total: ndarray, visits: Visits, threshold: float, may_repeat: bool
) -> None:
    seeds, _, words = inputs.tokens.shape
    count = 0
    for seed in range(seeds):
        for word in range(words):
            visits.bounds[seed, word, 0] = count
            _follow_word(inputs, begin, end, total, visits, seed, word, threshold)
            if may_repeat and not end.left_out[seed, word, IF_ENDED] <= MOST_LEFT_OUT:
                _follow_word(inputs, begin, end, total, visits, seed, word, UNPRUNED)
            count = visits.bounds[seed, word, -1]


@inlined
def _follow_word(
    inputs: Inputs, begin: State, end: State, total: ndarray, visits: Visits, seed: int, word: int, threshold: float
) -> None:
    symbols, reach, edits = inputs.symbols[seed, word], end.reach[seed, word], end.edits[seed, word]
    keys = inputs.keys[seed, word // (inputs.tokens.shape[2] // inputs.keys.shape[1])]
    entered, sources, skips = np.zeros(len(symbols) + 1), np.zeros(len(symbols)), np.zeros(len(symbols))
    hidden, sums = np.empty(keys.shape[1], np.float32), np.zeros(total.shape[3])
    count = visits.bounds[seed, word, 0]
    left_out = begin.left_out[seed, word, SO_FAR] if len(begin.reach) else 0.0
    for step in range(total.shape[1]):
        token = inputs.tokens[seed, step, word]
        if step or len(begin.reach):
            before = end if step else begin
            written = _write(before.reach[seed, word], before.edits[seed, word], symbols, token, entered)
        else:
            written = entered[0] = 1.0
        visits.written[seed, word, step] = written
        left_out /= written if written else 1.0
        reach[:] = 0
        sums[:] = 0
        sums[PAD] = not written  # The form has ended.
        visited = 0
        for position in range(len(symbols) if written else 0):
            if symbols[position] == PAD:
                break
            chance = entered[position]
            for source in range(visited):
                chance += sources[source] * max(skips[source], LEAST_SKIP)
            deletion = 0.0
            if chance < threshold:
                left_out += chance
            else:
                _hidden(inputs, seed, step, word, position, keys[position], hidden)
                here = edits[position]
                _edits(inputs.output_weight[seed], inputs.output_bias[seed], hidden, symbols[position] == EOS, here)
                reach[position] = chance
                sums[symbols[position]] += chance * (here[COPY] + here[DOUBLE])
                _add_scaled(sums[FIRST_SYMBOL:], chance, here[FIRST_INSERTION:])
                if len(visits.reach):
                    _record(visits, count, (seed, step, word, position), entered[position], chance, here, hidden)
                    count += 1
                sources[visited], skips[visited] = entered[position], 1.0
                visited += 1
                deletion = here[DELETE] + SMALLEST
            for source in range(visited):
                skips[source] = skips[source] * deletion if skips[source] > LEAST_SKIP else 0.0
        for token in range(len(sums)):
            total[seed, step, word, token] = sums[token] if sums[token] > UNPRUNED else 0.0
        visits.bounds[seed, word, step + 1] = count
        if written:
            end.left_out[seed, word, SO_FAR] = min(left_out, 1.0)
            end.left_out[seed, word, IF_ENDED] = min(left_out / max(sums[EOS], UNPRUNED), 1.0)


@inlined
def _write(reach: ndarray, edits: ndarray, symbols: ndarray, token: int, entered: ndarray) -> float:
    """The chance of writing the token, and where that leaves the head."""
    entered[:] = 0
    if token in (PAD, EOS):
        return 0.0
    insertion = token - INSERTION_TO_TOKEN
    written = 0.0
    for position in range(len(symbols)):
        if reach[position]:
            staying = SMALLEST + (edits[position, insertion] if FIRST_INSERTION <= insertion < edits.shape[1] else 0)
            moving = 0.0
            if symbols[position] == token:
                staying += edits[position, DOUBLE]
                moving = edits[position, COPY]
            entered[position] += reach[position] * staying
            entered[position + 1] += reach[position] * moving
            written += reach[position] * (staying + moving)
    for position in range(len(symbols) if written else 0):
        entered[position] /= written
    return written


@inlined
def _hidden(inputs: Inputs, seed: int, step: int, word: int, position: int, key: ndarray, hidden: ndarray) -> None:
    query = inputs.queries[seed, step, word]
    for i in range(len(hidden)):
        hidden[i] = key[i] + query[i]
    add_features(hidden, inputs.places[:, seed, step, word, position], inputs.place_weight[seed])
    for i in range(len(hidden)):
        hidden[i] = max(hidden[i], ZERO)


@inlined
def _edits(weight: ndarray, bias: ndarray, hidden: ndarray, is_at_end: bool, edits: ndarray) -> None:
    """Four rows at a time keep the processor busier than one. The last four may overlap the four before."""
    for block in range(0, len(edits), 4):
        row = min(block, len(edits) - 4)
        first, second, third, fourth = bias[row], bias[row + 1], bias[row + 2], bias[row + 3]
        rows = weight[row : row + 4]
        for i in range(len(hidden)):
            first += rows[0, i] * hidden[i]
            second += rows[1, i] * hidden[i]
            third += rows[2, i] * hidden[i]
            fourth += rows[3, i] * hidden[i]
        edits[row], edits[row + 1], edits[row + 2], edits[row + 3] = first, second, third, fourth
    edits[COPY] += COPY_BIAS
    if is_at_end:
        edits[DOUBLE] = edits[DELETE] = -1e4
    softmax_in_place(edits)


@inlined
def _add_scaled(target: ndarray, scale: float, values: ndarray) -> None:
    for i in range(len(values)):
        target[i] += scale * values[i]


@inlined
def _record(
    visits: Visits, visit: int, origin: tuple[int, ...], entered: float, reach: float, edits: ndarray, hidden: ndarray
) -> None:
    visits.entered[visit], visits.reach[visit] = entered, reach
    for i in range(len(origin)):
        visits.origins[visit, i] = origin[i]
    for i in range(len(edits)):
        visits.edits[visit, i] = edits[i]
    for i in range(len(hidden)):
        visits.hidden[visit, i] = hidden[i]


@kernel
def _backward(inputs: Inputs, visits: Visits, d_total: ndarray, d_logits: ndarray) -> None:
    """`d_logits` first holds the gradients of the edits' chances."""
    seeds, steps, words = inputs.tokens.shape
    positions = inputs.symbols.shape[2]
    d_entered, d_reach = np.zeros(positions + 1), np.zeros(positions)
    for seed in range(seeds):
        for word in range(words):
            d_entered[:] = 0
            for step in range(steps - 1, -1, -1):
                first, last = visits.bounds[seed, word, step], visits.bounds[seed, word, step + 1]
                token = inputs.tokens[seed, step + 1, word] if step + 1 < steps else PAD
                for visit in range(first, last):
                    position = visits.origins[visit, 3]
                    symbol, d_edits = inputs.symbols[seed, word, position], d_logits[visit]
                    _through_writing(d_total[seed, step, word], d_entered[position:], symbol, token, d_edits)
                    d_reach[visit - first] = _dot(d_edits, visits.edits[visit]) + SMALLEST * d_entered[position]
                    for edit in range(len(d_edits)):
                        d_edits[edit] *= visits.reach[visit]
                _through_deletions(visits, first, last, visits.written[seed, word, step], d_reach, d_entered, d_logits)
                for visit in range(first, last):
                    _through_softmax(visits.edits[visit], d_logits[visit])


@inlined
def _through_writing(d_total: ndarray, d_entered: ndarray, symbol: int, token: int, d_edits: ndarray) -> None:
    """Were the head sure to be here. `d_entered` is the next step's, from this position on."""
    d_inserted, d_tokens = d_edits[FIRST_INSERTION:], d_total[FIRST_SYMBOL:]
    for i in range(len(d_inserted)):
        d_inserted[i] = d_tokens[i]
    d_edits[COPY] = d_total[symbol] + d_entered[1] * (symbol == token)
    d_edits[DOUBLE] = d_total[symbol] + d_entered[0] * (symbol == token)
    d_edits[DELETE] = 0
    if FIRST_INSERTION <= token - INSERTION_TO_TOKEN < len(d_edits):
        d_edits[token - INSERTION_TO_TOKEN] += d_entered[0]


@inlined
def _through_deletions(
    visits: Visits, first: int, last: int, written: float, d_reach: ndarray, d_entered: ndarray, d_edits: ndarray
) -> None:
    d_entered[:] = 0
    for source in range(first, last):
        position = visits.origins[source, 3]
        skip = 1.0
        for target in range(source, last):
            d_entered[position] += d_reach[target - first] * max(skip, LEAST_SKIP) / written
            if skip > LEAST_SKIP:
                d_log_skip = d_reach[target - first] * visits.entered[source] * skip
                for deleted in range(source, target):
                    d_edits[deleted, DELETE] += d_log_skip / (visits.edits[deleted, DELETE] + SMALLEST)
            goes_on = skip > LEAST_SKIP and target + 1 < last
            goes_on = goes_on and visits.origins[target + 1, 3] == visits.origins[target, 3] + 1
            skip = skip * (visits.edits[target, DELETE] + SMALLEST) if goes_on else 0.0


@inlined
def _through_softmax(chances: ndarray, gradient: ndarray) -> None:
    mean = _dot(gradient, chances)
    for i in range(len(chances)):
        d_logit = np.float64(chances[i]) * (gradient[i] - mean)
        gradient[i] = 0.0 if abs(d_logit) < NEGLIGIBLE else d_logit


@inlined
def _dot(first: ndarray, second: ndarray) -> float:
    total = 0.0
    for i in range(len(first)):
        total += np.float64(first[i]) * second[i]
    return total


@kernel
def _spread(
    inputs: Inputs,
    origins: ndarray,
    hidden: ndarray,
    d_hidden: ndarray,
    d_queries: ndarray,
    d_keys: ndarray,
    d_place_weight: ndarray,
) -> None:
    """Each visit's gradient, to the three things that its hidden layer adds up."""
    for visit in range(len(origins)):
        seed, step, word, position = origins[visit]
        gradient, d_query, d_key = d_hidden[visit], d_queries[seed, step, word], d_keys[seed, word, position]
        for i in range(len(gradient)):
            gradient[i] = gradient[i] if hidden[visit, i] > 0 else ZERO
            d_query[i] += gradient[i]
            d_key[i] += gradient[i]
        spread_over_features(d_place_weight[seed], inputs.places[:, seed, step, word, position], gradient)
