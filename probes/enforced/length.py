"""Enforced length (Dankers et al. 2021, Figure 4b), told apart from failure to copy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from morpholens.core.classes import BOUNDARY, OTHER, ClassScheme
from morpholens.core.edits import edit_rule, kept_blocks
from morpholens.core.language import Language
from morpholens.core.results import Estimate
from morpholens.core.rows import ROW, by_seed, sample_by
from morpholens.core.symbols import Segmenter
from morpholens.core.uncertainty import LEVEL, difference, family_level, mean_change, share_interval
from morpholens.probes.classes import predict_classes, with_gold_class
from morpholens.systems.protocol import Inflects

PER_GROUP, PER_CLASS = 17, 102


def inflects_at_start(rows: pd.DataFrame, segmenter: Segmenter) -> bool:
    pairs = rows[["lemma", "form"]].head(2000).values
    places = [edit.place for lemma, form in pairs for edit in edit_rule(segmenter.split(lemma), segmenter.split(form))]
    return places.count("prefix") > places.count("suffix")


def compound(material: str, word: str, segmenter: Segmenter, *, at_end: bool = False) -> str:
    """In the word's letter case: See and Hund give Seehund, and See and hund give seehund."""
    if at_end or segmenter.keeps_case:
        return segmenter.join([word, material] if at_end else [material, word])
    if word[:1].isupper():
        return material[:1].upper() + material[1:] + segmenter.fold(word[:1]) + word[1:]
    return segmenter.fold(material) + word


def class_by_ending(scheme: ClassScheme, lemma: str, form: str) -> str:
    """The paper's looser rule: an ending that the lemma lacks decides, whatever became of the stem."""
    lemma_symbols, form_symbols = _symbols(lemma, scheme), _symbols(form, scheme)
    for pattern in scheme.patterns:
        if pattern.lemma == "~" and pattern.form.startswith("~"):
            ending = "".join(scheme.segmenter.split(pattern.form.lstrip("~*")))
            is_added = _ends_in(form_symbols, ending) and not _ends_in(lemma_symbols, ending)
            if is_added if ending else form_symbols == lemma_symbols:
                return pattern.name
    return scheme.classify([lemma], [form])[0]


def length_sample(rows: pd.DataFrame, scheme: ClassScheme, language: Language) -> pd.DataFrame:
    """Words of each class, balanced for features and final vowel as far as the data allows."""
    rows = with_gold_class(rows[ROW], scheme, language)
    rows = sample_by(rows[rows["gold_class"] != OTHER], ["gold_class", "features", "final"], PER_GROUP)
    return sample_by(rows, ["gold_class"], PER_CLASS)


def enforce_length(system: Inflects, rows: pd.DataFrame, scheme: ClassScheme, additions: Sequence[str]) -> pd.DataFrame:
    """Predictions with each of `additions` at the word's uninflected end, and with none.

    `rows` have a `gold_class`. The stem is `intact` if the prediction holds all that the lengthened word should keep.
    """
    at_end = inflects_at_start(rows, scheme.segmenter)
    tables = [predict_classes(system, rows.assign(added=""), scheme)]
    for added in dict.fromkeys(additions):
        words = {
            name: [compound(added, word, scheme.segmenter, at_end=at_end) for word in rows[name]]
            for name in ("lemma", "form")
        }
        tables.append(predict_classes(system, rows.assign(added=added, **words), scheme))
    table = pd.concat(tables, ignore_index=True)
    triples = table[["lemma", "form", "prediction"]].values.tolist()
    return table.assign(
        by_ending=[class_by_ending(scheme, lemma, prediction) for lemma, _, prediction in triples],
        intact=[_keeps_stem(*(_symbols(word, scheme) for word in triple)) for triple in triples],
    )


def length_effects(table: pd.DataFrame) -> pd.DataFrame:
    """How often each class survives lengthening, by three rules.

    The difference is paired, over words whose stem is intact with and without the material. A shortcut is
    claimed only if it is below zero, and below the other classes' difference, by intervals that hold for all classes
    and additions together.
    """
    table = table.assign(kept=table["class"] == table["gold_class"])
    plain, records = table[table["added"] == ""], []
    level = family_level((table["added"].nunique() - 1) * table["gold_class"].nunique())
    for added, rows in table.groupby("added", sort=False):
        paired = rows["intact"].to_numpy() & plain["intact"].to_numpy()
        rows = rows.assign(paired=paired, change=(rows["kept"].to_numpy(int) - plain["kept"].to_numpy(int)) * paired)
        for name, of_class in rows.groupby("gold_class"):
            others = rows[rows["gold_class"] != name]
            record = {"class": name, "added": added} | _survival(of_class)
            if added and of_class["paired"].any() and others["paired"].any():
                record |= _difference(of_class, others, level)
            records.append(record)
    return pd.DataFrame(records).sort_values("class", kind="stable", ignore_index=True)


def _survival(rows: pd.DataFrame) -> dict[str, Any]:
    keeps_ending = by_seed(rows, rows["by_ending"] == rows["gold_class"])
    return {
        "ending_share": keeps_ending.mean(),
        "ending_interval": share_interval(np.arange(len(keeps_ending)), keeps_ending),
        "strict_share": rows["kept"].mean(),
        "copy_rate": rows["intact"].mean(),
        "intact_share": rows.loc[rows["intact"], "kept"].mean(),
    }


def _difference(of_class: pd.DataFrame, others: pd.DataFrame, level: float) -> dict[str, Any]:
    change, control = _change(of_class, level), _change(others, level)
    return {
        "difference": change.value,
        "interval": _change(of_class, LEVEL).ends,
        "corrected_interval": change.ends,
        "control_difference": control.value,
        "shortcut": change.ends[1] < 0 and difference(control, change).ends[1] < 0,
    }


def _change(rows: pd.DataFrame, level: float) -> Estimate:
    lemmas = by_seed(rows, rows["lemma"])[:, 0]
    return mean_change(lemmas, by_seed(rows, rows["change"]), by_seed(rows, rows["paired"]), level)


def _symbols(word: str, scheme: ClassScheme) -> tuple[str, ...]:
    return tuple(map(scheme.fold, scheme.segmenter.split(word)))


def _ends_in(symbols: Sequence[str], ending: str) -> bool:
    return any("".join(symbols[start:]) == ending for start in range(len(symbols)))


def _keeps_stem(lemma: Sequence[str], form: Sequence[str], prediction: Sequence[str]) -> bool:
    def marked(symbols: Sequence[str]) -> str:
        return BOUNDARY.join(["", *symbols, ""])

    return all(marked(lemma[start : start + size]) in marked(prediction) for start, _, size in kept_blocks(lemma, form))
