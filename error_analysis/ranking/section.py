from dataclasses import replace

import pandas as pd

from morpholens.cards import figures
from morpholens.cards.report import Block, Figure, Table
from morpholens.cards.text import percent
from morpholens.error_analysis.ranking.analysis import Ranking

MAX_TREE_ROWS = 120
HEADINGS = {"with_relative_accuracy": "with a relative", "without_relative_accuracy": "without one"}


def blocks(result: Ranking) -> list[Block]:
    caption = "The mean of each system's seeds. Whiskers are 95% intervals over lemmas and seeds."
    legend = (
        f"{percent(result.related_share)} of the test lemmas have a relative: they end in a training lemma with the "
        "same features, as a compound ends in its head."
    )
    found: list[Block] = [
        *filter(None, [result.notes.on_training_rows()]),
        Figure(figures.bars(result.rows, "system", "accuracy"), "Test accuracy of each system", caption),
        Table(result.rows, "Test accuracy of each system", legend if result.related_share else "", headings=HEADINGS),
    ]
    if result.tree is not None:
        found.append(replace(tree_figure(result.tree, str(result.tree_of)), folded=True))
    return found


def tree_figure(nodes: pd.DataFrame, name: str) -> Figure:
    cut = f" Only the first {MAX_TREE_ROWS} of its {len(nodes)} nodes are drawn." if len(nodes) > MAX_TREE_ROWS else ""
    caption = f"Each question's answers stand below it.{cut}"
    return Figure(figures.tree(nodes.head(MAX_TREE_ROWS)), f"The tree that {name} grew", caption)
