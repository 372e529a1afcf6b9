"""Finds the spellings of features that normalising would merge although they are different cells."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations

import pandas as pd

from morpholens.core.features import (
    ARROW,
    literal_cell,
    parse_tags,
    plain_tag,
    standard_cells,
    tags_as_written,
    tags_of_cells,
    tags_to_keep,
)
from morpholens.core.language import Language
from morpholens.core.variants import item_columns

Contrast = tuple[str, str]  # Two spellings of one standard cell, for which a lemma has different forms.
PERSON = re.compile(r"[1-4](SG?|DU?|PL?)?")
NUMBER = re.compile(r"SG|DU|PL")


def distinct_cells(
    tables: Sequence[pd.DataFrame], language: Language, model_tags: Collection[str] | None = None
) -> dict[str, str]:
    """Map each spelling in the tables to its cell, with no two different cells spelt alike.

    With `model_tags`, keys and aliases are read as that model reads them.
    """
    spellings = {text for rows in tables for text in rows["features"].unique()}
    keep = tags_to_keep(spellings) | set(model_tags or ())
    cells = standard_cells(spellings, language, keep)
    contrasts = {pair for rows in tables for pair in _contrasts(rows, cells)}
    if contrasts and model_tags is None:
        keep |= {tag for pair in contrasts for tag in _differing_tags(*pair)}
        cells = standard_cells(spellings, language, keep)

    contrasts_by_cell = defaultdict(list)
    for first, second in contrasts:
        if cells[first] == cells[second]:
            contrasts_by_cell[cells[first]].append((first, second))
    literals: set[str] = set()
    for cell, group in _spellings_by_cell(cells).items():
        literals |= _literal_cells(group, contrasts_by_cell[cell], language, keep)
    if model_tags is None:
        literals |= {literal_cell(text, language, keep) for text in spellings if _has_loose_arrow(text)}
    return standard_cells(spellings, language, keep | tags_of_cells(literals)) if literals else cells


def _spellings_by_cell(cells: dict[str, str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for text, cell in cells.items():
        groups[cell].append(text)
    return groups


def _contrasts(rows: pd.DataFrame, cells: dict[str, str]) -> set[Contrast]:
    merged = [text for group in _spellings_by_cell(cells).values() if len(group) > 1 for text in group]
    if not merged or "form" not in rows:
        return set()
    rows = rows[rows["features"].isin(merged)]
    lexemes = zip(*(rows[name].tolist() for name in item_columns(rows) if name != "features"), strict=True)
    forms: dict[tuple, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for lexeme, text, form in zip(lexemes, rows["features"].tolist(), rows["form"].tolist(), strict=True):
        forms[lexeme, cells[text]][text].add(form)
    return {
        (first, second)
        for by_spelling in forms.values()
        for first, second in combinations(sorted(by_spelling), 2)
        if by_spelling[first].isdisjoint(by_spelling[second])
    }


def _differing_tags(first: str, second: str) -> set[str]:
    """The tags that only one of two spellings has, be it for a key, an alias or letter case."""
    return set(map(plain_tag, set(tags_as_written(first)) ^ set(tags_as_written(second))))


def _literal_cells(group: list[str], contrasts: list[Contrast], language: Language, keep: set[str]) -> set[str]:
    """What keeps apart the spellings of one standard cell: their order and, only if need be, their letter case."""
    if len(group) == 1:
        return set()
    ordered = {text: literal_cell(text, language, keep) for text in group}
    exact = {text: literal_cell(text, language, keep, with_case=True) for text in group}
    contrasts = [(first, second) for first, second in contrasts if exact[first] != exact[second]]
    if any(ordered[first] == ordered[second] for first, second in contrasts):
        return set(exact.values())
    if contrasts or _order_gives_roles(ordered.values()):
        return set(ordered.values())
    return set()


def _order_gives_roles(literals: Iterable[str]) -> bool:
    """Whether two persons or two numbers change places. A sparse table may have no lemma in both such cells."""
    sequences = [tags_as_written(literal) for literal in literals]
    for category in (PERSON, NUMBER):
        orders = {tuple(dict.fromkeys(filter(category.fullmatch, tags))) for tags in sequences}
        if len(orders) > 1:
            return True
    return False


def _has_loose_arrow(features: str) -> bool:
    """Whether an arrow stands between tags, as in `1SG > 2SG`, so that sorting them would lose its direction."""
    between_tags = tags_as_written(features)[1:-1]
    return any(ARROW.fullmatch(tag) and tag in parse_tags(features) for tag in between_tags)
