"""Enforced features, such as gender (Dankers et al. 2021, Figure 5)."""

from collections.abc import Sequence

import pandas as pd

from morpholens.core.classes import ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.features import parse_tags, standard_cell, standard_tags
from morpholens.core.models.description import Description
from morpholens.core.rows import ROW
from morpholens.probes.classes import class_shares, predict_classes
from morpholens.systems.protocol import Inflects


def enforce_feature(
    system: Inflects, rows: pd.DataFrame, scheme: ClassScheme, values: Sequence[str], model: Description
) -> pd.DataFrame:
    """Each seed's classes before and after a row that has one of the tags `values` is given each other one."""
    tags = [tag for value in values for tag in standard_tags(value, model.language, model.tags)]
    if len(set(tags)) < 2 or not set(tags) <= set(model.tags):
        raise InputError(f"--swap needs two or more of the model's tags: {', '.join(model.tags)}")
    rows = rows.loc[_has_any(rows, tags), ROW]
    if rows.empty:
        raise InputError(f"no row has any of {', '.join(tags)}")
    before, tables = predict_classes(system, rows, scheme), []
    for tag in tags:
        if len(lacking := rows[~_has_any(rows, [tag])]):
            after = predict_classes(system, _swapped_to(tag, tags, lacking, model), scheme)
            table = before.loc[~_has_any(before, [tag]), ["seed", *ROW, "class"]].rename(columns={"class": "before"})
            tables.append(table.assign(enforced=tag, after=after["class"].to_numpy()))
    return pd.concat(tables, ignore_index=True)


def enforced_shares(table: pd.DataFrame, scheme: ClassScheme) -> pd.DataFrame:
    long = table.melt(["seed", "enforced"], ["before", "after"], "when", "class")
    words = table.groupby(["seed", "enforced"]).size().rename("words")
    return class_shares(long, ["seed", "enforced", "when"], scheme).join(words, on=["seed", "enforced"])


def _has_any(rows: pd.DataFrame, tags: Sequence[str]) -> pd.Series:
    cells = [cell for cell in rows["features"].unique() if not set(tags).isdisjoint(parse_tags(cell))]
    return rows["features"].isin(cells)


def _swapped_to(tag: str, rivals: Sequence[str], rows: pd.DataFrame, model: Description) -> pd.DataFrame:
    def swapped(cell: str) -> str:
        return standard_cell(" ".join([tag, *set(parse_tags(cell)) - set(rivals)]), model.language, model.tags)

    return rows.assign(features=rows["features"].map({cell: swapped(cell) for cell in rows["features"].unique()}))
