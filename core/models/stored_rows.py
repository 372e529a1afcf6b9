"""The training rows that a model's files hold, as a table."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from morpholens.core.features import parse_tags, standard_cell, unfold
from morpholens.core.models.description import Description


class PackedRow(NamedTuple):
    """A row as a model reads it: packed words, and unfolded tags."""

    lemma: str
    tags: tuple[str, ...]
    form: str


def as_table(rows: Sequence[PackedRow], description: Description) -> pd.DataFrame:
    unpack = description.packing.unpack
    cells = {
        tags: standard_cell(";".join(_folded(tags)), description.language, description.tags)
        for tags in {row.tags for row in rows}
    }
    columns = {
        "lemma": [unpack(row.lemma) for row in rows],
        "features": [cells[row.tags] for row in rows],
        "form": [unpack(row.form) for row in rows],
    }
    return pd.DataFrame(columns, dtype="str")


def _folded(parts: Iterable[str]) -> list[str]:
    """The tags that `unfold` took apart: `NOM`, `NOM(3)` and `NOM(SG)` are `NOM(3,SG)`."""
    by_head = defaultdict(list)
    for part in parts:
        by_head[part.partition("(")[0]].append(part)
    tags = []
    for head, group in by_head.items():
        arguments = [part[len(head) + 1 : -1] for part in group if part != head]
        joined = f"{head}({','.join(_folded(arguments))})"
        was_one_tag = arguments and unfold(parse_tags(joined)) == sorted(group)
        tags += [joined] if was_one_tag else group
    return tags
