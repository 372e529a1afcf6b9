"""The options with which users' data is read, and the checks that they call for."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from morpholens.dataset_scripts.columns import column_named
from morpholens.dataset_scripts.mistakes import InputError
from morpholens.dataset_scripts.symbols import Segmenter, choose_segmenter
from morpholens.dataset_scripts.variants import OTHER_VARIANTS, one_row_per_variant, with_variants_apart

REMEMBERED = ("variants", "weight", "log_weight", "split_by", "split_seed")


class Reading(TypedDict, total=False):
    """The options of the command line that have these names."""

    language: str | None
    columns: str | None
    encoding: str
    cells: str | Sequence[str] | None
    segments: str | Path | None
    vowels: str | None
    variants: str | None
    weight: str | None
    log_weight: bool
    split_by: str | None
    split_seed: int | None


def reading_of(options: Mapping[str, Any]) -> Reading:
    """Those of `options` that are about reading."""
    return Reading(**{name: options[name] for name in Reading.__optional_keys__ & options.keys()})  # type: ignore[typeddict-item]


def encoding_of(reading: Reading) -> str:
    return reading.get("encoding", "utf-8")


def cells_of(reading: Reading) -> Sequence[str]:
    cells = reading.get("cells") or ()
    return [name.strip() for name in cells.split(",")] if isinstance(cells, str) else cells


@dataclass(frozen=True)
class Precedent:
    """What a model knows of its data, so that more can be read alike. A small file may not show that tags need keys."""

    language: str | None = None
    tags: Collection[str] = ()
    segmenter: Segmenter | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    name: str | None = None

    def without_split(self) -> "Precedent":
        return replace(self, options={key: own for key, own in self.options.items() if not key.startswith("split_")})

    def options_for(self, columns: Sequence[str], reading: Mapping[str, Any]) -> dict[str, Any]:
        """The user's options, and the model's as far as the data has their columns."""
        options, names = dict(self.options), [name.lower() for name in (*columns, "row")]
        for option in ("weight", "split_by"):
            if str(options.get(option)).lower() not in names:
                options.pop(option, None)
        options |= {name: own for name in REMEMBERED if (own := reading.get(name)) is not None and own is not False}
        if reading.get("log_weight") and "weight" not in options:
            raise InputError("--log-weight needs --weight COLUMN")
        if "weight" in options:
            options["weight"] = column_named(columns, options["weight"], "--weight", "the data")
        return options

    def segmenter_for(self, words: Sequence[str], reading: Reading) -> Segmenter:
        segments, own = reading.get("segments"), self.segmenter
        chosen = choose_segmenter(segments or "characters", reading.get("vowels"), words, encoding_of(reading))
        if own and segments and (chosen.name, set(chosen.inventory)) != (own.name, set(own.inventory)):
            raise InputError(f"the model was trained with other --segments ({own.name}); leave the option out")
        return replace(own, vowels=chosen.vowels or own.vowels) if own else chosen


def with_single_spaces(rows: pd.DataFrame) -> pd.DataFrame:
    words = [name for name in ("lemma", "form", "prediction", OTHER_VARIANTS) if name in rows]
    return rows.assign(**{name: rows[name].str.split().str.join(" ").astype("str") for name in words})


def checked_rows(rows: pd.DataFrame, source: str, segmenter: Segmenter, options: Mapping[str, Any]) -> pd.DataFrame:
    """`rows`, indexed by line, with variants set apart and single spaces between spaced symbols."""
    if "variants" in options:
        rows = with_variants_apart(rows, options["variants"], source)
    if segmenter.name == "spaces":
        rows = with_single_spaces(rows)
    if segmenter.name != "characters":
        for line, *words in one_row_per_variant(rows)[["lemma", "form"]].itertuples():
            for word in words:
                if problem := segmenter.problem(word):
                    raise InputError(f"{source}, line {line}: in {word}, {problem}")
    if column := options.get("weight"):
        _check_weights(rows[column], source)
    return rows


def _check_weights(texts: pd.Series, source: str) -> None:
    weights = pd.to_numeric(texts, errors="coerce").to_numpy(float)
    grouped, whole = (texts.str.fullmatch(own).to_numpy() for own in (r"[1-9]\d{0,2}\.\d{3}", r"\d{1,3}"))
    for wrong, cause in (
        (~np.isfinite(weights), "is not a number, such as 1200 or 0.5"),
        (weights < 0, "is negative"),
        (grouped & (whole.any() and (grouped | whole).all()), "may have a dot for thousands; write it without"),
    ):
        if wrong.any():
            line, value = texts.index[wrong.argmax()], texts.iloc[wrong.argmax()]
            raise InputError(f"{source}, line {line}: the weight {value!r} in {texts.name} {cause}")
