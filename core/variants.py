"""Several right answers for one lemma and cell. A `lexeme` column keeps homonyms' answers apart."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.marks import NO_FORM

OTHER_VARIANTS, JOINT = "other_variants", " | "


def with_variants_apart(rows: pd.DataFrame, separator: str, source: str) -> pd.DataFrame:
    """`form` keeps the first of each field's variants, and the column OTHER_VARIANTS gets the rest."""
    if not separator:
        raise InputError("--variants needs a separator, as in --variants /")
    fields = [_variants(field, separator) for field in rows["form"].tolist()]
    if [] in fields:
        raise InputError(f"{source}, line {rows.index[fields.index([])]}: the form holds only the separator")
    if OTHER_VARIANTS in rows and all(len(variants) == 1 for variants in fields):
        return rows
    others = [JOINT.join(variants[1:]) for variants in fields]
    return rows.assign(form=[variants[0] for variants in fields], **{OTHER_VARIANTS: others})


def _variants(field: str, separator: str) -> list[str]:
    """Each once. A mark for "no form" beside a form, as in `dreamt/?`, is no variant."""
    parts = list(dict.fromkeys(filter(None, map(str.strip, field.split(separator)))))
    if len(parts) < 2:
        return parts
    return [part for part in parts if not NO_FORM.fullmatch(part)] or parts


def one_row_per_variant(rows: pd.DataFrame) -> pd.DataFrame:
    """Variants of one field share that row's index."""
    if OTHER_VARIANTS not in rows:
        return rows
    pairs = zip(rows["form"].tolist(), rows[OTHER_VARIANTS].fillna("").tolist(), strict=True)
    forms = [[form, *filter(None, others.split(JOINT))] for form, others in pairs]
    return rows.assign(form=forms).explode("form").astype({"form": "str"}).drop(columns=OTHER_VARIANTS)


def item_columns(rows: pd.DataFrame) -> list[str]:
    """What makes two rows the same question."""
    return [name for name in rows if name in ("lemma", "features") or name.lower() == "lexeme"]


def is_attested(rows: pd.DataFrame, column: str, known: pd.DataFrame | None = None) -> np.ndarray:
    """Whether each row's `column` is a form that `rows`, or `known`, give for the same question."""
    names = item_columns(rows)

    def answers(table: pd.DataFrame, answer: str) -> Iterator[tuple[str, ...]]:
        return zip(*(table[name].tolist() for name in (*names, answer)), strict=True)

    attested = (rows[column] == rows["form"]).to_numpy(copy=True)
    wrong = rows[~attested]
    right: set[tuple[str, ...]] = set()
    for table in (rows, known):
        if table is not None and set(names) <= set(table):
            right.update(answers(one_row_per_variant(table[table["lemma"].isin(wrong["lemma"].unique())]), "form"))
    attested[~attested] = [answer in right for answer in answers(wrong, column)]
    return attested


def has_variants(rows: pd.DataFrame) -> bool:
    distinct = one_row_per_variant(rows).drop_duplicates([*item_columns(rows), "form"])
    return bool(distinct.duplicated(item_columns(rows)).any())
