"""Enforced length (Dankers et al. 2021, Figure 4b), told apart from failure to copy."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from morpholens.core.classes import OTHER, ClassScheme
from morpholens.core.edits import edit_rule, kept_blocks
from morpholens.core.models.inflector import Inflector
from morpholens.core.rows import ROW
from morpholens.core.symbols import Segmenter
from morpholens.core.text import lower
from morpholens.core.uncertainty import percentiles, resampled_sums, seed_weights, share_interval
from morpholens.probes.behaviour import predict_classes, sample_by, with_gold_class

PER_GROUP_LENGTHENED, PER_CLASS_LENGTHENED = 17, 102


def inflects_at_start(rows: pd.DataFrame) -> bool:
    places = [edit.place for pair in rows[["lemma", "form"]].head(2000).values for edit in edit_rule(*pair)]
    return places.count("prefix") > places.count("suffix")


def joined(material: str, word: str, segmenter: Segmenter, *, at_end: bool = False) -> str:
    """A compound, in the word's own letter case: See and Hund give Seehund, and See and hund give seehund."""
    if at_end or segmenter.keeps_case:
        return segmenter.join([word, material] if at_end else [material, word])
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
            name: [joined(added, word, scheme.segmenter, at_end=at_end) if added else word for word in rows[name]]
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
                "ending_interval": list(share_interval(part["item"].unique(), _by_seed(part, "ending"))),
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


def _by_seed(part: pd.DataFrame, column: str) -> np.ndarray:
    return part.pivot(index="item", columns="seed", values=column).to_numpy()


def _resampled_change(part: pd.DataFrame) -> np.ndarray:
    wide = part.pivot(index="item", columns="seed", values=["change", "paired"]).astype(float)
    changes, counts = np.split(resampled_sums(wide.index, wide.to_numpy()), 2, axis=1)
    weights = seed_weights(changes.shape[1])
    with np.errstate(invalid="ignore"):
        return (changes * weights).sum(1) / (counts * weights).sum(1)
