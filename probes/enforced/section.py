import pandas as pd

from morpholens.cards import figures
from morpholens.cards.report import Block, Figure, Table
from morpholens.probes.classes import MAX_DRAWN_CLASSES
from morpholens.probes.enforced.analysis import Enforced

RULES = {"ending_share": "ending alone", "strict_share": "strict", "intact_share": "intact stems"}


def blocks(result: Enforced) -> list[Block]:
    found: list[Block] = [note] if (note := result.notes.on_training_rows()) else []
    if result.enforced_features is not None:
        found.append(_features(result.enforced_features, result.scheme.classes))
    if result.enforced_length is not None:
        found += _length(result.enforced_length, result.scheme.classes)
    return found


def _features(by_seed: pd.DataFrame, classes: list[str]) -> Figure:
    shares = by_seed.groupby(["enforced", "when", "class"], as_index=False)["share"].mean()
    shares = shares.assign(condition=shares["when"] + " " + shares["enforced"])
    shares = shares.sort_values(["enforced", "when"], ascending=[True, False])
    caption = "Predicted classes of validation words before and after they are given a feature that they lack."
    return Figure(figures.stacked(shares, "condition", classes), "Classes with a feature enforced", caption)


def _length(effects: pd.DataFrame, classes: list[str]) -> list[Block]:
    named = effects.rename(columns=RULES).replace({"added": {"": "none"}})
    long = named.melt(["class", "added"], list(RULES.values()), "rule", "share")
    long = long[long["class"].isin(classes[:MAX_DRAWN_CLASSES])]
    chart = figures.steps(long, "added", "share", by="rule", order=list(RULES.values()), panels="class")
    title = "Words that keep their class when lengthened"
    caption = (
        "“Ending alone” asks only for the class's ending, “strict” also for the stem, and “intact stems” counts only "
        "words whose stem was copied. The gap between the lines is failure to copy."
    )
    legend = (
        "The difference is over words whose stem is copied both times, and is negative where they lose their class; "
        "the control is the other classes'. Corrected intervals hold for all rows together."
    )
    return [Figure(chart, title, caption), Table(effects, title, legend, folded=True)]
