"""The tables of King et al. 2020, each with the paper's figures beside ours."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict

from morpholens.core.features import bare_values
from morpholens.core.models.inflector import Inflector
from morpholens.core.results import Estimate
from morpholens.core.rows import by_seed, sample_rows
from morpholens.core.uncertainty import difference, paired_difference, seed_interval, share_interval, two_shares
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.error_analysis.comparison.difference import compare_outcomes
from morpholens.error_analysis.errors.labelled import LabelledErrors, reduction
from morpholens.error_analysis.predictions import Predictions
from morpholens.experiments.verdicts import NOT_MEASURED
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
PENALTIES = [1000, 100, 10, 1, 0.1]


def contrast(first: Predictions, second: Predictions, models: str, chosen: np.ndarray | None = None) -> dict[str, Any]:
    """Two systems as voting ensembles, or as single models: the means of their seeds, with tests of the first pair."""
    rows = np.ones(len(first.rows), bool) if chosen is None else chosen
    lemmas = first.rows["lemma"].to_numpy()[rows]
    of_first, of_second = by_seed = first.is_right_by_seed[rows], second.is_right_by_seed[rows]
    if models == "ensemble":
        gap = compare_outcomes(lemmas, first.is_right[rows], second.is_right[rows], by_seed)
    else:
        gap = compare_outcomes(lemmas, of_first[:, 0], of_second[:, 0], by_seed)
        means = {"first_accuracy": of_first.mean(), "second_accuracy": of_second.mean()}
        gap = replace(gap, **means, difference=gap.judged.value, interval=gap.judged.ends)
    deviations = [value for value in (gap.first_deviation, gap.second_deviation) if value is not None]
    shown = ("first_accuracy", "second_accuracy", "difference", "interval", "p_value", "p_value_by_lemma")
    spread = {"models": models, "seed_deviation": max(deviations, default=np.nan)}
    return spread | {name: getattr(gap, name) for name in shown}


def labelled(predictions: Predictions) -> LabelledErrors:
    """All seeds' errors."""
    return LabelledErrors.of(predictions.stacked(), predictions.gold)


def _by_seed(errors: LabelledErrors, categories: Sequence[str], part: str) -> np.ndarray:
    """Whether each [row, seed] is an error of these categories."""
    return errors.by_seed(errors.has(*categories, part=part))


def accuracy_table(found: dict[str, dict[str, Predictions]]) -> pd.DataFrame:
    """Tables 8 and 9."""
    records = [
        {"split": split, "trained_on": found["base"][split].notes.trained_on}
        | {"paper_first_accuracy": paper[0], "paper_second_accuracy": paper[1]}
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
            {"first": first, "second": second, "paper": "no significant difference"}
            | contrast(found[first]["test"], found[second]["test"], "single")
            | {"interval": _against_one_seed(found[first]["test"], found[second]["test"])}
            for first, second in pairs
        ]
    )


def _against_one_seed(first: Predictions, second: Predictions) -> list[float]:
    """The paper's claim is about recipes. So a control's one seed is taken to vary as the first system's seeds do."""
    right = first.is_right_by_seed
    over_lemmas = paired_difference(first.rows["lemma"], right.mean(1), second.is_right_by_seed.mean(1))
    return difference(Estimate.of(0, seed_interval(right.mean(0) - right.mean(), 1)), over_lemmas).ends


def epochs_table(models: Mapping[str, Inflector]) -> pd.DataFrame:
    """The paper trains for longer with vectors. So a system's best epoch is also found among as few as the base's."""
    histories = {name: model.history() for name, model in models.items()}
    limit, records = histories["base"]["epoch"].max(), []
    for name, history in histories.items():
        best = history.groupby("seed")["accuracy"].max()
        early = history[history["epoch"] <= limit].groupby("seed")["accuracy"].max()
        records.append((name, history["epoch"].max(), best.mean(), best.std(), early.mean(), early.std()))
    columns = ["system", "epochs", "accuracy", "deviation", "early_accuracy", "early_deviation"]
    return pd.DataFrame(records, columns=columns)


def error_kinds(predictions: Predictions) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Table 6 over all seeds' errors, and three examples of each kind."""
    analysis, records, examples = labelled(predictions), [], []
    errors = analysis.errors
    for kind, (categories, part, _) in PAPER_CATEGORIES.items():
        has_it = analysis.has(*categories, part=part)[errors.index]
        interval = analysis.share_of_errors(*categories, part=part).ends
        records.append((kind, int(has_it.sum()), has_it.mean(), interval, PAPER_SHARES[kind]))
        examples.append(sample_rows(errors[has_it].drop_duplicates("lemma"), 3).assign(kind=kind))
    shown = ["kind", "lemma", "features", "form", "prediction", "gold_rule", "predicted_rule", "diff", "annotations"]
    shares = pd.DataFrame(records, columns=["kind", "errors", "share", "interval", "paper_share"])
    return shares, pd.concat(examples)[shown]


def category_table(found: dict[str, dict[str, Predictions]]) -> pd.DataFrame:
    """Table 10, in the paper's categories and in ours."""
    records = []
    for split in SPLITS:
        first, second = (labelled(found[name][split]) for name in ("base", "vectors"))
        lemmas = found["base"][split].rows["lemma"]
        kinds = PAPER_CATEGORIES | {name: ((name,), "", np.nan) for name in first.categories}
        for kind, (categories, part, paper) in kinds.items():
            counts = reduction(lemmas, *(_by_seed(errors, categories, part) for errors in (first, second)))
            records.append({"split": split, "category": kind, **counts, "paper_reduction": paper})
    return pd.DataFrame(records)


def error_rates(
    models: Mapping[str, Inflector], rows: pd.DataFrame, paper: dict[str, tuple[float, float]]
) -> pd.DataFrame:
    """Tables 11 and 12: single models' error rates in each `group` of rows."""
    without, with_vectors = (_is_wrong(models[name], rows) for name in ("base", "vectors"))
    records = []
    for group, (paper_without, paper_with) in paper.items():
        in_group = (rows["group"] == group).to_numpy()
        rates = _rates(rows["lemma"][in_group], without[in_group], with_vectors[in_group])
        paper_rates = {"paper_error_rate": paper_without, "paper_with_vectors_rate": paper_with}
        records.append({"group": group, "rows": int(in_group.sum())} | rates | paper_rates)
    return pd.DataFrame(records)


def _rates(lemmas: pd.Series, without: np.ndarray, with_vectors: np.ndarray) -> dict[str, Any]:
    """Not numbers, for a group that the treebank lacks."""
    if lemmas.empty:
        rates = dict.fromkeys(["error_rate", "with_vectors_rate", "reduction"], np.nan)
        return rates | dict.fromkeys(["error_interval", "interval"], NOT_MEASURED.ends)
    change = reduction(lemmas, without, with_vectors)
    return {
        "error_rate": without.mean(),
        "error_interval": share_interval(lemmas, without),
        "with_vectors_rate": with_vectors.mean(),
        "reduction": change["reduction"],
        "interval": change["interval"],
    }


def _is_wrong(model: Inflector, rows: pd.DataFrame) -> np.ndarray:
    answered = model.predict(rows)
    return by_seed(answered, answered["prediction"] != answered["form"])


def classify_vectors(vectors: LemmaVectors, rows: pd.DataFrame, label: str) -> dict[str, Any]:
    """A maximum-entropy classifier, cross-validated over distinct lemmas, so that none is on both sides.

    Each fold chooses its regularisation by a cross-validation of its own. `by_form_accuracy` splits the forms
    instead, and so has lemmas on both sides, as the paper's classifiers had.
    """
    rows = rows[vectors.covers(rows["lemma"].tolist())]
    labels = rows.groupby("lemma")[label].agg(lambda of_lemma: of_lemma.mode().iloc[0])
    right = _cross_validated(vectors(labels.index.tolist()), labels.to_numpy(str))
    is_majority = (labels == labels.mode().iloc[0]).to_numpy()
    lead = paired_difference(labels.index, is_majority, right)
    return {
        "label": label,
        "lemmas": len(labels),
        "accuracy": right.mean(),
        "interval": share_interval(labels.index, right),
        "majority_accuracy": is_majority.mean(),
        "difference": lead.value,
        "lead_interval": lead.ends,
        "by_form_accuracy": _cross_validated(vectors(rows["lemma"].tolist()), rows[label].to_numpy(str)).mean(),
        "paper_accuracy": PAPER_CLASSIFIER,
        "paper_majority_accuracy": PAPER_MAJORITY,
    }


def _cross_validated(vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Whether each label is predicted."""
    inner, outer = (StratifiedKFold(folds, shuffle=True, random_state=0) for folds in (3, 5))
    tuned = GridSearchCV(LogisticRegression(max_iter=1000), {"alpha": PENALTIES}, cv=inner)
    return cross_val_predict(tuned, vectors, labels, cv=outer) == labels


def aspect_table(verbs: pd.DataFrame, corpus: Corpus) -> pd.DataFrame:
    """Footnote 9: Fisher's exact test of conjugation against aspect, over the training and validation lemmas."""
    seen = pd.concat([corpus.splits["train"], corpus.splits["validation"]])["lemma"]
    lemmas = verbs[verbs["lemma"].isin(seen)].drop_duplicates("lemma")
    counts = pd.crosstab(lemmas["aspect"], lemmas["conjugation"])
    shares = {f"e_in_{aspect}_share": row["e"] / row.sum() for aspect, row in counts.iterrows()}
    gap, p_value = two_shares(counts[["e", "i"]].to_numpy())
    test = {"difference": gap.value, "interval": gap.interval, "p_value": p_value, "paper": "no correlation"}
    return pd.DataFrame([{"lemmas": len(lemmas)} | shares | test])
