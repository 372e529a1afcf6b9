"""Runs the networks of one seed or many as an inflector."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from transformers import MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING

from morpholens.core.models.answers import Candidate, Trace, best_first
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.queries import Query
from morpholens.core.models.vocabulary import Sequences
from morpholens.core.spelling import UNKNOWN, restore_letters, stand_ins
from morpholens.modeling.networks.network import Encoding, Network, as_computed, log_probability
from morpholens.modeling.networks.pretrained import InflectionModel
from morpholens.modeling.search import Search
from morpholens.modeling.vectors import LemmaVectors
from morpholens.modeling.workers import Result, in_shares

# Source positions that are decoded at once, over all seeds. On a CPU, more would fall out of its cache.
CPU_POSITIONS, GPU_POSITIONS = 16_000, 500_000
TRACED_POSITIONS = 4000  # Traced at once, over all seeds.
WORDS_PER_PROCESS = 3000  # Over all seeds. Fewer do not repay a fork.


class NeuralInflector(Inflector):
    """Inference is in float32 on any device. A letter unseen in training is read as a known one, then put back."""

    def __init__(self, network: Network, seeds: list[int], vectors: LemmaVectors | None = None) -> None:
        self.network, self.seeds, self.vectors = network, seeds, vectors
        self.description = network.config.description
        self.vocabulary = self.description.vocabulary
        self.epochs = [network.config.epoch] * len(seeds)
        self.device = next(iter(network.weights.values())).device

    @staticmethod
    def of_network(network: Network, seeds: list[int], vectors: LemmaVectors | None = None) -> "NeuralInflector":
        return (SteerableInflector if network.is_steerable else NeuralInflector)(network, seeds, vectors)

    @classmethod
    def of_model(cls, model: InflectionModel) -> "NeuralInflector":
        weights: Mapping[str, Tensor] = {name: as_computed(p)[None] for name, p in model.state_dict().items()}
        vectors = model.lemma_vectors if model.config.vectors else None
        return cls.of_network(model.network_class(model.config, weights), [model.config.seed or 0], vectors)

    @classmethod
    def ensemble(cls, members: Sequence["NeuralInflector"]) -> "NeuralInflector":
        """Of models that were trained together. It has the first one's memory of words."""
        first, seeds = members[0].network, [seed for member in members for seed in member.seeds]
        weights = {
            name: own[:1].expand(len(seeds), -1)
            if name == "words"
            else torch.cat([m.network.weights[name] for m in members])
            for name, own in first.weights.items()
        }
        return cls.of_network(type(first)(first.config, weights), seeds, members[0].vectors)

    def candidates(self, queries: Sequence[Query], n: int, beam: int) -> list[list[list[Candidate]]]:
        shares = self._on_all_cores(queries, lambda rows: self._candidates([queries[row] for row in rows], n, beam))
        return [[ranked for share in own for ranked in share] for own in zip(*shares, strict=True)]

    def scores(self, queries: Sequence[Query], forms: Sequence[str]) -> np.ndarray:
        def score(rows: list[int]) -> np.ndarray:
            return self._scores([queries[row] for row in rows], [forms[row] for row in rows])

        return np.concatenate(self._on_all_cores(queries, score), 1)

    def _on_all_cores(self, queries: Sequence[Query], work: Callable[[list[int]], Result]) -> list[Result]:
        workers = len(queries) * len(self.seeds) // WORDS_PER_PROCESS if self.device.type == "cpu" else 1
        if workers > 1:
            next(self.encodings(queries[:1]))  # Opens the memory of words once, and not in every process.
        return in_shares(len(queries), workers, work)

    def _candidates(
        self, queries: Sequence[Query], n: int, beam: int, shifts: Tensor | None = None
    ) -> list[list[list[Candidate]]]:
        found: list[list[list[Candidate]]] = [[[]] * len(queries) for _ in self.seeds]
        unseen = np.array([bool(self._stand_ins(query)) for query in queries], bool)
        for rows, repair in ((np.flatnonzero(~unseen), False), (np.flatnonzero(unseen), True)):
            part, shift = [queries[row] for row in rows.tolist()], None if shifts is None else shifts[rows]
            by_seed = self._repaired(part, beam, shift) if repair else self._search(part, n, beam, shift)
            for own, results in zip(found, by_seed if part else [], strict=False):
                for row, ranked in zip(rows.tolist(), results, strict=True):
                    own[row] = ranked[:n]
        return found

    def with_weights(self, **weights: Tensor) -> "NeuralInflector":
        """A copy in which all seeds have these weights."""
        shared = {name: own.to(self.device).expand(len(self.seeds), -1) for name, own in weights.items()}
        network = type(self.network)(self.network.config, {**self.network.weights, **shared})
        return type(self)(network, self.seeds, self.vectors)

    @torch.no_grad()
    def _scores(self, queries: Sequence[Query], forms: Sequence[str]) -> np.ndarray:
        result = np.empty((len(self.seeds), len(queries)))
        words = [form.translate(self._stand_ins(query)) for query, form in zip(queries, forms, strict=True)]
        targets = Sequences([self.vocabulary.word(word) for word in words])
        for rows, encoding in self.encodings(queries, at_least=targets.lengths):
            target = torch.from_numpy(targets.padded(rows).T).to(self.device).expand(len(self.seeds), -1, -1)
            scores = log_probability(self.network.teacher_forced(target, encoding), target)
            result[:, rows] = scores.cpu().numpy()
        writable = self.symbols | {UNKNOWN}
        result[:, [not writable.issuperset(word) for word in words]] = -np.inf
        return result

    def sources(self, queries: Sequence[Query]) -> Sequences:
        source = self.vocabulary.source
        return Sequences([source(query.lemma.translate(self._stand_ins(query)), query.tags) for query in queries])

    def encodings(
        self, queries: Sequence[Query], at_least: np.ndarray | int = 0, share: int = 1
    ) -> Iterator[tuple[np.ndarray, Encoding]]:
        """Encodings of batches of similar length, with their rows. `share` divides the batch size."""
        sources, unpack = self.sources(queries), self.description.packing.unpack
        lengths = np.maximum(sources.lengths, at_least)
        budget = (CPU_POSITIONS if self.device.type == "cpu" else GPU_POSITIONS) // share
        order = np.argsort(-lengths, kind="stable")
        while len(order):
            size = max(1, budget // min(len(self.seeds), 16) // lengths[order[0]])
            rows, order = np.split(order, [1 << int(size).bit_length() - 1])
            source, vectors = torch.from_numpy(sources.padded(rows)).to(self.device), None
            if self.vectors:
                vectors = torch.from_numpy(self.vectors([unpack(queries[row].lemma) for row in rows])).to(self.device)
            yield rows, self.network.encode_padded(source, vectors)

    @torch.no_grad()
    def _search(
        self, queries: Sequence[Query], n: int, beam: int, shifts: Tensor | None, unknown: str = ""
    ) -> list[list[list[Candidate]]]:
        found: list[list[list[Candidate]]] = [[[]] * len(queries) for _ in self.seeds]
        text = self.vocabulary.text
        for rows, encoding in self.encodings(queries, share=max(1, beam // (5 if n == 1 else 2))):
            if shifts is not None:
                moved = [
                    part + shift
                    for part, shift in zip(encoding.state, shifts[rows].to(self.device).unbind(1), strict=False)
                ]
                encoding = encoding._replace(state=(*moved, *encoding.state[len(moved) :]))
            for own, best in zip(found, Search(self.network, encoding).best(beam, n), strict=True):
                for row, hypotheses in zip(rows.tolist(), best, strict=True):
                    own[row] = [Candidate(text(ids, unknown), score) for ids, score in hypotheses]
        return found

    def _repaired(self, queries: Sequence[Query], beam: int, shifts: Tensor | None) -> Iterator[list[list[Candidate]]]:
        """Each seed's whole beam with the unseen letters put back. That can change a form, so it is rescored."""
        for seed, own in enumerate(self._search(queries, beam, beam, shifts, UNKNOWN)):
            rows = [
                [restore_letters(query.lemma, self._stand_ins(query), form) for form, _ in ranked]
                for query, ranked in zip(queries, own, strict=True)
            ]
            if shifts is not None and shifts.any():  # `scores` knows nothing of the shift, so the beam's order stands.
                yield [
                    [Candidate(form, score) for form, (_, score) in zip(*pair, strict=True)]
                    for pair in zip(rows, own, strict=True)
                ]
                continue
            repeated = [query for query, forms in zip(queries, rows, strict=True) for _ in forms]
            scores = iter(self.member(seed).scores(repeated, [form for forms in rows for form in forms])[0].tolist())
            yield [best_first(Candidate(form, next(scores)) for form in forms) for forms in rows]

    def member(self, index: int) -> "NeuralInflector":
        """One seed on its own."""
        weights = {name: weight[index : index + 1] for name, weight in self.network.weights.items()}
        member = type(self)(type(self.network)(self.network.config, weights), [self.seeds[index]], self.vectors)
        member.repairs, member.epochs = self.repairs, [self.epochs[index]]
        return member

    def untrained(self) -> "NeuralInflector":
        """The first seed as it was before training."""
        config = self.network.config
        model_class: Any = MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING[type(config)]
        model = model_class.from_seed(config, self.seeds[0])
        weights = {name: parameter.detach().to(self.device)[None] for name, parameter in model.named_parameters()}
        weights = dict(self.member(0).network.weights) | weights  # With any memory of words.
        return type(self)(type(self.network)(config, weights), self.seeds[:1], self.vectors)

    @torch.no_grad()
    def traces(self, rows: pd.DataFrame) -> Iterator[Trace]:
        """The encoder's activations, a batch of equally long words at a time."""
        sources, seeds = self.sources(self.queries(rows)), len(self.seeds)
        read = sources.below(self.vocabulary.first_tag) if self.network.copies else sources
        names = np.array(self.vocabulary.tokens, object)
        for length in np.unique(read.lengths):
            same = np.flatnonzero(read.lengths == length)
            for batch in np.array_split(same, min(len(same), len(same) * length * seeds // TRACED_POSITIONS + 1)):
                source = torch.from_numpy(sources.padded(batch).T).to(self.device)
                traced = self.network.trace(source.expand(seeds, -1, -1))
                values = {name: tensor.cpu().numpy() for name, tensor in traced.items()}
                yield Trace(batch, names[read.padded(batch)].tolist(), values)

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
