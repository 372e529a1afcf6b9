"""The report's section on errors."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from morpholens.cards import figures
from morpholens.cards.report import Figure, Section, Table
from morpholens.cards.text import errors_summary
from morpholens.core.edits import edit_rule
from morpholens.core.symbols import Packing, Segmenter

MAX_LISTED, MAX_CELLS = 20_000, 15


@dataclass(frozen=True)
class ErrorBrowser:
    """A table with a search box and filters."""

    rows: pd.DataFrame
    caption: str
    segmenter: Segmenter
    kind = "error_browser"

    def pieces(self, form: str, prediction: str) -> list[tuple[str, ...]]:
        """Stretches of (kept, deleted, inserted) text from the form to the prediction."""
        result, end, packing = [], 0, Packing(self.segmenter)
        form, prediction, gap = packing.pack(form), packing.pack(prediction), self.segmenter.join(["", ""])
        for start, deleted, inserted, _ in edit_rule(form, prediction):
            result.append((form[end:start], deleted, inserted))
            end = start + len(deleted)
        return [tuple(own and packing.unpack(own) + gap for own in piece) for piece in [*result, (form[end:], "", "")]]


def error_section(errors: pd.DataFrame, summaries: dict[str, Any], segmenter: Segmenter) -> Section:
    blocks: list[Any] = [errors_summary(len(errors), summaries)]
    if len(errors):
        cut = (
            f" Only the first {MAX_LISTED:,} are listed; save all with --out FILE.tsv."
            if len(errors) > MAX_LISTED
            else ""
        )
        blocks += [
            *_categories(summaries["categories"]),
            Table(
                summaries["confusions"],
                "The commonest differences from the gold form to the prediction, with an example.",
            ),
            *_accuracy(summaries["accuracy"]),
        ]
        if len(summaries["class_confusions"]):
            blocks.append(
                Table(summaries["class_confusions"], "Rows by gold class (down) and predicted class (across).")
            )
        caption = f"Orange letters are missing from the prediction, and blue ones should not be in it.{cut}"
        blocks.append(ErrorBrowser(errors.head(MAX_LISTED), caption, segmenter))
    return Section("errors", "Errors", blocks)


def _categories(table: pd.DataFrame) -> list[Any]:
    overall = table[table["part_of_speech"] == "all"]
    caption = (
        "Each category's share of the errors; an error can be in several. The black mark is its share of forms with "
        "one random letter changed, so only a bar well beyond its mark tells something about the system."
    )
    blocks: list[Any] = [Figure(figures.bars(overall, "category", "share", reference="chance_share"), caption)]
    shares = (
        table.pivot(index="category", columns="part_of_speech", values="share").drop(columns="all").add_suffix("_share")
    )
    wide = overall.drop(columns="part_of_speech").join(shares, on="category")
    return [
        *blocks,
        Table(wide, "Attested labels rest on a form or rule found in the data; the others are inferred."),
    ]


def _accuracy(table: pd.DataFrame) -> list[Any]:
    cells, lengths, seen = (table[table["by"] == by].drop(columns="by") for by in ("cell", "length", "seen"))
    worst = cells.loc[(cells["total"] - cells["correct"]).nlargest(MAX_CELLS).index]
    lengths = lengths[lengths["total"] >= lengths["total"].max() / 50].rename(columns={"group": "length"})
    blocks = [
        Figure(
            figures.bars(worst, "group", "accuracy"),
            f"Accuracy in the {len(worst)} cells with the most errors, of {len(cells)}.",
        ),
        Figure(
            figures.curves(lengths, "length", "accuracy"),
            "Accuracy by the lemma's length, without the rarest lengths.",
        ),
    ]
    return [
        *blocks,
        *([Table(seen, "Accuracy by whether the lemma and the cell occur in training.")] if len(seen) else []),
    ]
