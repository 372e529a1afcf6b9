import numpy as np
import pandas as pd

from morpholens.cards import figures
from morpholens.cards.report import Block, Figure, Table
from morpholens.error_analysis.errors.analysis import ErrorAnalysis
from morpholens.error_analysis.errors.browser import ErrorBrowser

MAX_LISTED, MAX_CELLS = 20_000, 15
DIRECTIONS = "Errors that go towards a word's default class or away from it, each with an example."
DIFFERENCES = "From the gold form to the prediction, with an example. -x is a missing letter, and +x one too many."


def blocks(result: ErrorAnalysis) -> list[Block]:
    if result.rows.empty:
        return [result.paragraph()]
    found: list[Block] = [
        result.paragraph(),
        *_categories(result.categories),
        *([Table(result.directions, "Directions of errors", DIRECTIONS)] if len(result.directions) else []),
        Table(result.confusions, "The commonest differences", DIFFERENCES, folded=True),
        *_accuracy(result.accuracy),
        *([_class_confusions(result.class_confusions)] if len(result.class_confusions) else []),
    ]
    is_cut = len(result.rows) > MAX_LISTED
    caption = f"Only the first {MAX_LISTED:,} are listed; save all with errors --out FILE.tsv." if is_cut else ""
    return [*found, ErrorBrowser(result.rows.head(MAX_LISTED), "All errors", caption)]


def _class_confusions(table: pd.DataFrame) -> Table:
    counts = table.set_index("gold class").to_numpy()
    caption = (
        f"Rows by gold class (down) and predicted class (across). {counts.sum() - np.trace(counts):,} are off the "
        "diagonal. That is not the count of the category wrong-class: it also has garbled forms, which are of the "
        "class “other”, attested variants, and errors that another category explains."
    )
    return Table(table, "Gold and predicted classes", caption, folded=True)


def _categories(table: pd.DataFrame) -> list[Block]:
    overall = table[table["part_of_speech"] == "all"]
    caption = (
        "Each category's share of the errors; an error can be in several. The black mark is its share of random "
        "slips in the same places, so only a bar well beyond its mark tells something about the system."
    )
    by_part = table.pivot(index="category", columns="part_of_speech", values="share").drop(columns="all")
    wide = overall.drop(columns="part_of_speech").join(by_part.add_suffix("_share"), on="category")
    return [
        Figure(figures.bars(overall, "category", "share", reference="chance_share"), "Categories of errors", caption),
        Table(wide, "Categories of errors", "An attested label rests on a form or rule in the data.", folded=True),
    ]


def _accuracy(table: pd.DataFrame) -> list[Block]:
    cells, lengths, seen = (table[table["by"] == by].drop(columns="by") for by in ("cell", "length", "seen"))
    worst = cells.nlargest(MAX_CELLS, "errors").rename(columns={"group": "cell"})
    lengths = lengths[lengths["total"] >= lengths["total"].max() / 50].rename(columns={"group": "length"})
    by_cell = f"Only the {len(worst)} cells with the most errors, of {len(cells)}." if len(worst) < len(cells) else ""
    by_length = "Length is the lemma's, in symbols. The rarest lengths are left out."
    found: list[Block] = [
        Figure(figures.bars(worst, "cell", "accuracy"), "Accuracy by cell", by_cell, folded=True),
        Figure(figures.curves(lengths, "length", "accuracy"), "Accuracy by length", by_length, folded=True),
    ]
    if len(seen):
        found.append(Table(seen, "Accuracy by whether lemma and cell occur in training", folded=True))
    return found
