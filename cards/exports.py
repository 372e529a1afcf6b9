"""A section's figures as PDF and PNG, and its tables as TSV and LaTeX, for use in a paper."""

import re
from base64 import b64encode
from collections import Counter
from itertools import batched
from pathlib import Path
from typing import Any

from morpholens.cards.report import Figure, Section, Table
from morpholens.cards.text import joined
from morpholens.core.files import write_bytes
from morpholens.dataset_scripts.saving import as_tsv

PNG_SCALE = 2
LONGEST_NAME = 70
ROWS_ON_A_PAGE = 35
MEDIA_TYPES = {"pdf": "application/pdf", "tsv": "text/tab-separated-values", "tex": "application/x-tex"}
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
    """The values as the report shows them, under a caption. A long table goes on over several pages."""
    shown, pages = table.shown(), list[str]()
    columns = "".join("r" if is_numeric else "l" for is_numeric in shown.is_numeric)
    name = table.title.rstrip(".:") + (f" ({table.subject})" if table.subject else "")
    for rows in list(batched(shown.rows, ROWS_ON_A_PAGE, strict=False)) or [()]:
        caption = f"{name}, continued." if pages else joined(f"{name}.", table.caption)
        lines = [
            r"\begin{table}[htbp] % Needs the packages booktabs and graphicx.",
            r"\centering\small",
            rf"\caption{{{_latex(caption)}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            *[rf"\begin{{tabular}}{{{columns}}}", r"\toprule", _latex_row(shown.headings), r"\midrule"],
            *map(_latex_row, rows),
            *[r"\bottomrule", r"\end{tabular}}", r"\end{table}", ""],
        ]
        pages.append("\n".join(lines))
    return "\\clearpage\n".join(pages)


def _latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(LATEX_ESCAPES))


def _latex_row(cells: list[str]) -> str:
    return " & ".join(map(_latex, cells)) + r" \\"


def file_names(section: Section) -> list[list[str]]:
    """For each block, the files that `export` writes: by section, number within it, title and subject."""
    counts, names = Counter[str](), list[list[str]]()
    for block in section.blocks:
        if not isinstance(block, Figure | Table):
            names.append([])
            continue
        if isinstance(block, Figure):
            folder, suffixes = "figures", ["pdf", "png"]
        else:
            folder, suffixes = "tables", ["tsv"] if block.needs_page else ["tsv", "tex"]
        counts[folder] += 1
        words = re.findall("[a-z0-9]+", f"{block.title} {block.subject}".lower().replace("'", ""))
        content = "-".join(words)
        if len(content) > LONGEST_NAME:
            content = content[: LONGEST_NAME + 1].rpartition("-")[0]
        stem = f"{folder}/{section.id}-{counts[folder]}-{content}".removesuffix("-")
        names.append([f"{stem}.{suffix}" for suffix in suffixes])
    return names


def export(section: Section, folder: Path) -> None:
    for block, names in zip(section.blocks, file_names(section), strict=True):
        for name in names:
            write_bytes(folder / name, _content(block, name))


def embedded(section: Section) -> list[dict[str, str]]:
    """For each block, its files as addresses that hold them, for a page that has no folder. PNG is too large."""
    return [
        {
            Path(name).name: f"data:{MEDIA_TYPES[name[-3:]]};base64,{b64encode(_content(block, name)).decode()}"
            for name in names
            if name[-3:] in MEDIA_TYPES
        }
        for block, names in zip(section.blocks, file_names(section), strict=True)
    ]


def _content(block: Any, name: str) -> bytes:
    if isinstance(block, Table):
        return (as_tsv(block.rows) if name.endswith("tsv") else as_latex(block)).encode()
    import vl_convert

    return vl_convert.svg_to_pdf(block.svg) if name.endswith("pdf") else vl_convert.svg_to_png(block.svg, PNG_SCALE)
