"""A section's figures as PDF and PNG, and its tables as TSV and LaTeX, for use in a paper."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from morpholens.cards.report import Figure, Section
from morpholens.cards.text import shown_table
from morpholens.core.files import write_bytes
from morpholens.dataset_scripts.saving import as_tsv

PNG_SCALE = 2
LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
LATEX |= {mark: "\\" + mark for mark in "&%$#_{}"} | {mark: f"{{{mark}}}" for mark in "[*"} | dict.fromkeys("\r\n", " ")


def as_latex(table: pd.DataFrame) -> str:
    """A booktabs table of the values as the report shows them."""
    headings, rows, numeric = shown_table(table)
    escapes = str.maketrans(LATEX)
    head, *body = (
        " & ".join(re.sub("-(?=-)", "-{}", cell.translate(escapes)) for cell in row) + r" \\"
        for row in (headings, *rows)
    )
    columns = "".join("r" if is_number else "l" for is_number in numeric)
    lines = [
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        head,
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def file_names(section: Section) -> list[list[str]]:
    """For each block, the files that `export` writes. Blocks are numbered within their section."""
    counts, names = Counter[str](), []
    for block in section.blocks:
        folder = "figures" if isinstance(block, Figure) else "tables" if hasattr(block, "rows") else ""
        counts[folder] += 1
        suffixes = {"figures": ("pdf", "png"), "tables": ("tsv", "tex"), "": ()}[folder]
        names.append([f"{folder}/{section.id}-{counts[folder]}.{suffix}" for suffix in suffixes])
    return names


def export(section: Section, folder: Path) -> None:
    import vl_convert

    writers: dict[str, Callable[[Any], bytes]] = {
        "pdf": lambda figure: vl_convert.svg_to_pdf(figure.svg),
        "png": lambda figure: vl_convert.svg_to_png(figure.svg, PNG_SCALE),
        "tsv": lambda table: as_tsv(table.rows).encode(),
        "tex": lambda table: as_latex(table.rows).encode(),
    }
    for block, names in zip(section.blocks, file_names(section), strict=True):
        for name in names:
            write_bytes(folder / name, writers[name[-3:]](block))
