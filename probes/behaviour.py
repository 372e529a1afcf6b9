"""Real words over training, with a feature swapped, and lengthened (Dankers et al. 2021, section 3)."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

from morpholens.dataset_scripts.corpus import ROW
from morpholens.dataset_scripts.features import parse_tags, standard_tags
from morpholens.dataset_scripts.mistakes import InputError
from morpholens.error_analysis.classes import OTHER, ClassScheme
from morpholens.error_analysis.edits import edit_rule, kept_blocks, strip_diacritics
from morpholens.error_analysis.significance import percentiles, resampled_sums, seed_weights
from morpholens.languages import get_language
from morpholens.modeling.inflector import Inflector
from morpholens.modeling.spelling import lower

PER_CLASS_OVER_TRAINING = 400
PER_GROUP_LENGTHENED, PER_CLASS_LENGTHENED = 17, 102
MIN_HEAD, MIN_MODIFIER = 4, 3


def classes_of(rows: pd.DataFrame, scheme: ClassScheme, column: str = "form") -> list[str]:
    return scheme.classify(*(rows[name].tolist() for name in ("lemma", column, "features")))


def predict_classes(inflector: Inflector, rows: pd.DataFrame, scheme: ClassScheme) -> pd.DataFrame:
    """`rows` once for each seed, with its `prediction` and that form's `class`."""
    by_seed = inflector.inflect_by_seed(rows["lemma"].tolist(), rows["features"].tolist())
    table = pd.concat([rows.assign(seed=seed, prediction=forms) for seed, forms in by_seed.items()], ignore_index=True)
    return table.assign(**{"class": classes_of(table, scheme, "prediction")})


def with_gold_class(rows: pd.DataFrame, scheme: ClassScheme, language: str | None) -> pd.DataFrame:
    """`rows` with their `gold_class`, and whether the lemma's `final` letter is a vowel or a consonant."""
    vowels, last = get_language(language).vowels, rows["lemma"].str[-1].str.lower()
    final = np.where([letter in vowels or strip_diacritics(letter) in vowels for letter in last], "vowel", "consonant")
    return rows.assign(gold_class=classes_of(rows, scheme), final=final)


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
    rows = sample_by(with_gold_class(rows[ROW], scheme, language), ["gold_class"], PER_CLASS_OVER_TRAINING)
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
    language = get_language(description.language)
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


def inflects_at_start(rows: pd.DataFrame) -> bool:
    places = [edit.place for pair in rows[["lemma", "form"]].head(2000).values for edit in edit_rule(*pair)]
    return places.count("prefix") > places.count("suffix")


def joined(material: str, word: str, *, at_end: bool = False) -> str:
    """A compound, in the word's own letter case: See and Hund give Seehund, and See and hund give seehund."""
    if at_end:
        return word + material
    return (
        material[:1].upper() + material[1:] + lower(word[:1]) + word[1:]
        if word[:1].isupper()
        else lower(material) + word
    )


def class_by_ending(scheme: ClassScheme, lemma: str, form: str) -> str:
    """The paper's looser rule: an ending that the lemma lacks decides, whatever became of the stem."""
    lemma, form = scheme.fold(lemma), scheme.fold(form)
    for name, before, after, _ in scheme.patterns:
        ending = after.lstrip("~*")
        if (
            before == "~"
            and after.startswith("~")
            and (form.endswith(ending) and not lemma.endswith(ending) if ending else form == lemma)
        ):
            return name
    return scheme.classify([lemma], [form])[0]


def length_sample(rows: pd.DataFrame, scheme: ClassScheme, language: str | None) -> pd.DataFrame:
    """Words of each class, balanced for features and final vowel as far as the data allows."""
    rows = with_gold_class(rows[ROW], scheme, language)
    rows = sample_by(rows[rows["gold_class"] != OTHER], ["gold_class", "features", "final"], PER_GROUP_LENGTHENED)
    return sample_by(rows, ["gold_class"], PER_CLASS_LENGTHENED)


def enforce_length(
    inflector: Inflector, rows: pd.DataFrame, scheme: ClassScheme, materials: Sequence[str]
) -> pd.DataFrame:
    """Predictions with each of `materials` added at the word's uninflected end, and with none (Figure 4b).

    `rows` have a `gold_class`. The stem is `intact` if the prediction holds all that the lengthened word should keep.
    """
    at_end, tables = inflects_at_start(rows), []
    rows = rows.reset_index(drop=True).reset_index(names="item")
    for added in ["", *materials]:
        words = {
            name: [joined(added, word, at_end=at_end) if added else word for word in rows[name]]
            for name in ("lemma", "form")
        }
        tables.append(predict_classes(inflector, rows.assign(added=added, **words), scheme))
    table = pd.concat(tables, ignore_index=True)
    triples = table[["lemma", "form", "prediction"]].values.tolist()
    return table.assign(
        by_ending=[class_by_ending(scheme, lemma, prediction) for lemma, _, prediction in triples],
        intact=[_keeps_stem(*map(scheme.fold, triple)) for triple in triples],
    )


def _keeps_stem(lemma: str, form: str, prediction: str) -> bool:
    return all(lemma[start : start + size] in prediction for start, _, size in kept_blocks(lemma, form))


def length_effects(table: pd.DataFrame) -> pd.DataFrame:
    """How often each class survives lengthening, by three rules.

    The difference is paired, over words whose stem is intact with and without the material. A shortcut is
    claimed only if it is below zero, and below the other classes' difference, with 95% confidence.
    """
    table = table.assign(kept=table["class"] == table["gold_class"], ending=table["by_ending"] == table["gold_class"])
    plain, records = table[table["added"] == ""], []
    for added, own in table.groupby("added", sort=False):
        paired = own["intact"].to_numpy() & plain["intact"].to_numpy()
        own = own.assign(paired=paired, change=(own["kept"].to_numpy(int) - plain["kept"].to_numpy(int)) * paired)
        for name, part in own.groupby("gold_class"):
            record = {
                "class": name,
                "added": added,
                "ending_share": part["ending"].mean(),
                "strict_share": part["kept"].mean(),
            }
            record |= {
                "copy_rate": part["intact"].mean(),
                "intact_share": part.loc[part["intact"], "kept"].mean(),
            }
            if added and (control := own[own["gold_class"] != name])["paired"].any() and part["paired"].any():
                changes, control_changes = _resampled_change(part), _resampled_change(control)
                record |= {
                    "difference": part["change"].sum() / part["paired"].sum(),
                    "interval": list(percentiles(changes)),
                    "control_difference": control["change"].sum() / control["paired"].sum(),
                    "shortcut": bool(percentiles(changes)[1] < 0 and percentiles(changes - control_changes)[1] < 0),
                }
            records.append(record)
    return pd.DataFrame(records).sort_values("class", kind="stable", ignore_index=True)


def _resampled_change(part: pd.DataFrame) -> np.ndarray:
    wide = part.pivot(index="item", columns="seed", values=["change", "paired"]).astype(float)
    changes, counts = np.split(resampled_sums(wide.index, wide.to_numpy()), 2, axis=1)
    weights = seed_weights(changes.shape[1])
    with np.errstate(invalid="ignore"):
        return (changes * weights).sum(1) / (counts * weights).sum(1)


def has_relative(rows: pd.DataFrame, training: pd.DataFrame) -> list[bool]:
    """Whether each lemma ends in a training lemma with the same features, as a compound ends in its head."""
    known = set(zip(training["lemma"].str.lower().tolist(), training["features"].tolist(), strict=True))
    return [
        any((lemma[start:], cell) in known for start in range(MIN_MODIFIER, len(lemma) - MIN_HEAD + 1))
        for lemma, cell in zip(rows["lemma"].str.lower().tolist(), rows["features"].tolist(), strict=True)
    ]
