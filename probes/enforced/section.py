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
    return Figure(figures.stacked(shares, "condition", classes), caption)


def _length(effects: pd.DataFrame, classes: list[str]) -> list[Block]:
    named = effects.rename(columns=RULES).replace({"added": {"": "none"}})
    long = named.melt(["class", "added"], list(RULES.values()), "rule", "share")
    long = long[long["class"].isin(classes[:MAX_DRAWN_CLASSES])]
    chart = figures.steps(long, "added", "share", by="rule", order=list(RULES.values()), panels="class")
    caption = "How often words keep their class when material is added. The gap between the lines is failure to copy."
    legend = (
        "The difference is over words whose stem is copied both times; the control is the other classes'. Corrected "
        "intervals hold for all rows together."
    )
    return [Figure(chart, caption), Table(effects, legend, folded=True)]
