"""The places in a network at which probes read, and interventions act."""

from typing import NamedTuple

TAGS, LEMMA, ANSWER = POSITIONS = ("tags", "lemma", "answer")
DESCRIPTIONS = {TAGS: "the tags", LEMMA: "the lemma's last piece", ANSWER: "the point of answering"}


class Site(NamedTuple):
    """Layers count from 1. Where there is a decoder, the answer's layers are its own."""

    layer: int
    position: str

    def __str__(self) -> str:
        return f"layer {self.layer}, at {DESCRIPTIONS[self.position]}"
