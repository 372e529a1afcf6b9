"""A fine-tuned model as an inflector."""

from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np
import pandas as pd

from morpholens.core.models.answers import Candidate
from morpholens.core.models.description import Description
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.prompt import Prompt
from morpholens.core.models.queries import Query
from morpholens.core.models.sites import LEMMA, TAGS, BySite
from morpholens.modeling.pretrained import decoding
from morpholens.modeling.pretrained.network import PretrainedNetwork

SPARE_TOKENS = 64


def prompt_of(description: Description, query: Query) -> Prompt:
    """As in `PST V: walk =`. The form is all that the model then writes."""
    tags, lemma = " ".join(query.tags), description.packing.unpack(query.lemma)
    text = f"{tags}: {lemma} ="
    spans = {LEMMA: range(len(text) - 3, len(text) - 2)} | ({TAGS: range(len(tags))} if tags else {})
    return Prompt(text, " ", inner=None, most_tokens=2 * len(lemma.encode()) + SPARE_TOKENS, spans=spans)


class FineTunedInflector(Inflector):
    """A seed's best form is its greedy one. The beam serves only to find several."""

    is_pretrained = True

    def __init__(self, networks: list[PretrainedNetwork], description: Description, seeds: list[int]) -> None:
        self.networks, self.description, self.seeds = networks, description, seeds

    def candidates(self, queries: Sequence[Query], n: int, beam: int) -> list[list[list[Candidate]]]:
        pack = self.description.packing.pack
        by_seed = [self._candidates(network, self._prompts(queries), n, beam) for network in self.networks]
        return [[[Candidate(pack(form), score) for form, score in ranked] for ranked in beams] for beams in by_seed]

    def scores(self, queries: Sequence[Query], forms: Sequence[str]) -> np.ndarray:
        words = list(map(self.description.packing.unpack, forms))
        return np.stack([decoding.scores(network, self._prompts(queries), words) for network in self.networks])

    def member(self, index: int) -> Self:
        member = copy(self)
        member.networks, member.seeds = [self.networks[index]], [self.seeds[index]]
        return member

    def untrained(self) -> Self:
        """Not even pretrained."""
        member = self.member(0)
        member.networks = [self.networks[0].untrained()]
        return member

    def read_sites(self, rows: pd.DataFrame) -> BySite:
        return decoding.read_sites(self.networks[0], self._prompts(self.queries(rows)))

    def inflect_with(self, rows: pd.DataFrame, replacements: BySite) -> list[str]:
        queries = self.queries(rows)
        replies = decoding.replies(self.networks[0], self._prompts(queries), replacements)
        return [self._speller.write(query, reply.form) for query, reply in zip(queries, replies, strict=True)]

    def _prompts(self, queries: Sequence[Query]) -> list[Prompt]:
        for lemma in {query.written for query in queries}:
            self.networks[0].check_text(lemma)
        return [prompt_of(self.description, query) for query in queries]

    @staticmethod
    def _candidates(network: PretrainedNetwork, prompts: list[Prompt], n: int, beam: int) -> list[list[Candidate]]:
        if n > 1:
            return decoding.n_best(network, prompts, n, beam)
        forms = [reply.form for reply in decoding.replies(network, prompts)]
        return [
            [Candidate(*pair)] for pair in zip(forms, decoding.scores(network, prompts, forms).tolist(), strict=True)
        ]
