"""The report's sections on probes and interventions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from morpholens.cards import figures
from morpholens.cards.report import Figure, Section, Table
from morpholens.cards.text import intervention_summary, model_note, probe_summary

Tables = Mapping[str, Any]
OUTCOMES = ["corrected", "unchanged", "other class", "ill formed"]


def probes(tables: Tables, classes: Sequence[str]) -> Section:
    rows = tables["rows"]
    last = rows[rows["epoch"] == rows.groupby("seed")["epoch"].transform("max")]
    state, real = rows["component"].iloc[0], last[last["task"] == "class"]
    own = real[real["train_step"] == real["step"]]
    by_class = own.melt(["component", "step"], [f"{name}_f1" for name in classes if f"{name}_f1" in own], "class", "f1")
    by_class["class"] = by_class["class"].str.removesuffix("_f1")
    across = (
        real[real["component"] == state].groupby(["train_step", "step"], sort=False, as_index=False)["macro_f1"].mean()
    )
    blocks: list[Any] = [
        "Linear probes read a label from the encoder: by default, the class that the model will predict. Step 1 "
        "follows the first token; step -2 follows the last letter, and -1 the end of the word. " + model_note(tables),
        Figure(
            figures.steps(by_class[by_class["component"] == state], "step", "f1", by="class", order=classes),
            f"How each class becomes readable from {state} as the word is read. A band spans probes and seeds.",
        ),
        Figure(
            figures.steps(by_class, "step", "f1", by="class", order=classes, panels="component"),
            "The same for each component.",
        ),
        Table(
            probe_summary(last),
            "Macro F1 by step. The control task has random labels; baselines use the probes' own rows.",
        ),
        Figure(
            figures.heat_map(across, "step", "train_step", "macro_f1"),
            "Macro F1 of probes trained at one step, at every step.",
        ),
    ]
    final = rows[
        rows["task"].isin(["class", "control"])
        & (rows["component"] == state)
        & (rows["train_step"] == -1)
        & (rows["step"] == -1)
    ]
    if final.groupby("seed")["epoch"].nunique().max() > 1:
        chart = figures.curves(final, "epoch", "macro_f1", by="task", order=["class", "control"])
        blocks.append(Figure(chart, "Final-step probes over training. The gap between the lines is their selectivity."))
    if "word" in tables:
        word = tables["word"].groupby(["step", "token", "class"], as_index=False)["share"].mean()
        word["read"] = word["step"].astype(str) + " " + word["token"]
        blocks.append(
            Figure(figures.stacked(word, "read", classes), "The probes' belief after each token of one word.")
        )
    if len(tables.get("maps", [])):
        blocks += maps(tables["maps"], last.loc[last["task"] == "sparse", "sparsity"].mean())
    return Section("probes", "Probes", blocks)


def maps(points: pd.DataFrame, sparsity: float) -> Iterator[Any]:
    letter = points["last_letter"]
    points = points.assign(
        last_letter=letter.where(letter.isin(letter.value_counts().index[:6]), "other"),
        final_vowel=letter.where(letter.isin(letter[points["final"] == "vowel"].value_counts().index[:6]), "other"),
        features=points["features"].where(
            points["features"].isin(points["features"].value_counts().index[:6]), "other"
        ),
        x=np.round(points["x"].astype(float), 1),
        y=np.round(points["y"].astype(float), 1),
    )
    yield (
        f"Sparse probes drop {sparsity:.0%} of their weights. Each row below maps the dimensions that all five "
        "keep for "
        "one class, with t-SNE. Strong dots are words to which the probes give that class. Point at a dot for its word."
    )
    for (seed, name, dimensions), own in points.groupby(["seed", "class", "dimensions"], sort=False):
        chart = figures.scatter_row(own, ["features", "length", "last_letter", "final_vowel"], points)
        yield Figure(chart, f"{name}, seed {seed}: {dimensions} dimensions.", folded=seed != points["seed"].iloc[0])


def interventions(tables: Tables, classes: Sequence[str]) -> Section:
    summary = intervention_summary(tables["rows"])
    names = {f"{name.replace(' ', '_')}_share": name for name in OUTCOMES}
    long = summary.rename(columns=names).melt(["direction", "class"], OUTCOMES, "outcome", "share").dropna()
    long["condition"] = long["direction"] + ", " + long["class"]
    blocks: list[Any] = [
        "Test words with a well-formed prediction of the wrong class get one gradient step on the encoder's final "
        "state, towards their gold class. If the model uses what the probe reads, that corrects more than the "
        "controls do.",
        Figure(
            figures.stacked(long, "condition", OUTCOMES, by="outcome"),
            "Outcomes by the step's direction and the gold class.",
        ),
        Table(summary, "Harm is the share of right answers that the same step makes wrong.", folded=True),
    ]
    if "sweep" in tables:
        sweep = tables["sweep"][tables["sweep"]["class"] != "all"].dropna(subset="corrected_share")
        for column, text in (("corrected_share", "Corrections"), ("ill_formed_share", "Ill-formed outputs")):
            chart = figures.curves(sweep, "alpha", column, by="class", order=classes, panels="direction")
            blocks.append(
                Figure(chart, f"{text} by the step's size, on the validation words on which alpha was chosen.")
            )
    return Section("interventions", "Interventions", blocks)
