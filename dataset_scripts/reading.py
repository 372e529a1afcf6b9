"""The options with which users' data is read, and the checks that they call for."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.language import Language
from morpholens.core.models.description import Description
from morpholens.core.symbols import Segmenter
from morpholens.core.variants import OTHER_VARIANTS, one_row_per_variant, with_variants_apart
from morpholens.dataset_scripts.columns import column_named
from morpholens.dataset_scripts.feature_columns import KnownTags
from morpholens.dataset_scripts.inventories import Segments, choose_segmenter
from morpholens.dataset_scripts.provenance import Provenance

REMEMBERED = ("variants", "weight", "log_weight", "split_by", "split_seed")


@dataclass(frozen=True)
class ReadOptions:
    """The options of the command line that have these names."""

    language: str | None = None
    columns: str | None = None
    encoding: str = "utf-8"
    cells: str | Sequence[str] | None = None
    segments: Segments | None = None
    vowels: str | None = None
    variants: str | None = None
    weight: str | None = None
    log_weight: bool = False
    split_by: str | None = None
    split_seed: int | None = None

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> ReadOptions:
        """Those of a function's `arguments` that are about reading."""
        return cls(**{field.name: arguments[field.name] for field in fields(cls) if field.name in arguments})

    @property
    def cell_columns(self) -> Sequence[str]:
        if isinstance(self.cells, str) and self.cells:
            return [name.strip() for name in self.cells.split(",")]
        return self.cells or ()


@dataclass(frozen=True)
class SavedOptions:
    """What a model knows of its data, so that more can be read alike. A small file may not show that tags need keys."""

    language: Language = field(default_factory=Language)
    tags: Collection[str] = ()
    segmenter: Segmenter | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    name: str | None = None
    vowels: tuple[str, ...] = ()  # For a segmenter that is yet to be chosen.

    @classmethod
    def of(cls, model: Description) -> SavedOptions:
        data = model.data or {}
        return cls(model.language, model.tags, model.packing.segmenter, data.get("options", {}), data.get("name"))

    @property
    def known_tags(self) -> KnownTags | None:
        """None if there is no model."""
        return KnownTags(frozenset(self.tags), self.language) if self.tags or self.segmenter else None

    def without_split(self) -> SavedOptions:
        options = {name: value for name, value in self.options.items() if not name.startswith("split_")}
        return replace(self, options=options)

    def with_provenance(self, provenance: Provenance, reading: ReadOptions) -> SavedOptions:
        """With the options that a Dataset was loaded with. A model's symbols, or those that are asked for, prevail."""
        options = {**self.without_split().options, **provenance.options}
        if self.segmenter or reading.segments is not None:
            return replace(self, options=options, vowels=tuple(provenance.notation["vowels"]))
        return replace(self, options=options, segmenter=Segmenter.from_json(provenance.segmenter, provenance.notation))

    def options_for(self, columns: Sequence[str], reading: ReadOptions) -> dict[str, Any]:
        """The user's options, and the model's as far as the data has their columns."""
        options = dict(self.options)
        names = [name.lower() for name in (*columns, "row")]
        for option in ("weight", "split_by"):
            if str(options.get(option)).lower() not in names:
                options.pop(option, None)
        for name in REMEMBERED:
            value = getattr(reading, name)
            if value is not None and value is not False:
                options[name] = value
        if reading.log_weight and "weight" not in options:
            raise InputError("--log-weight needs --weight COLUMN")
        if "weight" in options:
            options["weight"] = column_named(columns, options["weight"], "--weight", "the data")
        return options

    def segmenter_for(self, words: Sequence[str], reading: ReadOptions) -> Segmenter:
        is_given = reading.segments is not None
        segments = "characters" if reading.segments is None else reading.segments
        chosen = choose_segmenter(segments, reading.vowels, words, reading.encoding)
        saved = self.segmenter
        if saved is None:
            return replace(chosen, vowels=chosen.vowels or self.vowels)
        if is_given and (chosen.name, set(chosen.inventory)) != (saved.name, set(saved.inventory)):
            raise InputError(f"the model was trained with other --segments ({saved.name}); leave the option out")
        return replace(saved, vowels=chosen.vowels or saved.vowels)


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
    grouped = texts.str.fullmatch(r"[1-9]\d{0,2}\.\d{3}").to_numpy()
    whole = texts.str.fullmatch(r"\d{1,3}").to_numpy()
    for wrong, cause in (
        (~np.isfinite(weights), "is not a number, such as 1200 or 0.5"),
        (weights < 0, "is negative"),
        (grouped & (whole.any() and (grouped | whole).all()), "may have a dot for thousands; write it without"),
    ):
        if wrong.any():
            line, value = texts.index[wrong.argmax()], texts.iloc[wrong.argmax()]
            raise InputError(f"{source}, line {line}: the weight {value!r} in {texts.name} {cause}")
