from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from morpholens.cards import figures
from morpholens.cards.report import Block, Figure, Table
from morpholens.cards.text import TEMPLATES
from morpholens.core.edits import edit_rule
from morpholens.core.symbols import Segmenter
from morpholens.error_analysis.errors.analysis import ErrorAnalysis

MAX_LISTED, MAX_CELLS = 20_000, 15
DIRECTIONS = "Errors that go towards a word's default class or away from it, each with an example."
BROWSER = Path(__file__).with_name("browser.html")


@dataclass(frozen=True)
class ErrorBrowser(Table):
    """A table with a search box and filters."""

    segmenter: Segmenter = field(default_factory=Segmenter)
    needs_page = True

    def html(self) -> str:
        return TEMPLATES.from_string(BROWSER.read_text(encoding="utf-8")).render(browser=self)

    def pieces(self, form: str, prediction: str) -> list[tuple[str, str, str]]:
        """Stretches of (kept, deleted, inserted) text from the form to the prediction."""
        symbols, pieces, end = self.segmenter.split(form), [], 0
        for edit in edit_rule(symbols, self.segmenter.split(prediction)):
            pieces.append((self._text(symbols[end : edit.start]), self._text(edit.deleted), self._text(edit.inserted)))
            end = edit.end
        return [*pieces, (self._text(symbols[end:]), "", "")]

    def _text(self, symbols: Sequence[str]) -> str:
        return self.segmenter.join([*symbols, ""])


def blocks(result: ErrorAnalysis) -> list[Block]:
    if result.rows.empty:
        return [result.paragraph()]
    found: list[Block] = [
        result.paragraph(),
        *_categories(result.categories),
        *([Table(result.directions, DIRECTIONS)] if len(result.directions) else []),
        Table(result.confusions, "The commonest differences from the gold form to the prediction, with an example."),
        *_accuracy(result.accuracy),
    ]
    if len(result.class_confusions):
        found.append(Table(result.class_confusions, "Rows by gold class (down) and predicted class (across)."))
    caption = "Orange letters are missing from the prediction, and blue ones should not be in it."
    if len(result.rows) > MAX_LISTED:
        caption += f" Only the first {MAX_LISTED:,} are listed; save all with --out FILE.tsv."
    return [*found, ErrorBrowser(result.rows.head(MAX_LISTED), caption, segmenter=result.segmenter)]


def _categories(table: pd.DataFrame) -> list[Block]:
    overall = table[table["part_of_speech"] == "all"]
    caption = (
        "Each category's share of the errors; an error can be in several. The black mark is its share of random "
        "slips in the same places, so only a bar well beyond its mark tells something about the system."
    )
    by_part = table.pivot(index="category", columns="part_of_speech", values="share").drop(columns="all")
    wide = overall.drop(columns="part_of_speech").join(by_part.add_suffix("_share"), on="category")
    return [
        Figure(figures.bars(overall, "category", "share", reference="chance_share"), caption),
        Table(wide, "Attested labels rest on a form or rule found in the data; the others are inferred."),
    ]


def _accuracy(table: pd.DataFrame) -> list[Block]:
    cells, lengths, seen = (table[table["by"] == by].drop(columns="by") for by in ("cell", "length", "seen"))
    worst = cells.nlargest(MAX_CELLS, "errors")
    lengths = lengths[lengths["total"] >= lengths["total"].max() / 50].rename(columns={"group": "length"})
    by_cell = f"Accuracy in the {len(worst)} cells with the most errors, of {len(cells)}."
    by_length = "Accuracy by the lemma's length, without the rarest lengths."
    found: list[Block] = [
        Figure(figures.bars(worst, "group", "accuracy"), by_cell),
        Figure(figures.curves(lengths, "length", "accuracy"), by_length),
    ]
    if len(seen):
        found.append(Table(seen, "Accuracy by whether the lemma and the cell occur in training."))
    return found
