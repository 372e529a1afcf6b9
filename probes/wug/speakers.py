"""How a system's answers to nonce words correlate with speakers'."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from morpholens.core.classes import OTHER, ClassScheme
from morpholens.core.rows import QUESTION, by_seed
from morpholens.core.uncertainty import correlation_interval
from morpholens.probes.classes import predict_classes
from morpholens.probes.wug.ratings import as_read_by, ceiling_of
from morpholens.probes.wug.words import NonceWords
from morpholens.systems.protocol import Scores, System

CANDIDATES, SPLITS_IN_HALF = 10, 100
TOP_ANSWER, PROBABILITIES = "top answer", "probabilities"
Record = dict[str, Any]


def human_likeness(systems: Mapping[str, System], words: NonceWords, scheme: ClassScheme) -> pd.DataFrame:
    """Correlations with speakers, best first within each study and measure. Intervals allow for words and seeds.

    Productions are compared by Pearson's r over words and classes, and ratings with scores by Spearman's.
    `r_within` first removes each cell's mean for each class, leaving only what depends on the word.
    A system without scores is compared by its top answers alone.
    """
    records: list[Record] = []
    if words.productions is not None:
        for study, counts in words.productions.groupby("study"):
            records += [
                {"study": study} | record for record in _with_productions(systems, counts, scheme, words.has_counts)
            ]
    if words.ratings is not None:
        scoring = {name: system for name, system in systems.items() if isinstance(system, Scores)}
        records += [_with_ratings(name, system, words.ratings) for name, system in scoring.items()]
    table = pd.DataFrame(records, columns=["study", "measure", "system", "r", "r_range", "r_within"])
    return table.sort_values(["study", "measure", "r"], ascending=[True, True, False], ignore_index=True)


def class_probabilities(system: Scores, items: pd.DataFrame, scheme: ClassScheme) -> np.ndarray:
    """[seed, item, class]: the probabilities of the ten best forms, summed by class and scaled to one."""
    summed = np.zeros((len(system.seeds), len(items), len(scheme.classes)))
    for seed, beams in enumerate(system.n_best_by_seed(items, CANDIDATES)):
        for item, (lemma, cell, ranked) in enumerate(zip(items["lemma"], items["features"], beams, strict=True)):
            forms, scores = zip(*ranked, strict=True)
            classes = scheme.classify([lemma] * len(forms), forms, [cell] * len(forms))
            np.add.at(
                summed[seed, item], list(map(scheme.classes.index, classes)), np.exp(np.subtract(scores, scores[0]))
            )
    return summed / summed.sum(-1, keepdims=True)


def _with_productions(
    systems: Mapping[str, System], counts: pd.DataFrame, scheme: ClassScheme, has_counts: bool
) -> Iterator[Record]:
    wide = counts.pivot(index=QUESTION, columns="class", values="speakers").reindex(columns=scheme.classes).fillna(0)
    wide = wide[wide.sum(axis=1) > 0]
    items, speakers = wide.index.to_frame(index=False), wide.to_numpy(float)
    named = [i for i, name in enumerate(scheme.classes) if name != OTHER]
    shares = (speakers / speakers.sum(1, keepdims=True))[:, named]
    for name, system in systems.items():
        answered = predict_classes(system, items, scheme)
        measures = {TOP_ANSWER: 1.0 * (by_seed(answered, answered["class"]).T[..., None] == np.array(scheme.classes))}
        if isinstance(system, Scores):
            measures[PROBABILITIES] = class_probabilities(system, items, scheme)
        for measure, values in measures.items():
            yield {"measure": measure, "system": name} | _correlate(values[..., named], shares, items)
    if has_counts:
        ceiling = _noise_ceiling(speakers.astype(int), named, items)
        yield from (
            {"measure": name, "system": "speakers' noise ceiling"} | ceiling for name in (TOP_ANSWER, PROBABILITIES)
        )


def _with_ratings(name: str, system: Scores, ratings: pd.DataFrame) -> Record:
    ranks = stats.rankdata(system.score_by_seed(as_read_by(system, ratings), "form"), axis=1)
    found = _correlate(ranks[..., None], stats.rankdata(ratings["rating"])[:, None], ratings)
    return {"study": "1", "measure": "ratings", "system": name, "r": found["r"], "r_range": found["r_range"]}


def _correlate(model: np.ndarray, human: np.ndarray, items: pd.DataFrame) -> Record:
    """`model` is [seed, item, class]. Seeds are pooled into shares, as speakers are."""

    def correlation(rows: np.ndarray, seeds: np.ndarray) -> float:
        return _pearson(model[seeds].mean(0)[rows], human[rows])

    pooled = model.mean(0)
    return {
        "r": _pearson(pooled, human),
        "r_range": correlation_interval(items["lemma"], len(model), correlation),
        "r_within": _pearson(_within_cells(pooled, items), _within_cells(human, items)),
    }


def _pearson(model: np.ndarray, human: np.ndarray) -> float:
    """Not a number where either side is constant, but for rounding."""
    return float(np.corrcoef(model.ravel(), human.ravel())[0, 1]) if model.std() * human.std() > 1e-12 else np.nan


def _within_cells(values: np.ndarray, items: pd.DataFrame) -> np.ndarray:
    return values - pd.DataFrame(values).groupby(items["features"].to_numpy()).transform("mean").to_numpy()


def _noise_ceiling(counts: np.ndarray, named: list[int], items: pd.DataFrame) -> dict[str, float]:
    """What the true shares would score: the root of the split-half reliability, after Spearman and Brown."""
    rng, correlations = np.random.default_rng(0), []
    for _ in range(SPLITS_IN_HALF):
        drawn = np.array([rng.multivariate_hypergeometric(row, row.sum() // 2) for row in counts])
        first, second = (
            (half / np.maximum(1, half.sum(1, keepdims=True)))[:, named] for half in (drawn, counts - drawn)
        )
        within = _pearson(_within_cells(first, items), _within_cells(second, items))
        correlations.append((_pearson(first, second), within))
    overall, within = ceiling_of(np.mean(correlations, 0)).tolist()
    return {"r": overall, "r_within": within}
