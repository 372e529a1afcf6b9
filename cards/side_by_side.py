"""One section from several systems' like sections."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from morpholens.cards.plot import SIDE
from morpholens.cards.report import Block, Figure, Section, Table
from morpholens.core.results import Titles


def side_by_side(parts: Mapping[str, Section], titles: Titles = str) -> Section:
    """Figures of one title become the panels of one figure, and tables of one title the rows of one table."""
    first = next(iter(parts.values()))
    findings = [finding for part in parts.values() for finding in part.findings]
    blocks = [_merged(alike, len(parts)) for alike in _matched(parts)] if len(parts) > 1 else first.blocks
    return Section(first.id, first.title, blocks, findings, titles)


def _matched(parts: Mapping[str, Section]) -> list[dict[str, Any]]:
    """For each block, its version by system. One that earlier systems lack stands before the next that they have."""
    order, versions = list[Hashable](), dict[Hashable, dict[str, Block]]()
    for system, part in parts.items():
        new: list[Hashable] = []
        for block in filter(None, part.blocks):
            key = (type(block).__name__, block.title) if isinstance(block, Figure | Table) else block
            if key in order:
                order[order.index(key) : order.index(key)], new = new, []
            else:
                new.append(key)
            versions.setdefault(key, {})[system] = block
        has_only_new = len(new) == len(list(filter(None, part.blocks)))  # Such as the one line “no errors”.
        order = new + order if has_only_new else order + new
    return [versions[key] for key in order]


def _merged(versions: Mapping[str, Any], systems: int) -> Block:
    first = next(iter(versions.values()))
    if isinstance(first, str):
        return first if len(versions) == systems else f"{', '.join(versions)}: {first}"
    if not isinstance(first, Figure | Table):
        return first
    first = replace(first, caption=_caption({system: block.caption for system, block in versions.items()}))
    if isinstance(first, Figure):
        tables = [figure.plot.table.assign(**{SIDE: system}) for system, figure in versions.items()]
        return replace(first, plot=replace(first.plot, table=pd.concat(tables, ignore_index=True)))
    return replace(first, rows=_stacked([_with_system(table.rows, system) for system, table in versions.items()]))


def _caption(captions: Mapping[str, str]) -> str:
    """A sentence that all share stands once."""
    said_by: dict[str, list[str]] = {}
    for system, caption in captions.items():
        for sentence in filter(None, caption.removesuffix(".").split(". ")):
            said_by.setdefault(sentence, []).append(system)
    return " ".join(
        f"{sentence}." if len(systems) == len(captions) else f"{', '.join(systems)}: {sentence}."
        for sentence, systems in said_by.items()
    )


def _with_system(rows: pd.DataFrame, system: str) -> pd.DataFrame:
    return rows if "system" in rows else rows.assign(system=system)[["system", *rows]]


def _stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Counts stay whole numbers in a column that some lack."""
    whole = [rows.astype(dict.fromkeys(rows.select_dtypes("integer"), "Int64")) for rows in tables]
    return pd.concat(whole, ignore_index=True)
