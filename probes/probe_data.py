"""The rows and labels that probes learn from and are judged on."""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from morpholens.core.classes import OTHER, ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.models.queries import Query, make_queries
from morpholens.modeling.neural_inflector import NeuralInflector
from morpholens.probes.behaviour import classes_of, endings, predict_classes, sample_by

PER_CLASS, MAX_HELD_OUT, MAX_CLASSES = 1574, 7000, 12
MIN_ROWS, MIN_SHARE = 5, 0.05  # Of the largest class. A rarer class would shrink the balanced sample too far.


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
    label: str | None

    @classmethod
    def of(
        cls, train: pd.DataFrame, held_out: pd.DataFrame, scheme: ClassScheme, label: str | None, per_class: int
    ) -> "ProbeRows":
        if label is not None and label not in train:
            raise InputError(f"--label {label!r} is not one of the columns {', '.join(train.columns)}")
        train, held_out = (
            rows.assign(gold=rows[label] if label else classes_of(rows, scheme)) for rows in (train, held_out)
        )
        counts = train["gold"].value_counts().drop("" if label else OTHER, errors="ignore").head(MAX_CLASSES)
        second = counts.head(2).min()  # Always probed, however far behind: English has few irregular verbs.
        counts = counts[counts >= max(MIN_ROWS, min(second, MIN_SHARE * counts.max()))]
        if len(counts) < 2:
            raise TooFewRows(f"probes need two classes with {MIN_ROWS} training rows or more")
        classes = sorted(counts.index, key=None if label else scheme.classes.index)
        sample = sample_by(train[train["gold"].isin(classes)], ["gold"], min(per_class, counts.min()))
        held_out = held_out.sample(min(len(held_out), MAX_HELD_OUT), random_state=0).sort_index()
        frequencies = train["gold"].value_counts(normalize=True).sort_index()
        return cls(sample.reset_index(drop=True), held_out.reset_index(drop=True), classes, frequencies, scheme, label)

    def codes(self, names: object) -> Tensor:
        """Class numbers, with -1 for what is none of the classes."""
        return torch.from_numpy(pd.Index(self.classes).get_indexer(names))

    def control_labels(self, rows: pd.DataFrame, seed: int) -> Tensor:
        """A class drawn at random, by frequency, for each combination of features and last two letters."""
        keys = rows["features"] + "\t" + endings(rows["lemma"], self.scheme, 2).map(self.scheme.fold)
        codes, distinct = pd.factorize(keys)
        draws = [np.random.default_rng([seed, zlib.crc32(key.encode())]).random() for key in distinct]
        return self.codes(self.frequencies.index[np.searchsorted(self.frequencies.cumsum()[:-1], draws)])[codes]


@dataclass(frozen=True)
class Labelled:
    """One seed's labels: the classes of its own predictions, or the user's. -1 marks a row to leave out."""

    inflector: NeuralInflector
    rows: ProbeRows

    def queries(self, rows: pd.DataFrame) -> list[Query]:
        return make_queries(self.inflector.description, rows["lemma"].tolist(), rows["features"].tolist(), True)

    def _labels(self, rows: pd.DataFrame) -> Tensor:
        own = rows["gold"] if self.rows.label else predict_classes(self.inflector, rows, self.rows.scheme)["class"]
        return self.rows.codes(own)

    @cached_property
    def train(self) -> Tensor:
        """Thinned to equal counts, so that the balance is the same for every model and epoch."""
        labels, random = self._labels(self.rows.train), np.random.default_rng(0)
        members = [np.flatnonzero(labels.numpy() == code) for code in range(len(self.rows.classes))]
        size, rarest = min((len(own), name) for own, name in zip(members, self.rows.classes, strict=True))
        if size < MIN_ROWS:
            raise TooFewRows(f"the model predicts {rarest} for only {size} of the probes' training words")
        for own in members:
            labels[random.permutation(own)[size:]] = -1
        return labels

    @cached_property
    def held_out(self) -> Tensor:
        labels = self._labels(self.rows.held_out)
        if (labels < 0).all():
            raise TooFewRows("no validation word has one of the probed classes")
        return labels
