"""Formats values for people, the same way in the terminal, the cards and the report."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

SHARE = re.compile(
    r"(^|_)(?<!log_)(accuracy|share|f1|rate|interval|difference|deviation|reduction|probability|calibration_error)$"
)

HEADINGS = {"paper_share": "paper", "our_share": "ours", "confidence_share": "confidence"}
HEADINGS |= {"with_relative_accuracy": "with a relative", "without_relative_accuracy": "without one"}


def percent(share: float) -> str:
    return f"{share:.1%}"


def shown(value: Any, column: str = "") -> str:
    """A value as text. A column's name tells whether it holds shares."""
    if isinstance(value, list | tuple):
        return (" to " if column.endswith(("interval", "range")) else ", ").join(shown(item, column) for item in value)
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        if column.endswith("probability") and 0 < value < 0.001:
            return f"{value:.0e}"
        return percent(value) if SHARE.search(column) else f"{value:.2g}" if "p_value" in column else f"{value:.2f}"
    return f"{value:,}" if isinstance(value, int) and column != "seed" else str(value)


def shown_table(table: pd.DataFrame) -> tuple[list[str], list[list[str]], list[bool]]:
    """The headings, the rows, and which columns hold numbers."""
    columns = [[shown(value, str(name)) for value in table[name].tolist()] for name in table]
    numeric = [pd.api.types.is_numeric_dtype(table[name]) or str(name).endswith("interval") for name in table]
    return (
        [HEADINGS.get(name) or str(name).replace("_", " ") for name in table],
        list(map(list, zip(*columns, strict=True))),
        numeric,
    )


def model_note(facts: Mapping[str, Any]) -> str:
    """What a reader should know of how the answers came about."""
    tags, letters = facts.get("rows_with_unseen_tags"), facts.get("rows_with_unseen_letters")
    notes = [
        "The model holds its training words, and consults them." if facts.get("holds_training_words") else "",
        f"Rows with a tag unseen in training, predicted from their other tags: {tags:,}." if tags else "",
        f"Rows with a letter unseen in training, carried into the form: {letters:,}." if letters else "",
    ]
    return " ".join(filter(None, notes))


def wide_shares(rows: list[dict[str, Any]], by: list[str]) -> pd.DataFrame:
    """Mean shares with a column for each class."""
    return pd.DataFrame(rows).pivot_table("share", by, "class", sort=False).map(percent).reset_index()


def probe_summary(rows: pd.DataFrame) -> pd.DataFrame:
    """Mean macro F1 with a column for each step."""
    own = rows[rows["train_step"] == rows["step"]]
    by = ["epoch"] * int(own.groupby("seed")["epoch"].nunique().max() > 1) + ["task", "component"]
    wide = own.pivot_table("macro_f1", by, "step", sort=False).map(percent, na_action="ignore")
    return wide.add_prefix("step ").reset_index()


def intervention_summary(rows: pd.DataFrame) -> pd.DataFrame:
    """Means over seeds."""
    means = rows.drop(columns=["seed", "epoch"]).groupby(["direction", "class"], sort=False, as_index=False).mean()
    return means.assign(words=means["words"].round().astype(int))


def errors_summary(count: int, facts: dict[str, Any]) -> str:
    seeds = f", over {facts['pooled_seeds']} seeds" if facts["pooled_seeds"] > 1 else ""
    untested = (
        f"Without training data, these were not tested: {'; '.join(facts['untested'])}." if facts["untested"] else ""
    )
    variants = facts["attested_variants"]
    attested = f"Another {variants:,} differ from their row, but are attested variants." if variants else ""
    counted = f"{count:,} errors in {facts['total']:,} predictions{seeds}."
    return " ".join(filter(None, [counted, attested, untested, model_note(facts)]))


def markdown(text: Any) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"[\\`*_\[\]<>|&#~!$:@\r\n]", lambda match: f"&#{ord(match[0])};", str(text))


def python_literal(text: str) -> str:
    """A string literal that cannot close the code block that it stands in."""
    return repr(text).replace("`", "\\x60").replace("<", "\\x3c")


TEMPLATES = Environment(
    loader=PackageLoader("morpholens.cards"),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
TEMPLATES.filters |= {
    "percent": percent,
    "shown": shown,
    "shown_table": shown_table,
    "md": markdown,
    "py": python_literal,
}
