"""A section's figures as PDF and PNG, and its tables as TSV and LaTeX, for use in a paper."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from morpholens.cards.report import Figure, Section, Table
from morpholens.core.files import write_bytes
from morpholens.dataset_scripts.saving import as_tsv

PNG_SCALE = 2
SUFFIXES = {"figures": ("pdf", "png"), "tables": ("tsv", "tex")}
LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
LATEX |= {mark: "\\" + mark for mark in "&%$#_{}"} | {mark: f"{{{mark}}}" for mark in "[*"} | dict.fromkeys("\r\n", " ")
LATEX_ESCAPES = str.maketrans(LATEX)


def as_latex(table: Table) -> str:
    """A booktabs table of the values as the report shows them."""
    shown = table.shown()
    columns = "".join("r" if is_numeric else "l" for is_numeric in shown.is_numeric)
    head = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", _latex_row(shown.headings), r"\midrule"]
    return "\n".join([*head, *map(_latex_row, shown.rows), r"\bottomrule", r"\end{tabular}", ""])


def _latex_row(cells: list[str]) -> str:
    return " & ".join(re.sub("-(?=-)", "-{}", cell.translate(LATEX_ESCAPES)) for cell in cells) + r" \\"


def file_names(section: Section) -> list[list[str]]:
    """For each block, the files that `export` writes. Blocks are numbered within their section."""
    counts, names = Counter[str](), []
    for block in section.blocks:
        if isinstance(block, Figure | Table):
            folder = "figures" if isinstance(block, Figure) else "tables"
            counts[folder] += 1
            names.append([f"{folder}/{section.id}-{counts[folder]}.{suffix}" for suffix in SUFFIXES[folder]])
        else:
            names.append([])
    return names


def export(section: Section, folder: Path) -> None:
    import vl_convert

    writers: dict[str, Callable[[Any], bytes]] = {
        "pdf": lambda figure: vl_convert.svg_to_pdf(figure.svg),
        "png": lambda figure: vl_convert.svg_to_png(figure.svg, PNG_SCALE),
        "tsv": lambda table: as_tsv(table.rows).encode(),
        "tex": lambda table: as_latex(table).encode(),
    }
    for block, names in zip(section.blocks, file_names(section), strict=True):
        for name in names:
            write_bytes(folder / name, writers[name[-3:]](block))
