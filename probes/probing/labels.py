"""The rows and labels that probes learn from and are judged on."""

import logging
import zlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from morpholens.core.classes import OTHER, ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.language import Language
from morpholens.core.rows import endings, sample_by, sample_rows
from morpholens.probes.classes import most_varied_cell, predict_classes
from morpholens.systems.materials import Materials
from morpholens.systems.protocol import System

logger = logging.getLogger(__name__)

PER_CLASS, MAX_HELD_OUT, MAX_CLASSES = 1574, 7000, 12
MIN_ROWS, MIN_SHARE = 5, 0.05  # Of the largest class. A rarer class would shrink the balanced sample too far.
LEFT_OUT = -1  # The label of a row that is none of the probed classes.


class TooFewRows(InputError):
    pass


@dataclass(frozen=True)
class ProbeRows:
    """`train` has equally many rows of each `gold` label. `label` names the user's column, if it is not the class."""

    train: pd.DataFrame
    held_out: pd.DataFrame
    classes: list[str]
    frequencies: pd.Series
    scheme: ClassScheme
    language: Language
    label: str | None

    @classmethod
    def of(cls, materials: Materials, label: str | None = None, per_class: int = PER_CLASS) -> ProbeRows:
        train, held_out, scheme = materials.rows("train"), materials.held_out("validation").rows, materials.scheme
        if label is not None and label not in train:
            raise InputError(f"--label {label!r} is not one of the columns {', '.join(train.columns)}")
        train, held_out = (
            rows.assign(gold=rows[label] if label else scheme.classify_rows(rows)) for rows in (train, held_out)
        )
        counts = _probed_classes(train["gold"].value_counts().drop("" if label else OTHER, errors="ignore"))
        classes = sorted(counts.index, key=None if label else scheme.classes.index)
        balanced = sample_by(train[train["gold"].isin(classes)], ["gold"], min(per_class, counts.min()))
        return cls(
            train=balanced.reset_index(drop=True),
            held_out=sample_rows(held_out, MAX_HELD_OUT).sort_index().reset_index(drop=True),
            classes=classes,
            frequencies=train["gold"].value_counts(normalize=True).sort_index(),
            scheme=scheme,
            language=materials.corpus.language,
            label=label,
        )

    def with_fewer_held_out(self, size: int) -> ProbeRows:
        return replace(self, held_out=sample_rows(self.held_out, size).reset_index(drop=True))

    def codes(self, names: object) -> Tensor:
        """Each name's place among the classes, or LEFT_OUT."""
        return torch.from_numpy(pd.Index(self.classes).get_indexer(names))

    def control_labels(self, rows: pd.DataFrame, seed: int) -> Tensor:
        """A class drawn at random, by frequency, for each combination of features and last two letters."""
        keys = rows["features"] + "\t" + endings(rows["lemma"], self.scheme.segmenter, 2).map(self.scheme.fold)
        codes, distinct = pd.factorize(keys)
        draws = [np.random.default_rng([seed, zlib.crc32(key.encode())]).random() for key in distinct]
        return self.codes(self.frequencies.index[np.searchsorted(self.frequencies.cumsum()[:-1], draws)])[codes]


def in_probed_cell(materials: Materials, label: str | None = None) -> Materials:
    """Across cells, induced classes mostly name the cell, so they are probed in one."""
    if materials.cell is not None or label is not None or not materials.scheme.is_induced:
        return materials
    cell = most_varied_cell(materials.rows("train"), materials.scheme)
    logger.info("Probing the cell %s; choose another with --cell.", cell)
    return replace(materials, cell=cell)


def _probed_classes(counts: pd.Series) -> pd.Series:
    counts = counts.head(MAX_CLASSES)
    second = counts.head(2).min()  # Always probed, however far behind: English has few irregular verbs.
    counts = counts[counts >= max(MIN_ROWS, min(second, MIN_SHARE * counts.max()))]
    if len(counts) < 2:
        raise TooFewRows(f"probes need two classes with {MIN_ROWS} training rows or more")
    return counts


def thinned(labels: Tensor) -> Tensor:
    """With equally many words left of each class that occurs."""
    labels, random = labels.clone(), np.random.default_rng(0)
    members = [np.flatnonzero(labels == code) for code in labels[labels != LEFT_OUT].unique()]
    for of_class in members:
        labels[random.permutation(of_class)[min(map(len, members)) :]] = LEFT_OUT
    return labels


@dataclass(frozen=True)
class Labels:
    """One seed's: the classes of its predictions, or the user's column."""

    system: System
    rows: ProbeRows

    @cached_property
    def train(self) -> Tensor:
        """Thinned to equal counts, so that the balance is the same for every model and epoch."""
        labels = self._of(self.rows.train)
        size, rarest = min((int((labels == code).sum()), name) for code, name in enumerate(self.rows.classes))
        if size < MIN_ROWS:
            raise TooFewRows(f"the model predicts {rarest} for only {size} of the probes' training words")
        return thinned(labels)

    @cached_property
    def held_out(self) -> Tensor:
        labels = self._of(self.rows.held_out)
        if (labels == LEFT_OUT).all():
            raise TooFewRows("no validation word has one of the probed classes")
        return labels

    def _of(self, rows: pd.DataFrame) -> Tensor:
        if self.rows.label:
            return self.rows.codes(rows["gold"])
        return self.rows.codes(predict_classes(self.system, rows, self.rows.scheme)["class"])
