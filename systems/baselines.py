"""What simple learners make of the same data, for an analysis to hold a system against."""

import pandas as pd

from morpholens.core.models.inflector import Inflector
from morpholens.core.models.settings import Settings
from morpholens.core.symbols import Segmenter
from morpholens.systems.materials import Materials
from morpholens.systems.rule_learners import BASELINES
from morpholens.systems.rule_learners.majority import majority_key
from morpholens.systems.training import fit_rules


def baselines(materials: Materials) -> dict[str, Inflector]:
    """Each rule learner, and the commonest class for a word's features."""
    learners: dict[str, Inflector] = {
        name: fit_rules(materials.corpus, materials.scheme, Settings(name)) for name in BASELINES
    }
    return learners | {"features only": majority(materials, by="features")}


def majority(materials: Materials, by: str, letters: int = 2) -> Inflector:
    return fit_rules(materials.corpus, materials.scheme, Settings("majority", config={"by": by, "letters": letters}))


def commonest_label(train: pd.DataFrame, rows: pd.DataFrame, by: str, segmenter: Segmenter) -> pd.Series:
    """As `majority`, for any `label` of the rows `train`. It is missing where a row's key is not among them."""

    def keys(table: pd.DataFrame) -> pd.Series:
        questions = zip(map(segmenter.split, table["lemma"].tolist()), table["features"].tolist(), strict=True)
        return pd.Series([majority_key(lemma, cell, by, 2) for lemma, cell in questions], table.index)

    return keys(rows).map(pd.crosstab(keys(train), train["label"]).idxmax(axis=1))
