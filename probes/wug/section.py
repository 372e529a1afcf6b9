from dataclasses import replace

import pandas as pd

from morpholens.cards import figures
from morpholens.cards.report import Block, Figure, Heading, Table
from morpholens.probes.wug.analysis import GROUP_CAPTION, LISTED_WORDS, WugTest

SPEAKERS = (
    "The 95% intervals are over words and seeds. Class frequencies alone give a high r; "
    "r within counts only what depends on the word."
)


def blocks(result: WugTest) -> list[Block]:
    shares, rows, classes = result.shares, result.rows, result.scheme.classes
    is_plain = shares["compound"] == ""
    shares = shares.assign(condition=shares["features"].where(is_plain, shares["compound"]) + " " + shares["group"])
    plain, compounds = shares[is_plain], shares[~is_plain]
    words = ", ".join(rows.loc[rows["compound"] == "", "lemma"].unique()[:LISTED_WORDS])
    chosen = plain.loc[plain["share"] > 0, ["condition", "class", "share", "interval"]]
    found: list[Block] = [
        f"The nonce words: {words}.",
        str(result.notes),
        Figure(figures.stacked(plain, "condition", classes), "Classes given to nonce words", "Over all seeds."),
        Table(chosen, "Classes given to nonce words", "Intervals allow for words and seeds.", folded=True),
    ]
    if len(compounds):
        chart = figures.stacked(compounds, "condition", classes)
        found.append(Figure(chart, "Classes given to nonce words as the heads of compounds", folded=True))
    if len(result.group_effect):
        found.append(Table(result.group_effect, "Differences between groups of words", GROUP_CAPTION, folded=True))
    if len(result.speakers):
        found.append(Table(result.speakers, "Correlation with speakers", SPEAKERS, folded=True))
    if result.rated_forms is not None:
        found += [_scatter_plot(result.rated_forms, classes), replace(result.ratings_table(), folded=True)]
    if "reason" in rows:
        found.append(Table(rows[["lemma", "features", "prediction", "reason"]], "Why it answers so", folded=True))
    if result.enforced:
        found += [Heading(result.enforced.title), *result.enforced.blocks()]
    return found


def _scatter_plot(forms: pd.DataFrame, classes: list[str]) -> Figure:
    groups = forms["group"].unique().tolist()
    by, order = ("class", classes) if set(groups) <= set(classes) else ("group", groups)
    points = forms.assign(**{by: forms["group"]})
    chart = figures.named_points(points, "probability", "rating", "form", by=by, order=order, panels="system")
    return Figure(chart, "Speakers' ratings and the systems' probabilities", "Point at a dot for its form.")
