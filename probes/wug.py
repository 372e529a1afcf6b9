"""The wug test (Dankers et al. 2021, Figures 4a, 11 and 12), and how it compares with speakers."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import stats

from morpholens.core.classes import OTHER, ClassScheme
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.queries import make_queries
from morpholens.core.uncertainty import percentiles, share_interval
from morpholens.probes.behaviour import class_shares, predict_classes
from morpholens.probes.nonce_words import NonceWords

CANDIDATES = 10
RESAMPLES = 500
CONDITION = ["compound", "features", "group"]
ITEM = ["lemma", "features"]


def wug_shares(predictions: pd.DataFrame, scheme: ClassScheme) -> pd.DataFrame:
    """Each class's share in each condition, with an interval that resamples seeds and words."""
    records, found = [], set(predictions["class"])
    for condition, own in predictions.groupby(CONDITION, sort=False):
        seeds = own["seed"].nunique()
        classes = own["class"].to_numpy().reshape(seeds, -1).T
        for name in filter(found.__contains__, scheme.classes):
            interval = share_interval(own["lemma"].iloc[: len(classes)], classes == name)
            records.append((*condition, name, (classes == name).mean(), list(interval)))
    return pd.DataFrame(records, columns=[*CONDITION, "class", "share", "interval"])


def group_effect(predictions: pd.DataFrame, scheme: ClassScheme) -> pd.DataFrame:
    """The second group's share minus the first's, as of non-rhymes and rhymes, with a paired t-test over seeds."""
    plain = predictions[predictions["compound"] == ""]
    groups, records = list(plain["group"].unique()), []
    if len(groups) == 2:
        shares = class_shares(plain, ["seed", "features", "group"], scheme).pivot(
            index=["features", "class", "seed"], columns="group", values="share"
        )
        for key, own in (shares[groups[1]] - shares[groups[0]]).dropna().groupby(["features", "class"]):
            test = stats.ttest_1samp(own, 0) if own.round(9).nunique() > 1 else None
            interval = list(map(float, test.confidence_interval())) if test else None
            records.append(
                (
                    *key,
                    f"{groups[1]} minus {groups[0]}",
                    own.mean(),
                    interval,
                    test.pvalue if test else np.nan,
                )
            )
    return pd.DataFrame(records, columns=["features", "class", "contrast", "difference", "interval", "p_value"])


def class_probabilities(inflector: Inflector, items: pd.DataFrame, scheme: ClassScheme) -> np.ndarray:
    """[seed, item, class]: the probabilities of the ten best forms, summed by class and scaled to one."""
    queries = make_queries(
        inflector.description, items["lemma"].tolist(), items["features"].tolist(), ignore_unseen_tags=True
    )
    result = np.zeros((len(inflector.seeds), len(items), len(scheme.classes)))
    unpack = inflector.description.packing.unpack
    for seed, own in enumerate(inflector.candidates(queries, CANDIDATES, CANDIDATES)):
        for item, (query, cell, ranked) in enumerate(zip(queries, items["features"], own, strict=True)):
            forms, scores = zip(*ranked, strict=True)
            classes = scheme.classify([unpack(query.lemma)] * len(forms), map(unpack, forms), [cell] * len(forms))
            np.add.at(
                result[seed, item],
                list(map(scheme.classes.index, classes)),
                np.exp(np.array(scores) - scores[0]),
            )
    return result / result.sum(-1, keepdims=True)


def human_likeness(inflectors: Mapping[str, Inflector], words: NonceWords, scheme: ClassScheme) -> pd.DataFrame:
    """Correlations with speakers, best first within each study and measure. Intervals resample words and seeds.

    Productions are compared by Pearson's r over words and classes, and ratings with scores by Spearman's.
    `r_within` first removes each cell's mean for each class, leaving only what depends on the word.
    """
    records = []
    for study, counts in [] if words.productions is None else words.productions.groupby("study"):
        speakers = (
            counts.pivot(index=ITEM, columns="class", values="speakers").reindex(columns=scheme.classes).fillna(0)
        )
        speakers = speakers[speakers.sum(axis=1) > 0]
        items, human = speakers.index.to_frame(index=False), speakers.to_numpy(int)
        named = [i for i, name in enumerate(scheme.classes) if name != OTHER]
        shares = (human / human.sum(1, keepdims=True))[:, named]
        for name, inflector in inflectors.items():
            answers = predict_classes(inflector, items, scheme)["class"].to_numpy().reshape(len(inflector.seeds), -1, 1)
            measures = {
                "top answer": (answers == np.array(scheme.classes)) * 1.0,
                "probabilities": class_probabilities(inflector, items, scheme),
            }
            for measure, values in measures.items():
                records.append(
                    {"study": study, "measure": measure, "system": name} | _correlate(values[..., named], shares, items)
                )
        ceiling = _noise_ceiling(human, named, items)
        records += [
            {"study": study, "measure": m, "system": "speakers' noise ceiling"} | ceiling
            for m in ("top answer", "probabilities")
        ]
    if (ratings := words.ratings) is not None:
        for name, inflector in inflectors.items():
            queries = make_queries(inflector.description, ratings["lemma"].tolist(), ratings["features"].tolist())
            ranks = stats.rankdata(
                inflector.scores(queries, list(map(inflector.description.pack, ratings["form"]))), axis=1
            )[..., None]
            found = _correlate(ranks, stats.rankdata(ratings["mean_rating"])[:, None], ratings)
            records.append(
                {
                    "study": "1",
                    "measure": "ratings",
                    "system": name,
                    "r": found["r"],
                    "r_range": found["r_range"],
                }
            )
    table = pd.DataFrame(records, columns=["study", "measure", "system", "r", "r_range", "r_within"])
    return table.sort_values(["study", "measure", "r"], ascending=[True, True, False], ignore_index=True)


def _pearson(model: np.ndarray, human: np.ndarray) -> float:
    spread = model.std() * human.std()
    return float(((model - model.mean()) * (human - human.mean())).mean() / spread) if spread > 1e-12 else np.nan


def _within(values: np.ndarray, items: pd.DataFrame) -> np.ndarray:
    return values - pd.DataFrame(values).groupby(items["features"].to_numpy()).transform("mean").to_numpy()


def _correlate(by_seed: np.ndarray, human: np.ndarray, items: pd.DataFrame) -> dict[str, object]:
    """`by_seed` is [seed, item, class]. Seeds are pooled into shares, as speakers are."""
    rng, rows = np.random.default_rng(0), list(items.groupby("lemma").indices.values())
    samples = []
    for _ in range(RESAMPLES):
        chosen = np.concatenate([rows[i] for i in rng.integers(len(rows), size=len(rows))])
        samples.append(_pearson(by_seed[rng.integers(len(by_seed), size=len(by_seed))].mean(0)[chosen], human[chosen]))
    model = by_seed.mean(0)
    return {
        "r": _pearson(model, human),
        "r_range": list(percentiles(np.array(samples))),
        "r_within": _pearson(_within(model, items), _within(human, items)),
    }


def _noise_ceiling(counts: np.ndarray, named: list[int], items: pd.DataFrame) -> dict[str, float]:
    """What the true shares would score: the root of the split-half reliability, after Spearman and Brown."""
    rng, found = np.random.default_rng(0), []
    for _ in range(100):
        first = np.array([rng.multivariate_hypergeometric(row, row.sum() // 2) for row in counts])
        halves = [(half / np.maximum(1, half.sum(1, keepdims=True)))[:, named] for half in (first, counts - first)]
        found.append((_pearson(*halves), _pearson(*(_within(half, items) for half in halves))))
    r = np.clip(np.mean(found, 0), 0, 1)
    return dict(zip(("r", "r_within"), np.sqrt(2 * r / (1 + r)).tolist(), strict=True))
