"""Formats values for people, the same way in the terminal, the cards and the report."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup

from morpholens.core.results import Estimate

MAX_CLASSES = 20
# The names of columns that hold shares.
SHARE = re.compile(
    r"(^|_)(?<!log_)(accuracy|share|f1|rate|interval|difference|deviation|reduction|margin|probability|calibration_error)$"
)
MARKDOWN_MARK = re.compile(r"[\\`*\[\]<|~$@]|(?<!\w)_|_(?![^\W_])|(?<!\S)#|^>|&(?=#?\w+;)|:(?=[\w/+-])")
# A word in Hebrew, Arabic, Syriac, Thaana or N'Ko, or a class's name, in which C is any consonant and ~ the stem.
_LETTERS = r"\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_WORD = rf"[-~=]*(?:(?<![A-Za-z])C+)?[{_LETTERS}][-~=C{_LETTERS}\u200c\u200d]*"
RIGHT_TO_LEFT = re.compile(f"({_WORD}(?: {_WORD})*)")


class ShownTable(NamedTuple):
    headings: list[str]
    rows: list[list[str]]
    is_numeric: list[bool]


def percent(share: float) -> str:
    return f"{share:.1%}"


def with_interval(share: Estimate | None) -> str:
    assert share
    return f"{percent(share.value)} ({shown(share.ends, 'interval')})"


def missed_lead(lead: Estimate) -> str:
    """For a lead that was not shown. Empty if its interval rules one out."""
    most = lead.ends[1]
    return f"A lead of up to {100 * most:.1f} points could have been missed." if most > 0 else ""


def opening(title: str) -> str:
    """A system's title at the start of a sentence. A name such as `atp` stays as it is typed."""
    return re.sub(r"^(the|your) ", lambda match: match[0].capitalize(), title)


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def shown(value: Any, column: str = "") -> str:
    """A value as text. A column's name tells whether it holds shares."""
    if isinstance(value, list | tuple):
        separator = " to " if column.endswith(("interval", "range")) else ", "
        return separator.join(filter(None, (shown(item, column) for item in value)))
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return _shown_number(value, column)
    return f"{value:,}" if isinstance(value, int) and column != "seed" else str(value)


def _shown_number(value: float, column: str) -> str:
    if column.endswith("probability") and 0 < value < 0.001:
        return f"{value:.0e}"
    if SHARE.search(column):
        return percent(value)
    return f"{value:.2g}" if "p_value" in column else f"{value:.2f}"


def shown_table(table: pd.DataFrame, headings: Mapping[str, str] | None = None) -> ShownTable:
    """`headings` replace some columns' names."""
    columns = [[shown(value, str(name)) for value in table[name].tolist()] for name in table]
    return ShownTable(
        headings=[(headings or {}).get(name) or str(name).replace("_", " ") for name in table],
        rows=list(map(list, zip(*columns, strict=True))),
        is_numeric=[
            pd.api.types.is_numeric_dtype(table[name]) or str(name).endswith(("interval", "range", "estimate"))
            for name in table
        ],
    )


def commonest_classes(table: pd.DataFrame, count: str) -> tuple[pd.DataFrame, str]:
    """As many rows as a figure can show, and a sentence on any that are left out."""
    note = f"Only the {MAX_CLASSES} commonest of {len(table)} classes are shown." if len(table) > MAX_CLASSES else ""
    return table.nlargest(MAX_CLASSES, count).sort_index(), note


def wide_shares(shares: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Mean shares with a column for each class."""
    return shares.pivot_table("share", by, "class", sort=False).map(percent).reset_index()


def markdown(text: Any) -> str:
    """Text that Markdown shows as it is. A mark gets a backslash only where it could mean something."""
    return MARKDOWN_MARK.sub(r"\\\g<0>", re.sub(r"[\r\n]", " ", str(text)))


def isolated(text: str) -> Markup:
    """HTML in which a right-to-left word reads from the right, and leaves the numbers and marks around it in place."""
    parts = RIGHT_TO_LEFT.split(text)
    tags = [Markup('<bdo dir="rtl">{}</bdo>' if "C" in part else "<bdi>{}</bdi>") for part in parts]
    return Markup().join(tags[i].format(part) if i % 2 else part for i, part in enumerate(parts))


def with_direction_marks(text: str) -> str:
    """As `isolated`, in Unicode's own marks, for a figure."""
    return RIGHT_TO_LEFT.sub(lambda word: ("\u202e" if "C" in word[0] else "\u202b") + word[0] + "\u202c\u200e", text)


def python_literal(text: str) -> str:
    """A string literal that cannot close the code block that it stands in."""
    return repr(text).replace("`", "\\x60").replace("<", "\\x3c")


TEMPLATES = Environment(
    loader=PackageLoader("morpholens.cards"),
    autoescape=select_autoescape(["html"], default_for_string=True),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
TEMPLATES.filters |= {"percent": percent, "shown": shown, "md": markdown, "isolated": isolated, "py": python_literal}
