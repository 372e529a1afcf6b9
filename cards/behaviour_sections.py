"""The report's sections on baselines and behavioural tests."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from morpholens.cards import figures
from morpholens.cards.report import Figure, Section, Table
from morpholens.cards.text import model_note, percent
from morpholens.core.classes import OTHER

Tables = Mapping[str, Any]
MAX_CLASSES, MAX_TREE_ROWS, MIN_WORDS = 6, 120, 20


def systems(accuracy: pd.DataFrame, related_share: float, nodes: pd.DataFrame) -> Section:
    legend = (
        "analogy copies the training words that end most alike, atp follows the Tolerance Principle, and "
        "majority takes "
        f"the commonest class for the features and last two letters. {percent(related_share)} of the test lemmas "
        "have a "
        "relative: they end in a training lemma with the same features, as a compound ends in its head."
    )
    caption = "Test accuracy, as the mean of each system's seeds. Whiskers are 95% intervals over lemmas and seeds."
    chart = figures.bars(accuracy, "system", "accuracy")
    return Section(
        "systems", "Systems", [Figure(chart, caption), Table(accuracy, legend), replace(tree(nodes), folded=True)]
    )


def tree(nodes: pd.DataFrame) -> Figure:
    cut = f" Only the first {MAX_TREE_ROWS} of its {len(nodes)} nodes are drawn." if len(nodes) > MAX_TREE_ROWS else ""
    caption = f"The tree that atp grew. Each question's answers stand below it.{cut}"
    return Figure(figures.tree(nodes.head(MAX_TREE_ROWS)), caption)


def reliance(table: pd.DataFrame) -> Section:
    caption = (
        "One part of a validation word is replaced by another training word's. The bar is the share of words whose "
        "predicted prefix or suffix then changes: the longer, the more the model relies on that part."
    )
    blocks = [
        Figure(figures.bars(table, "changed", "share"), caption),
        Table(table, "The same, with 95% intervals.", folded=True),
    ]
    return Section("reliance", "What the choice rests on", blocks)


def classes_over_training(tables: Tables, classes: Sequence[str], system: str) -> Section:
    curves, shares = tables["learning_curves"], tables["overgeneralisation"]
    shown = [name for name in classes if name != OTHER and name in set(curves["gold_class"])][:MAX_CLASSES]
    curves = curves[curves["gold_class"].isin(shown)].rename(columns={"gold_class": "class"})
    whole, split = curves[curves["final"] == "any"], curves[curves["final"] != "any"].query(f"total >= {MIN_WORDS}")
    wrong = shares[
        shares["gold_class"].isin(shown) & shares["class"].isin(shown) & (shares["class"] != shares["gold_class"])
    ]
    blocks = []
    if len(whole):
        chart = figures.curves(whole, "epoch", "accuracy", by="class", order=classes)
        blocks.append(Figure(chart, "Accuracy on a sample of each class's training words. A band spans the seeds."))
    if len(split):
        chart = figures.curves(split, "epoch", "accuracy", by="final", order=["vowel", "consonant"], panels="class")
        blocks.append(Figure(chart, "The same by the lemma's final letter, where there are enough words."))
    if len(wrong):
        chart = figures.curves(wrong, "epoch", "share", by="class", order=classes, panels="gold_class")
        blocks.append(Figure(chart, "Overgeneralisation: the share of each panel's words that get another class."))
    if len(regularised := tables.get("overregularisation", [])):
        chart = figures.curves(regularised, "epoch", "share", by="counted", order=["types", "tokens"])
        caption = "Overregularisation: the share of irregular training words that get a regular form, as in “goed”."
        blocks.append(Figure(chart, caption))
    if "wug_by_epoch" in tables:
        chart = figures.curves(tables["wug_by_epoch"], "epoch", "share", by="class", order=classes, panels="features")
        blocks.append(Figure(chart, "The classes that it gives to words that do not exist."))
    return Section(
        "classes-over-training", f"Classes as {system} learns", blocks or ["The data has no classes to follow."]
    )


def wug(tables: Tables, classes: Sequence[str]) -> Section:
    shares, rows = tables["shares"], tables["rows"]
    shares = shares.assign(
        condition=(shares["compound"].where(shares["compound"] != "", shares["features"]) + " " + shares["group"])
    )
    plain, compounds = shares[shares["compound"] == ""], shares[shares["compound"] != ""]
    words = ", ".join(rows.loc[rows["compound"] == "", "lemma"].unique()[:30])
    blocks: list[Any] = [
        f"The model inflects words that do not exist: {words}. {model_note(tables)}",
        Figure(figures.stacked(plain, "condition", classes), "The classes of its answers, over all seeds."),
        Table(
            plain[plain["share"] > 0][["condition", "class", "share", "interval"]],
            "Intervals resample words and seeds.",
            folded=True,
        ),
    ]
    if len(compounds):
        blocks.append(
            Figure(figures.stacked(compounds, "condition", classes), "The same words as the heads of compounds.")
        )
    if tables["group_effect"]["p_value"].notna().any():
        blocks.append(
            Table(
                tables["group_effect"],
                "Paired t-tests over seeds, uncorrected for their number.",
                folded=True,
            )
        )
    if len(tables["speakers"]):
        caption = (
            "Correlation with speakers, with 95% intervals over words and seeds. Class frequencies alone give a high "
            "r; r within counts only what depends on the word."
        )
        blocks.append(Table(tables["speakers"], caption))
    return Section("wug", "Wug test", blocks)


def enforced(tables: Tables, classes: Sequence[str]) -> Section:
    blocks: list[Any] = []
    if "enforced_features" in tables:
        shares = tables["enforced_features"].groupby(["enforced", "when", "class"], as_index=False)["share"].mean()
        shares = shares.assign(condition=shares["when"] + " " + shares["enforced"]).sort_values(
            ["enforced", "when"], ascending=[True, False]
        )
        caption = "Predicted classes of validation words before and after they are given a feature that they lack."
        blocks.append(Figure(figures.stacked(shares, "condition", classes), caption))
    if "enforced_length" in tables:
        effects = tables["enforced_length"]
        found = effects.loc[effects.get("shortcut", pd.Series(False, effects.index)).eq(True), "class"].unique()
        rules = {"ending_share": "ending alone", "strict_share": "strict", "intact_share": "intact stems"}
        long = (
            effects.rename(columns=rules)
            .replace({"added": {"": "none"}})
            .melt(["class", "added"], list(rules.values()), "rule", "share")
        )
        long = long[long["class"].isin(classes[:MAX_CLASSES])]
        blocks += [
            f"On intact stems, lengthening costs {', '.join(found)} more than the other classes: a length shortcut."
            if len(found)
            else "On intact stems, lengthening costs no class more than the others: no length shortcut shows.",
            Figure(
                figures.steps(long, "added", "share", by="rule", order=list(rules.values()), panels="class"),
                "How often words keep their class when material is added. The gap between the lines is failure "
                "to copy.",
            ),
            Table(
                effects,
                "The difference is over words whose stem is copied both times; the control is the other classes'.",
                folded=True,
            ),
        ]
    return Section("enforced", "Enforced features and length", blocks)
