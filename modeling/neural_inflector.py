"""Runs the networks of one seed or many as an inflector."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import copy
from itertools import batched
from typing import Any, Self, cast

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from morpholens.core.models.answers import Candidate, Trace, best_first
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.queries import Query
from morpholens.core.models.sites import LEMMA, TAGS, BySite, of_rows
from morpholens.core.models.stored_rows import as_table
from morpholens.core.models.vocabulary import BOS, Sequences
from morpholens.core.spelling import UNKNOWN, restore_letters, stand_ins
from morpholens.modeling.architectures import ARCHITECTURES
from morpholens.modeling.devices import usable_bytes
from morpholens.modeling.networks.network import Encoding, Network, take_encoding
from morpholens.modeling.networks.tap import Tap, gathered
from morpholens.modeling.search import Found, Search
from morpholens.modeling.training.architecture import Architecture
from morpholens.modeling.vectors import LemmaVectors
from morpholens.modeling.workers import in_shares

# Source positions that are decoded at once, over all seeds. On a CPU, more would fall out of its cache.
CPU_POSITIONS, GPU_POSITIONS = 16_000, 500_000
SIMILAR_LENGTH, FEWEST_WORDS = 0.85, 64  # Shorter words would be mostly padding, and fewer mostly overhead.
BYTES_PER_UNIT, BYTES_PER_TOKEN = 100, 16  # What a position takes at most, by hidden size and by vocabulary.
TRACED_POSITIONS = 4000  # Traced at once, over all seeds.
WORDS_PER_SHARE = 3000  # Over all seeds. Fewer do not repay a core of their own.
WORDS_PER_NEW_WORKER = 20_000  # And fewer than these do not repay a new worker's imports.

Beams = list[list[Candidate]]  # One seed's, for each query.


class NeuralInflector(Inflector):
    """Inference is in float32 on any device. A letter unseen in training is read as a known one, then put back."""

    def __init__(self, network: Network, seeds: list[int], vectors: LemmaVectors | None = None) -> None:
        self.network = network
        self.seeds = seeds
        self.vectors = vectors
        self.description = network.config.description
        self.vocabulary = self.description.vocabulary
        self.epochs = [network.config.epoch] * len(seeds)
        self.device = network.device

    def __getstate__(self) -> dict[str, Any]:
        """A copy may get other weights, so it makes its own speller."""
        return {name: value for name, value in vars(self).items() if name != "_speller"}

    @staticmethod
    def of_network(network: Network, seeds: list[int], vectors: LemmaVectors | None = None) -> NeuralInflector:
        return (SteerableInflector if network.is_steerable else NeuralInflector)(network, seeds, vectors)

    @staticmethod
    def ensemble(members: Sequence[NeuralInflector]) -> NeuralInflector:
        """Of models that were trained together. It has the first one's stored rows."""
        first = members[0]
        seeds = [seed for member in members for seed in member.seeds]
        weights = {}
        for name, weight in first.network.weights.items():
            if name in first.network.stored:
                weights[name] = weight[:1].expand(len(seeds), *weight.shape[1:])
            else:
                weights[name] = torch.cat([member.network.weights[name] for member in members])
        ensemble = first._copy_with(weights)
        ensemble.seeds = seeds
        ensemble.epochs = [epoch for member in members for epoch in member.epochs]
        ensemble.source = None
        return ensemble

    @property
    def architecture(self) -> Architecture:
        return ARCHITECTURES[self.description.architecture]

    def with_weights(self, weights: Mapping[str, Tensor]) -> Self:
        """A copy in which all seeds have these weights."""
        shared = {name: w.to(self.device).expand(len(self.seeds), *w.shape) for name, w in weights.items()}
        return self._copy_with(shared)

    def member(self, index: int) -> Self:
        """One seed on its own."""
        member = self._copy_with({name: weight[index : index + 1] for name, weight in self.network.weights.items()})
        member.seeds = [self.seeds[index]]
        member.epochs = [self.epochs[index]]
        return member

    def untrained(self) -> Self:
        """The first seed as it was before training, but with any stored rows."""
        model = self.architecture.layers_class.from_seed(self.network.config, self.seeds[0])
        return self.member(0).with_weights({name: weight.detach() for name, weight in model.named_parameters()})

    def at_epoch(self, epoch: int) -> NeuralInflector:
        run = cast(NeuralInflector, super().at_epoch(epoch))
        return run if run.seeds == self.seeds else run.member(run.seeds.index(self.seeds[0]))

    def history(self) -> pd.DataFrame:
        history = super().history()
        is_member = self.source is not None and len(self.seeds) < len(self.source.folders)
        return history[history["seed"].isin(self.seeds)] if is_member else history

    def stored_rows(self) -> pd.DataFrame | None:
        rows = self.network.stored_rows()
        return None if rows is None else as_table(rows, self.description)

    def stored_lemmas(self) -> Collection[str] | None:
        lemmas = self.network.stored_lemmas()
        return None if lemmas is None else set(map(self.description.packing.unpack, lemmas))

    def candidates(self, queries: Sequence[Query], n: int, beam: int) -> list[Beams]:
        shares = self._on_all_cores(queries, lambda rows: self._candidates([queries[row] for row in rows], n, beam))
        return [[ranked for share in of_seed for ranked in share] for of_seed in zip(*shares, strict=True)]

    def scores(self, queries: Sequence[Query], forms: Sequence[str]) -> np.ndarray:
        def score(rows: list[int]) -> np.ndarray:
            return self._scores([queries[row] for row in rows], [forms[row] for row in rows])

        return np.concatenate(self._on_all_cores(queries, score), 1)

    @torch.no_grad()
    def traces(self, rows: pd.DataFrame) -> Iterator[Trace]:
        """The encoder's activations, a batch of equally long words at a time."""
        seeds = len(self.seeds)
        sources = self.sources(self.queries(rows))
        read = sources if self.network.reads_tags else sources.below(self.vocabulary.first_tag)
        names = np.array(self.vocabulary.tokens, object)
        for length in np.unique(read.lengths):
            same = np.flatnonzero(read.lengths == length)
            batches = min(len(same), len(same) * length * seeds // TRACED_POSITIONS + 1)
            for batch in np.array_split(same, batches):
                source = torch.from_numpy(sources.padded(batch).T).to(self.device)
                traced = self.network.trace(source.expand(seeds, -1, -1))
                values = {name: tensor.cpu().numpy() for name, tensor in traced.items()}
                yield Trace(batch, names[read.padded(batch)].tolist(), values)

    @torch.no_grad()
    def read_sites(self, rows: pd.DataFrame) -> BySite:
        def taps() -> Iterator[tuple[list[int], Tap]]:
            for batch, tap, search in self._tapped_searches(self.queries(rows), {}):
                search.step(torch.full_like(search.rows, BOS), search.encoding, 0)
                yield batch, tap

        return gathered(taps(), len(rows))

    @torch.no_grad()
    def inflect_with(self, rows: pd.DataFrame, replacements: BySite) -> list[str]:
        queries, forms = self.queries(rows), [""] * len(rows)
        for batch, _, search in self._tapped_searches(queries, replacements):
            for word, ((ids, score),) in search.greedy(only_certain=False).items():
                query = queries[batch[word]]
                found = [Candidate(self.vocabulary.text(ids, UNKNOWN if self._stand_ins(query) else ""), score)]
                restored = self._with_letters_restored(query, found) if self._stand_ins(query) else found
                forms[batch[word]] = self._written(query, restored[0].form)
        return forms

    def _tapped_searches(
        self, queries: Sequence[Query], replacements: BySite
    ) -> Iterator[tuple[list[int], Tap, Search]]:
        """Of the first seed, for batches whose tags and last letters stand at the same steps."""
        first, alike = self.member(0), defaultdict(list)
        for row, query in enumerate(queries):
            alike[len(query.tags) * self.network.reads_tags, len(query.lemma)].append(row)
        for (tags, letters), rows in alike.items():
            steps = {TAGS: range(tags), LEMMA: range(tags + letters - 1, tags + letters)}
            for batch in map(list, batched(rows, TRACED_POSITIONS // (tags + letters + 1) + 1, strict=False)):
                words, tap = [queries[row] for row in batch], Tap(steps, of_rows(replacements, batch))
                source = torch.from_numpy(self.sources(words).padded(np.arange(len(words)))).to(self.device)
                network = first.network.tapped(tap)
                yield batch, tap, Search(network, network.encode_padded(source, self._vectors_of(words)))

    def _vectors_of(self, queries: Sequence[Query]) -> Tensor | None:
        return torch.from_numpy(self.vectors(self._lemmas(queries))).to(self.device) if self.vectors else None

    def sources(self, queries: Sequence[Query]) -> Sequences:
        source = self.vocabulary.source
        return Sequences.of(source(query.lemma.translate(self._stand_ins(query)), query.tags) for query in queries)

    def encodings(
        self, queries: Sequence[Query], at_least: np.ndarray | int = 0, share: int = 1
    ) -> Iterator[tuple[np.ndarray, Encoding]]:
        """Encodings of batches of similar length, with their rows. `share` divides the batch size."""
        self.network.expect(len(queries))
        sources = self.sources(queries)
        lengths = np.maximum(sources.lengths, at_least)
        for rows in _batches(lengths, self._positions_at_once() // share):
            numbers: dict[Query, int] = {}  # A word that comes with several forms is encoded once.
            repeats = torch.tensor([numbers.setdefault(queries[row], len(numbers)) for row in rows.tolist()])
            distinct = rows[np.unique(repeats, return_index=True)[1]]
            source = torch.from_numpy(sources.padded(distinct)).to(self.device)
            encoding = self.network.encode_padded(source, self._vectors_of(list(numbers)))
            if len(distinct) < len(rows):
                encoding = take_encoding(encoding, repeats.to(self.device).expand(len(self.seeds), -1))
            yield rows, encoding

    def _positions_at_once(self) -> int:
        """For each seed."""
        seeds = len(self.seeds)
        fastest = (CPU_POSITIONS if self.device.type == "cpu" else GPU_POSITIONS) // min(seeds, 16)
        config = self.network.config
        bytes_each = BYTES_PER_UNIT * config.hidden_size + BYTES_PER_TOKEN * config.vocab_size
        return min(fastest, usable_bytes(self.device) // (seeds * bytes_each))

    def _lemmas(self, queries: Sequence[Query]) -> list[str]:
        return [self.description.packing.unpack(query.lemma) for query in queries]

    def _copy_with(self, weights: Mapping[str, Tensor]) -> Self:
        changed = copy(self)
        changed.network = type(self.network)(self.network.config, {**self.network.weights, **weights})
        return changed

    def _on_all_cores[Result](self, queries: Sequence[Query], work: Callable[[list[int]], Result]) -> list[Result]:
        words = len(queries) * len(self.seeds)
        shares = words // WORDS_PER_SHARE if self.device.type == "cpu" else 1
        if shares > 1 and self.vectors:
            self.vectors.look_up(self._lemmas(queries))  # So that no worker has to open their table.
        return in_shares(len(queries), shares, work, new_workers=words // WORDS_PER_NEW_WORKER)

    def _candidates(self, queries: Sequence[Query], n: int, beam: int, shifts: Tensor | None = None) -> list[Beams]:
        found: list[Beams] = [[[]] * len(queries) for _ in self.seeds]
        needs_repair = np.array([bool(self._stand_ins(query)) for query in queries], bool)
        for repair in np.unique(needs_repair):
            rows = np.flatnonzero(needs_repair == repair).tolist()
            part = [queries[row] for row in rows]
            shift = None if shifts is None else shifts[rows]
            by_seed = self._repaired(part, beam, shift) if repair else self._search(part, n, beam, shift)
            for all_beams, beams in zip(found, by_seed, strict=True):
                for row, ranked in zip(rows, beams, strict=True):
                    all_beams[row] = ranked[:n]
        return found

    @torch.no_grad()
    def _scores(self, queries: Sequence[Query], forms: Sequence[str]) -> np.ndarray:
        result = np.empty((len(self.seeds), len(queries)))
        words = [form.translate(self._stand_ins(query)) for query, form in zip(queries, forms, strict=True)]
        targets = Sequences.of(map(self.vocabulary.word, words))
        for rows, encoding in self.encodings(queries, at_least=targets.lengths):
            target = torch.from_numpy(targets.padded(rows).T).to(self.device).expand(len(self.seeds), -1, -1)
            result[:, rows] = self.network.score(target, encoding).cpu().numpy()
        writable = self.symbols | {UNKNOWN}
        result[:, [not writable.issuperset(word) for word in words]] = -np.inf
        return result

    @torch.no_grad()
    def _search(
        self, queries: Sequence[Query], n: int, beam: int, shifts: Tensor | None, unknown: str = ""
    ) -> list[Beams]:
        """Greedy search settles most words. The others are gathered from all batches, and get a beam."""
        found: list[Beams] = [[[]] * len(queries) for _ in self.seeds]
        is_open = torch.ones(len(self.seeds), len(queries), dtype=torch.bool)

        def searches(network: Network, share: int) -> Iterator[tuple[np.ndarray, Search]]:
            open_rows = np.flatnonzero(is_open.any(0))
            for batch, encoding in self.encodings([queries[row] for row in open_rows.tolist()], share=share):
                rows = open_rows[batch]
                yield rows, Search(network, encoding if shifts is None else _shifted(encoding, shifts[rows]))

        def record(rows: np.ndarray, hypotheses: Found) -> None:
            seeds, words = np.divmod(np.array(list(hypotheses), int), len(rows))
            is_open[seeds, rows[words]] = False
            for seed, row, best in zip(seeds.tolist(), rows[words].tolist(), hypotheses.values(), strict=True):
                found[seed][row] = [Candidate(self.vocabulary.text(ids, unknown), score) for ids, score in best]

        if n == 1:
            for rows, search in searches(self.network.pruning(), share=1):
                record(rows, search.greedy(only_certain=beam > 1))
        for rows, search in searches(self.network, share=max(1, beam // 2)):
            record(rows, search.beam(is_open[:, rows].to(self.device), beam, n))
        return found

    def _repaired(self, queries: Sequence[Query], beam: int, shifts: Tensor | None) -> Iterator[Beams]:
        """Each seed's whole beam with the unseen letters put back. That can change a form, so it is rescored."""
        is_steered = shifts is not None and shifts.any()  # `scores` knows nothing of a shift, so the order stands.
        for seed, beams in enumerate(self._search(queries, beam, beam, shifts, UNKNOWN)):
            restored = list(map(self._with_letters_restored, queries, beams, strict=True))
            yield restored if is_steered else self.member(seed)._rescored(queries, restored)

    def _with_letters_restored(self, query: Query, ranked: list[Candidate]) -> list[Candidate]:
        replaced = self._stand_ins(query)
        return [Candidate(restore_letters(query.lemma, replaced, form), score) for form, score in ranked]

    def _rescored(self, queries: Sequence[Query], beams: Beams) -> Beams:
        repeated = [query for query, ranked in zip(queries, beams, strict=True) for _ in ranked]
        scores = iter(self.scores(repeated, [form for ranked in beams for form, _ in ranked])[0].tolist())
        return [best_first(Candidate(form, next(scores)) for form, _ in ranked) for ranked in beams]

    def _stand_ins(self, query: Query) -> dict[int, str]:
        if self.symbols.issuperset(query.lemma) or not self.repairs:
            return {}
        vowels = self.description.language.vowels
        return stand_ins(query.lemma, self.vocabulary.letters, vowels, self.network.copies)


class SteerableInflector(NeuralInflector):
    def steer(self, rows: pd.DataFrame, shifts: np.ndarray) -> list[str]:
        """`shifts` has every layer's h, then every c; the decoder's state goes layer by layer."""
        by_layer = torch.from_numpy(shifts).view(len(rows), 2, -1, self.network.config.hidden_size).transpose(1, 2)
        queries = self.queries(rows)
        return self._best_forms(queries, self._candidates(queries, 1, self.beam, by_layer.flatten(1, 2))[0])


def _batches(lengths: np.ndarray, positions: int) -> Iterator[np.ndarray]:
    """Rows of similar length, the longest first. Sizes are powers of two: oneDNN compiles a kernel for each shape."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        longest = int(lengths[order[0]])
        most = max(1, positions // longest)
        similar = int((lengths[order[:most]] >= SIMILAR_LENGTH * longest).sum())
        size = min(most, max(2 * similar - 1, FEWEST_WORDS))
        rows, order = np.split(order, [1 << size.bit_length() - 1])
        yield rows


def _shifted(encoding: Encoding, shifts: Tensor) -> Encoding:
    """With `shifts` [word, part, size] added to the first parts of its state."""
    moved = [part + shift for part, shift in zip(encoding.state, shifts.to(encoding.state[0]).unbind(1), strict=False)]
    return encoding._replace(state=(*moved, *encoding.state[len(moved) :]))
