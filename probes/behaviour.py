"""Real words over training, and with a feature swapped (Dankers et al. 2021, section 3)."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

from morpholens.core.classes import OTHER, ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.features import parse_tags, standard_tags
from morpholens.core.models.inflector import Inflector
from morpholens.core.rows import ROW
from morpholens.core.variants import is_attested

PER_CLASS_OVER_TRAINING = 400
REGULAR = "regular"
MIN_HEAD, MIN_MODIFIER = 4, 3


def classes_of(rows: pd.DataFrame, scheme: ClassScheme, column: str = "form") -> list[str]:
    return scheme.classify(*(rows[name].tolist() for name in ("lemma", column, "features")))


def predict_classes(inflector: Inflector, rows: pd.DataFrame, scheme: ClassScheme) -> pd.DataFrame:
    """`rows` once for each seed, with its `prediction` and that form's `class`."""
    by_seed = inflector.inflect_by_seed(rows["lemma"].tolist(), rows["features"].tolist())
    table = pd.concat([rows.assign(seed=seed, prediction=forms) for seed, forms in by_seed.items()], ignore_index=True)
    return table.assign(**{"class": classes_of(table, scheme, "prediction")})


def endings(words: pd.Series, scheme: ClassScheme, symbols: int) -> pd.Series:
    return pd.Series(["".join(scheme.segmenter.split(word)[-symbols:]) for word in words.tolist()], words.index, "str")


def with_gold_class(rows: pd.DataFrame, scheme: ClassScheme, language: str | None) -> pd.DataFrame:
    """`rows` with their `gold_class`, and whether the lemma's `final` symbol is a vowel or a consonant."""
    last = endings(rows["lemma"], scheme, 1)
    kinds = {own: "vowel" if scheme.segmenter.is_vowel(own, language) else "consonant" for own in last.unique()}
    return rows.assign(gold_class=classes_of(rows, scheme), final=last.map(kinds).to_numpy())


def most_varied_cell(rows: pd.DataFrame, scheme: ClassScheme) -> str:
    """The cell in which most words have a class other than its commonest."""
    counts = pd.crosstab(rows["features"].to_numpy(), np.array(classes_of(rows, scheme))).drop(
        columns=OTHER, errors="ignore"
    )
    return str((counts.sum(axis=1) - counts.max(axis=1).fillna(0)).idxmax())


def sample_by(rows: pd.DataFrame, columns: list[str], size: int, seed: int = 0) -> pd.DataFrame:
    return rows.sample(frac=1, random_state=seed).groupby(columns).head(size).sort_index()


def over_training(
    at_epoch: Callable[[int], Inflector],
    epochs: Iterable[int],
    rows: pd.DataFrame,
    scheme: ClassScheme,
    language: str | None,
) -> pd.DataFrame:
    """Each epoch's predictions for a sample of every class's rows."""
    rows = sample_by(with_gold_class(rows, scheme, language), ["gold_class"], PER_CLASS_OVER_TRAINING)
    table = pd.concat(
        [predict_classes(at_epoch(epoch), rows, scheme).assign(epoch=epoch) for epoch in epochs],
        ignore_index=True,
    )
    return table.assign(correct=table["form"] == table["prediction"])


def learning_curves(predictions: pd.DataFrame) -> pd.DataFrame:
    """Whole-word accuracy by seed, epoch and gold class, for all its words and by final letter (Figure 2)."""
    both = pd.concat([predictions.assign(final="any"), predictions])
    return (
        both.groupby(["seed", "epoch", "gold_class", "final"])["correct"]
        .agg(accuracy="mean", total="size")
        .reset_index()
    )


def overgeneralisation(predictions: pd.DataFrame, scheme: ClassScheme) -> pd.DataFrame:
    """The share of each gold class that gets each class, by seed and epoch (Figure 3)."""
    return class_shares(predictions, ["seed", "epoch", "gold_class"], scheme)


def overregularisation(predictions: pd.DataFrame, rows: pd.DataFrame, scheme: ClassScheme) -> pd.DataFrame:
    """The share of irregular words that get a regular form which `rows` do not attest, by seed and epoch.

    It is counted by type and, with a `token_count`, by token. Each class's sample stands for all its words.
    """
    own = predictions[predictions["gold_class"] != REGULAR]
    sampled = own.groupby(["seed", "epoch", "gold_class"])["lemma"].transform("size")
    types = own["gold_class"].map(pd.Series(classes_of(rows, scheme)).value_counts()) / sampled
    weights = {"types": types} | ({"tokens": types * own["token_count"]} if "token_count" in own else {})
    wrong, keys = (own["class"] == REGULAR) & ~is_attested(own, "prediction", rows), [own["seed"], own["epoch"]]
    shares = {
        name: (wrong * weight).groupby(keys).sum() / weight.groupby(keys).sum() for name, weight in weights.items()
    }
    return pd.concat(shares, names=["counted"]).rename("share").reset_index()


def class_shares(table: pd.DataFrame, by: list[str], scheme: ClassScheme, column: str = "class") -> pd.DataFrame:
    """A row for each group and each class that occurs anywhere in `table`."""
    shares = pd.crosstab([table[name] for name in by], table[column], normalize="index")
    shares = shares[[name for name in scheme.classes if name in shares]].rename_axis(columns="class")
    return shares.stack().rename("share").reset_index()


def enforce_feature(
    inflector: Inflector, rows: pd.DataFrame, scheme: ClassScheme, values: Sequence[str]
) -> pd.DataFrame:
    """Predicted classes before and after each row is given each other one of `values`, such as genders (Figure 5)."""
    description = inflector.description
    language = description.language
    values = [tag for value in values for tag in standard_tags(value, language, description.tags)]
    if len(set(values)) < 2 or not set(values) <= set(description.tags):
        raise InputError(f"--swap needs two or more of the model's tags: {', '.join(description.tags)}")
    rows = rows[[not set(values).isdisjoint(parse_tags(cell)) for cell in rows["features"].tolist()]]
    if rows.empty:
        raise InputError(f"no row has any of {', '.join(values)}")
    before, tables = predict_classes(inflector, rows[ROW], scheme), []
    for value in values:
        lacks = before[[value not in parse_tags(cell) for cell in before["features"].tolist()]]
        others = lacks.loc[lacks["seed"] == inflector.seeds[0], ROW]
        swapped = {
            cell: " ".join([value, *set(parse_tags(cell)) - set(values)]) for cell in others["features"].unique()
        }
        cells = {cell: ";".join(standard_tags(tags, language, description.tags)) for cell, tags in swapped.items()}
        if len(others):
            after = predict_classes(inflector, others.assign(features=others["features"].map(cells)), scheme)
            tables.append(
                lacks[["seed", *ROW]].assign(enforced=value, before=lacks["class"], after=after["class"].to_numpy())
            )
    return pd.concat(tables, ignore_index=True)


def enforced_shares(table: pd.DataFrame, scheme: ClassScheme) -> pd.DataFrame:
    long = table.melt(["seed", "enforced"], ["before", "after"], "when", "class")
    return class_shares(long, ["seed", "enforced", "when"], scheme)


def has_relative(rows: pd.DataFrame, training: pd.DataFrame) -> list[bool]:
    """Whether each lemma ends in a training lemma with the same features, as a compound ends in its head."""
    known = set(zip(training["lemma"].str.lower().tolist(), training["features"].tolist(), strict=True))
    return [
        any((lemma[start:], cell) in known for start in range(MIN_MODIFIER, len(lemma) - MIN_HEAD + 1))
        for lemma, cell in zip(rows["lemma"].str.lower().tolist(), rows["features"].tolist(), strict=True)
    ]
