from collections.abc import Iterator

import pandas as pd

from morpholens.cards import figures
from morpholens.cards.report import Block, Figure, Table
from morpholens.cards.text import joined
from morpholens.core.classes import OTHER
from morpholens.probes.probing.analysis import Probing, f1_by_step
from morpholens.probes.probing.findings import at_last_epoch
from morpholens.probes.probing.seed_probes import LAST_STEP

MAX_COLOURS = 6
COMPONENTS = "In an LSTM, h is the hidden state, c the memory cell, and i, f and o the input, forget and output gates."
METHOD = (
    "Linear probes read a label from the encoder: by default, the class that the model will predict. Step 1 follows "
    "the first token; step -2 follows the last letter, and -1 the end of the word."
)


def blocks(result: Probing) -> list[Block]:
    last, state = at_last_epoch(result.rows), result.rows["component"].iloc[0]
    real = last[last["task"] == "class"]
    across = real[real["component"] == state].groupby(["train_step", "step"], sort=False, as_index=False)["macro_f1"]
    found: list[Block] = [
        joined(METHOD, str(result.notes)),
        *_by_class(real, state, result.classes),
        Table(
            f1_by_step(last), "Macro F1 by step", "The control task has random labels; baselines use the probes' rows."
        ),
        Figure(
            figures.heat_map(across.mean(), "step", "train_step", "macro_f1"),
            "Macro F1 of probes trained at one step, at every step",
            folded=True,
        ),
        *_over_training(result.rows, state),
    ]
    if result.word is not None:
        word = result.word.groupby(["step", "token", "class"], as_index=False)["share"].mean()
        word["read"] = word["step"].astype(str) + " " + word["token"]
        chart = figures.stacked(word, "read", result.classes)
        found.append(Figure(chart, "The probes' belief after each token of one word"))
    if result.maps is not None and len(result.maps):
        found += map_blocks(result.maps, last["sparsity"].mean())
    return found


def _by_class(real: pd.DataFrame, state: str, classes: list[str]) -> list[Figure]:
    columns = [f"{name}_f1" for name in classes if f"{name}_f1" in real]
    long = real[real["train_step"] == real["step"]].melt(["component", "step"], columns, "class", "f1")
    long["class"] = long["class"].str.removesuffix("_f1")
    of_state = figures.steps(long[long["component"] == state], "step", "f1", by="class", order=classes)
    of_each = figures.steps(long, "step", "f1", by="class", order=classes, panels="component")
    return [
        Figure(
            of_state, f"How each class becomes readable from {state}", f"A band spans probes and seeds. {COMPONENTS}"
        ),
        Figure(of_each, "How each class becomes readable from each component", COMPONENTS, folded=True),
    ]


def _over_training(rows: pd.DataFrame, state: str) -> Iterator[Figure]:
    rows = rows[rows["task"].isin(["class", "control"]) & (rows["component"] == state)]
    rows = rows[(rows["train_step"] == LAST_STEP) & (rows["step"] == LAST_STEP)]
    if rows.groupby("seed")["epoch"].nunique().max() > 1:
        chart = figures.curves(rows, "epoch", "macro_f1", by="task", order=["class", "control"])
        yield Figure(chart, "Final-step probes over training", "The gap between the lines is their selectivity.")


def map_blocks(points: pd.DataFrame, sparsity: float) -> Iterator[Block]:
    letter = points["last_letter"]
    points = points.assign(
        last_letter=_commonest(letter, letter),
        final_vowel=_commonest(letter, letter[points["final"] == "vowel"]),
        features=_commonest(points["features"], points["features"]),
        x=points["x"].astype(float).round(1),
        y=points["y"].astype(float).round(1),
    )
    yield (
        f"Sparse probes drop {sparsity:.0%} of their weights. Each figure below maps the dimensions that all five keep "
        "for one class, with t-SNE. Strong dots are words to which the probes give that class. Point at a dot for its "
        "word."
    )
    for (seed, name, dimensions), of_map in points.groupby(["seed", "class", "dimensions"], sort=False):
        chart = figures.scatter_row(of_map, ["features", "length", "last_letter", "final_vowel"], points)
        yield Figure(chart, f"Map of the class {name}, seed {seed}", f"From {dimensions} dimensions.", folded=True)


def _commonest(values: pd.Series, among: pd.Series) -> pd.Series:
    return values.where(values.isin(among.value_counts().index[:MAX_COLOURS]), OTHER)
