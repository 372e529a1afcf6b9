"""How a system's probabilities of nonce forms correlate with speakers' ratings."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from scipy import stats

from morpholens.core.classes import REGULAR, ClassScheme
from morpholens.core.uncertainty import correlation_interval
from morpholens.systems.protocol import Described, Scores, System

ALL, FEWEST_FORMS, SPLITS_IN_HALF = "all", 3, 100
AVERAGES: dict[str, Callable] = {"mean_of": np.mean, "medians_of": np.median}


def reads_spaced(system: System) -> bool:
    return isinstance(system, Described) and system.description.segmenter == "spaces"


def as_read_by(system: System, ratings: pd.DataFrame) -> pd.DataFrame:
    """Where words come both in spaced IPA and in spelling, a system gets the kind that it was trained on."""
    if "spelt_lemma" not in ratings or reads_spaced(system):
        return ratings
    return ratings.assign(lemma=ratings["spelt_lemma"], form=ratings["spelt_form"])


def against_ratings(
    systems: Mapping[str, System], first: System, ratings: pd.DataFrame, scheme: ClassScheme
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each system and group of forms; and one for each system and form. `scheme` is the `first` one's."""
    groups = _groups(as_read_by(first, ratings), scheme)
    chosen = {name: groups == name for name in pd.unique(groups)} if len(set(groups)) > 1 else {}
    chosen = {name: rows for name, rows in chosen.items() if rows.sum() >= FEWEST_FORMS} | {
        ALL: np.full(len(groups), True)
    }
    ceilings = {name: noise_ceiling(ratings[rows]) for name, rows in chosen.items()}
    records, points = [], []
    for name, system in systems.items():
        if isinstance(system, Scores):
            forms = as_read_by(system, ratings)[["lemma", "features", "form", "rating"]]
            probabilities = np.exp(system.score_by_seed(forms, "form"))
            points.append(forms.assign(system=name, group=groups, probability=probabilities.mean(0)))
            for group, rows in chosen.items():
                found = _correlations(probabilities[:, rows], forms[rows])
                records.append({"system": name, "group": group, **found, "ceiling": ceilings[group]})
    return pd.DataFrame(records), pd.concat(points, ignore_index=True) if points else pd.DataFrame()


def _groups(ratings: pd.DataFrame, scheme: ClassScheme) -> np.ndarray:
    """The table's own; or regular and irregular, if the language has a regular class; or else the classes."""
    if "group" in ratings and (ratings["group"] != "").any():
        return ratings["group"].to_numpy(str)
    classes = np.array(scheme.classify_rows(ratings))
    return np.where(classes == REGULAR, REGULAR, "irregular") if REGULAR in scheme.classes else classes


def _correlations(probabilities: np.ndarray, forms: pd.DataFrame) -> dict[str, object]:
    """Of the seeds' mean probability [seed, form]. The interval is for Pearson's r, over words and seeds."""
    human, pooled = forms["rating"].to_numpy(), probabilities.mean(0)

    def correlation(rows: np.ndarray, seeds: np.ndarray) -> float:
        return pearson(probabilities[seeds].mean(0)[rows], human[rows])

    return {
        "forms": len(forms),
        "r": pearson(pooled, human),
        "interval": correlation_interval(forms["lemma"], len(probabilities), correlation),
        "rho": pearson(stats.rankdata(pooled), stats.rankdata(human)),
    }


def pearson(model: np.ndarray, human: np.ndarray) -> float:
    """Not a number where either side is constant, but for rounding."""
    is_constant = any(not side.size or np.ptp(side) <= 1e-9 * np.abs(side).max() for side in (model, human))
    return np.nan if is_constant else float(np.corrcoef(model.ravel() / np.abs(model).max(), human.ravel())[0, 1])


def noise_ceiling(ratings: pd.DataFrame) -> float:
    """What the true averages would score. It needs two single ratings or more for most forms."""
    column = next((name for name in AVERAGES if name in ratings), None)
    singles = [values for values in ratings[column] if len(values) > 1] if column else []
    if not column or len(singles) < max(FEWEST_FORMS, len(ratings) / 2):
        return np.nan
    random, correlations = np.random.default_rng(0), []
    for _ in range(SPLITS_IN_HALF):
        halves = [list(map(AVERAGES[column], np.array_split(random.permutation(values), 2))) for values in singles]
        correlations.append(pearson(*np.array(halves).T))
    return float(ceiling_of(np.mean(correlations)))


def ceiling_of(between_halves: np.ndarray | float) -> np.ndarray:
    """The root of the reliability, after Spearman and Brown."""
    half = np.clip(between_halves, 0, 1)
    return np.sqrt(2 * half / (1 + half))
