"""The places in a network at which probes read, and interventions act."""

from typing import NamedTuple

import numpy as np

TAGS, LEMMA, ANSWER = POSITIONS = ("tags", "lemma", "answer")
DESCRIPTIONS = {TAGS: "the tags", LEMMA: "the lemma's last piece", ANSWER: "the point of answering"}


class Site(NamedTuple):
    """Layers count from 1. Where there is a decoder, the answer's layers are its own."""

    layer: int
    position: str

    def __str__(self) -> str:
        return f"layer {self.layer} at {DESCRIPTIONS[self.position]}"


type BySite = dict[Site, np.ndarray]  # Activations [word, size].


def of_rows(activations: BySite, rows: list[int]) -> BySite:
    return {site: values[rows] for site, values in activations.items()}


def evenly_spaced(layers: int, most: int) -> list[int]:
    """Up to `most` layers, with the first and the last."""
    return np.unique(np.linspace(1, layers, min(layers, most)).round().astype(int)).tolist()
