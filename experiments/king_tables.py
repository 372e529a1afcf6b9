"""The tables of King et al. 2020, each with the paper's figures beside ours."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from morpholens.core.features import bare_values
from morpholens.core.models.inflector import Inflector
from morpholens.core.uncertainty import share_interval
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.error_analysis.comparison import compare_outcomes
from morpholens.error_analysis.errors import reduction
from morpholens.experiments.error_reports import analyse, pooled
from morpholens.experiments.predictions import Predictions
from morpholens.modeling.vectors import LemmaVectors

SPLITS = ("validation", "test")
PAPER_ACCURACY = {
    ("single", "validation"): (0.9003, 0.9195),
    ("single", "test"): (0.8888, 0.9006),
    ("ensemble", "validation"): (0.9214, 0.9333),
    ("ensemble", "test"): (0.9149, 0.9238),
}
# The paper's three kinds of error: our categories, the part of speech, and the paper's reduction.
PAPER_CATEGORIES = {
    "noun class": (("wrong-cell", "animacy"), "N", 0.642),
    "verb class": (("wrong-class",), "V", 0.881),
    "stem edits": (("stem-edit", "alternation"), "", 0.441),
}
PAPER_SHARES = {"noun class": 0.14, "verb class": 0.10, "stem edits": 0.72}
PAPER_VERB_ERRORS = {"i": (0.3159, 0.3120), "e": (0.1348, 0.0856)}
PAPER_NOUN_ERRORS = {
    "IA SG": (0.2487, 0.2132), "IA PL": (0.4244, 0.3839), "IB SG": (0.0239, 0.0427), "IB PL": (0.1818, 0.1439),
    "II SG": (0.0542, 0.0274), "II PL": (0.1826, 0.1366), "IIIA SG": (0.0736, 0.0851), "IIIA PL": (0.3016, 0.1905),
}  # fmt: skip
PAPER_CLASSIFIER, PAPER_MAJORITY = 0.98, 0.80


def _right(predictions: Predictions) -> np.ndarray:
    return (predictions.rows["form"] == predictions.rows["prediction"]).to_numpy()


def contrast(first: Predictions, second: Predictions, models: str, chosen: np.ndarray | None = None) -> dict[str, Any]:
    """Two systems as voting ensembles, or as single models: all seeds' rows pooled, and McNemar for the first pair."""
    lemmas, outcomes = (
        first.rows["lemma"].to_numpy(),
        [own.seed_outcomes().to_numpy() for own in (first, second)],
    )
    rows = np.ones(len(lemmas), bool) if chosen is None else chosen
    seeds = outcomes[0][rows].mean(0).tolist(), outcomes[1][rows].mean(0).tolist()
    if models == "ensemble":
        found = compare_outcomes(lemmas[rows], _right(first)[rows], _right(second)[rows], seeds)
    else:
        found = compare_outcomes(
            lemmas[rows].repeat(len(seeds[0])), outcomes[0][rows].ravel(), outcomes[1][rows].ravel(), seeds
        )
        found["p_value"] = compare_outcomes(lemmas[rows], outcomes[0][rows, 0], outcomes[1][rows, 0])["p_value"]
    spread = max(found["first_deviation"] or np.nan, found["second_deviation"] or np.nan)
    names = (
        "first_accuracy",
        "second_accuracy",
        "difference",
        "interval",
        "p_value",
        "p_value_by_lemma",
    )
    return {"models": models, "seed_deviation": spread} | {name: found[name] for name in names}


def accuracy_table(found: dict[str, dict[str, Predictions]]) -> pd.DataFrame:
    """Tables 8 and 9."""
    records = [
        {"split": split, "paper_first_accuracy": paper[0], "paper_second_accuracy": paper[1]}
        | contrast(found["base"][split], found["vectors"][split], models)
        for (models, split), paper in PAPER_ACCURACY.items()
    ]
    return pd.DataFrame(records)


def coverage_table(base: Predictions, with_vectors: Predictions, vectors: LemmaVectors) -> pd.DataFrame:
    covered = vectors.covers(base.rows["lemma"].tolist())
    accusative = np.array([{"N", "ACC"} <= bare_values(cell) for cell in base.rows["features"]])
    groups = {
        "with a vector": covered,
        "without": ~covered,
        "accusative nouns with": covered & accusative,
        "accusative nouns without": ~covered & accusative,
    }
    return pd.DataFrame(
        [
            {"lemmas": name, "rows": int(rows.sum())} | contrast(base, with_vectors, "single", rows)
            for name, rows in groups.items()
            if rows.any()
        ]
    )


def control_table(found: dict[str, dict[str, Predictions]]) -> pd.DataFrame:
    pairs = [("base", "wide"), ("vectors", "stemmed")]
    return pd.DataFrame(
        [
            {"first": a, "second": b, "paper": "no significant difference"}
            | contrast(found[a]["test"], found[b]["test"], "single")
            for a, b in pairs
        ]
    )


def error_kinds(predictions: Predictions) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Table 6 over all seeds' errors, and three examples of each kind."""
    analysis, records, examples = analyse(pooled(predictions)), [], []
    errors = analysis.errors
    for kind, (categories, part, _) in PAPER_CATEGORIES.items():
        has_it = analysis.has(*categories, part=part)[errors.index]
        records.append(
            (kind, int(has_it.sum()), has_it.mean(), list(share_interval(errors["lemma"], has_it)), PAPER_SHARES[kind])
        )
        own = errors[has_it].drop_duplicates("lemma")
        examples.append(own.sample(min(3, len(own)), random_state=0).assign(kind=kind))
    shown = ["kind", "lemma", "features", "form", "prediction", "gold_rule", "predicted_rule", "diff", "annotations"]
    return pd.DataFrame(records, columns=["kind", "errors", "share", "interval", "paper_share"]), pd.concat(examples)[
        shown
    ]


def category_table(found: dict[str, dict[str, Predictions]]) -> pd.DataFrame:
    """Table 10, in the paper's categories and in ours."""
    records = []
    for split in SPLITS:
        first, second = (analyse(pooled(found[name][split])) for name in ("base", "vectors"))
        kinds = PAPER_CATEGORIES | {name: ((name,), "", np.nan) for name in first.categories}
        for kind, (categories, part, paper) in kinds.items():
            counts = reduction(
                first.rows["lemma"], first.has(*categories, part=part), second.has(*categories, part=part)
            )
            records.append({"split": split, "category": kind, **counts, "paper_reduction": paper})
    return pd.DataFrame(records)


def error_rates(
    models: Mapping[str, Inflector], rows: pd.DataFrame, paper: dict[str, tuple[float, float]]
) -> pd.DataFrame:
    """Tables 11 and 12: single models' error rates in each `group` of rows."""
    wrong = {
        name: pd.DataFrame(models[name].inflect_by_seed(rows["lemma"].tolist(), rows["features"].tolist())).to_numpy()
        != rows[["form"]].to_numpy()
        for name in ("base", "vectors")
    }
    records = []
    for group, published in paper.items():
        if (own := (rows["group"] == group).to_numpy()).any():
            first, second = wrong["base"][own], wrong["vectors"][own]
            change = reduction(rows["lemma"][own].repeat(first.shape[1]), first.ravel(), second.ravel())
            records.append(
                (
                    group,
                    int(own.sum()),
                    first.mean(),
                    second.mean(),
                    change["reduction"],
                    change["interval"],
                    *published,
                )
            )
    columns = [
        "group",
        "rows",
        "error_rate",
        "with_vectors_rate",
        "reduction",
        "interval",
        "paper_error_rate",
        "paper_with_vectors_rate",
    ]
    return pd.DataFrame(records, columns=columns)


def classify_vectors(vectors: LemmaVectors, rows: pd.DataFrame, label: str) -> dict[str, Any]:
    """A maximum-entropy classifier, cross-validated over distinct lemmas, so that none is on both sides."""
    labels = rows.groupby("lemma")[label].agg(lambda own: own.mode().iloc[0])
    labels = labels[vectors.covers(labels.index.tolist())]
    x, y = vectors(labels.index.tolist()), labels.to_numpy(str)
    classifier, folds = (
        LogisticRegression(C=0.02, max_iter=1000),
        StratifiedKFold(5, shuffle=True, random_state=0),
    )
    right = cross_val_predict(classifier, x, y, cv=folds) == y
    return {
        "label": label,
        "lemmas": len(y),
        "accuracy": right.mean(),
        "interval": list(share_interval(labels.index, right)),
        "majority_accuracy": labels.value_counts(normalize=True).max(),
        "paper_accuracy": PAPER_CLASSIFIER,
        "paper_majority_accuracy": PAPER_MAJORITY,
    }


def aspect_table(verbs: pd.DataFrame, corpus: Corpus) -> pd.DataFrame:
    """Footnote 9: Fisher's exact test of conjugation against aspect, over the training and validation lemmas."""
    seen = pd.concat([corpus.splits["train"], corpus.splits["validation"]])["lemma"]
    lemmas = verbs[verbs["lemma"].isin(seen)].drop_duplicates("lemma")
    counts = pd.crosstab(lemmas["aspect"], lemmas["conjugation"])
    shares = {f"e_in_{aspect}_share": row["e"] / row.sum() for aspect, row in counts.iterrows()}
    e_verbs, sizes = counts["e"].to_numpy(), counts.sum(axis=1).to_numpy()
    rates = e_verbs / sizes
    gap, reach = rates[0] - rates[1], stats.norm.ppf(0.975) * (rates * (1 - rates) / sizes).sum() ** 0.5
    return pd.DataFrame(
        [
            {
                "lemmas": len(lemmas),
                **shares,
                "difference": gap,
                "interval": [gap - reach, gap + reach],
                "p_value": stats.fisher_exact(counts).pvalue,
                "paper": "no correlation",
            }
        ]
    )
