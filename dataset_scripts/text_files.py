"""Turns bytes into text, and delimited text into rows of cells."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import webencodings

from morpholens.core.errors import InputError
from morpholens.core.marks import MISSING
from morpholens.dataset_scripts.columns import is_header

MAX_BYTES = 1 << 30
SAMPLE_LINES = 200
QUOTED = r'"[^"]*(?:""[^"]*)*"'
QUOTED_TSV_CELL = re.compile(rf"(?<![^\t\r\n]){QUOTED}(?![^\t\r\n])")
BUNDLE = r"[A-Z][A-Z.]*(?:;[A-Z\d][A-Z\d.+/(),]*)+"
SPACED_ROW = re.compile(rf"[^ ,;]+ +(?:[^ ,;]+ +{BUNDLE}|{BUNDLE} +[^ ,;]+)")  # As in `walk walked V;PST`.
BARE_MISSING = "NA|NaN|nan|NULL|null"
BARE_VALUES = re.compile(rf"(?:{BARE_MISSING}|TRUE|FALSE|True|False|Inf|[-+.:\de\s,;|])*+")


def decode(data: bytes, encoding: str) -> tuple[str, webencodings.Encoding]:
    """The text, and its encoding: that of a byte-order mark, or else the one with this web or Python name."""
    try:
        named = webencodings.lookup(encoding) or webencodings.Encoding(encoding, codecs.lookup(encoding))
        if not named.codec_info._is_text_encoding:
            raise LookupError(encoding)
    except LookupError:
        raise InputError(f"--encoding {encoding!r} is unknown; try utf-8, cp1252, cp1251 or utf-16") from None
    if named.codec_info.name.startswith("utf-32"):  # The web has no UTF-32, and takes its mark for UTF-16's.
        return data.decode(encoding), named
    return webencodings.decode(data, named, errors="strict")


def check_file(path: Path) -> None:
    if not path.exists() or path.is_dir():
        raise InputError(f"{path}: no such file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 30} GiB")


def read_text(path: Path, encoding: str = "utf-8") -> str:
    check_file(path)
    try:
        text, _ = decode(path.read_bytes(), encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(
            f"{path}, line {line}: not {encoding} text; name its encoding, as in --encoding cp1252"
        ) from None
    if "\0" in text:
        raise InputError(f"{path}: not {encoding} text; if it is UTF-16, pass --encoding utf-16")
    return text


def split_lines(text: str) -> list[str]:
    """Split at line endings only: `str.splitlines` also splits at characters that can be data."""
    return [line.removesuffix("\n") for line in io.StringIO(text, newline=None)]


def without_code_fence(text: str) -> str:
    """With blank lines for the ``` around a table that was copied from Markdown."""
    if not text.lstrip().startswith("```"):
        return text
    return re.sub(r"(?<![^\r\n])```\w*(?![^\r\n])", "", text)


def delimited_rows(path: Path, text: str) -> Iterator[tuple[int, Sequence[str]]]:
    """Each row's cells, with the line on which it starts."""
    lines = split_lines(text)
    separator = separator_of(path, lines)
    if separator == "\t" and not uses_quoting(text):
        yield from enumerate((line.split("\t") for line in lines), 1)
        return
    ended = (line + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, strict=True, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f'{path}, line {start}: broken quoting ({error}); write a quote as ""') from None


def separator_of(path: Path, lines: list[str]) -> str:
    """The separator that reveals a header, or else the only one that every line holds equally often."""
    sample = [line for line in lines[:SAMPLE_LINES] if line.strip()]
    parsed = {mark: [next(csv.reader([line[:9999]], delimiter=mark)) for line in sample] for mark in "\t,;|"}
    for mark, rows in parsed.items():
        if any(len(row) > 1 and is_header(row) for row in rows):
            return mark
    if any("\t" in line for line in sample) or (sample and is_header(sample[:1])):
        return "\t"
    if sum(bool(SPACED_ROW.fullmatch(line.strip())) for line in sample) > 0.9 * len(sample):
        return " "
    widths = {mark: {len(row) for row in rows} for mark, rows in parsed.items()}
    even = [mark for mark, found in widths.items() if len(found) == 1 and found != {1}]
    if len(even) > 1:
        raise InputError(f"{path}: both {even[0]!r} and {even[1]!r} could separate the columns; add a header")
    if even:
        return even[0]
    return "," if path.suffix.lower() == ".csv" else "\t"


def uses_quoting(text: str) -> bool:
    """Whether quotes in a tab-separated file wrap cells, as Excel's and R's do, rather than being text."""
    if '"' not in text or '"' in QUOTED_TSV_CELL.sub("", text):
        return False
    cells = [cell[1:-1] for cell in QUOTED_TSV_CELL.findall(text)]
    lines = [line for line in split_lines(text) if line.strip()]
    if any(re.search("[\t\r\n]", cell) for cell in cells) and len({line.count("\t") for line in lines}) == 1:
        return False  # The rows are even as they stand, so these quotes only happen to pair up.
    every_line = all(line.startswith('"') for line in lines)
    return every_line or quotes_all_text(text) or all(re.search('[",;\t\r\n]', cell) for cell in cells)


def quotes_all_text(text: str) -> bool:
    """As R does, so that only numbers, truth values and missing values are bare."""
    return text.lstrip().startswith('"') and bool(BARE_VALUES.fullmatch(re.sub(QUOTED, "", text)))


def with_missing_marked(path: Path, text: str) -> str | None:
    """`text` with MISSING for each bare NA, if quotes tell the word NA from a missing value."""
    if '"' not in text or not (re.search(f'"({BARE_MISSING})"', text) or quotes_all_text(text)):
        return None
    separator = separator_of(path, split_lines(text))
    if separator == "\t" and not uses_quoting(text):
        return None
    inside = rf"[^{re.escape(separator)}\r\n]"
    cells = re.compile(rf"(?<!{inside})(?: *{QUOTED}|({BARE_MISSING})(?!{inside}))")
    marked = f'"{MISSING}"'
    return cells.sub(lambda cell: marked if cell[1] else cell[0], text)
