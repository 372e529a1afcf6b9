"""The report's sections on data, accuracy and training."""

from typing import Any

import pandas as pd

from morpholens.cards import figures
from morpholens.cards.report import Figure, Section, Table
from morpholens.cards.text import model_note, percent, shown
from morpholens.core.classes import ClassScheme

MAX_CLASSES = 20


def _commonest(table: pd.DataFrame, count: str) -> tuple[pd.DataFrame, str]:
    note = f" Only the {MAX_CLASSES} commonest of {len(table)} classes are shown." if len(table) > MAX_CLASSES else ""
    return table.nlargest(MAX_CLASSES, count).sort_index(), note


def data(facts: dict[str, Any], classes: pd.DataFrame, scheme: ClassScheme) -> Section:
    sizes = ", ".join(f"{count:,} {split}" for split, count in facts["splits"].items())
    seen, (classes, note) = facts["seen_in_training"]["test"], _commonest(classes, "count")
    summary = (
        f"{facts['name']} has {sizes} rows, with {facts['lemmas']:,} lemmas in {facts['cells']:,} cells. "
        f"{seen['lemma']:,} test rows have a lemma that occurs in training, {seen['lemma_and_cell']:,} of them in "
        "the same cell."
    )
    return Section(
        "data",
        "Data",
        [
            summary,
            Figure(figures.bars(classes, "class", "share", scheme.classes), f"Each class's share of all rows.{note}"),
            Table(classes, f"The classes: {scheme.name}. Length is the lemma's, in symbols."),
        ],
    )


def accuracy(metrics: pd.DataFrame, reliability: pd.DataFrame, scheme: ClassScheme) -> Section:
    whole, facts = metrics[metrics["seed"].isna()], metrics.attrs
    overall, (classes, note) = whole.iloc[0], _commonest(whole[whole["by"] == "class"], "total")
    summary = (
        f"The {'ensemble' if 'mean' in facts else 'model'} gets {overall['correct']:,} of {overall['total']:,} "
        "test forms right: "
        f"{percent(overall['accuracy'])} (95% interval {shown(overall['interval'], 'interval')}). The last letter "
        "is right in "
        f"{percent(overall['last_letter_accuracy'])}, and the class in {percent(overall['class_accuracy'])}. "
    )
    for key, text in (("any_variant_accuracy", "With any attested variant"), ("token_accuracy", "By token")):
        summary += f"{text}, it is {percent(overall[key])}. " if key in overall else ""
    if "mean" in facts:
        summary += (
            f"Single seeds score {percent(facts['mean']['accuracy'])} ± {percent(facts['deviation']['accuracy'])}. "
        )
    classes = classes.rename(columns={"group": "class"})[["class", "correct", "total", "accuracy", "interval", "f1"]]
    caption = f"Whole-word accuracy by gold class. Whiskers are 95% intervals that resample lemmas.{note}"
    return Section(
        "accuracy",
        "Accuracy",
        [
            summary + model_note(facts),
            Figure(figures.bars(classes, "class", "accuracy", scheme.classes), caption),
            Table(classes, "F1 compares the predicted form's class with the gold form's.", folded=True),
            Table(
                reliability,
                "Calibration: the answers, grouped by the probability that the model gives them.",
                folded=True,
            ),
        ],
    )


def learning(history: pd.DataFrame) -> Section:
    chart = figures.curves(history, "epoch", "accuracy") | figures.curves(history, "epoch", "loss", shares=False)
    caption = (
        "Validation accuracy with greedy decoding (left), and training loss per word (right). A band spans the seeds."
    )
    return Section("learning", "Learning curves", [Figure(chart, caption)])
