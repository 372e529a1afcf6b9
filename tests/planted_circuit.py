"""A toy network whose circuit is known."""

import zlib
from dataclasses import dataclass, replace

import numpy as np
from toy import toy_rows

from morpholens.core.models.sites import ANSWER, LEMMA, TAGS, Site
from morpholens.core.rows import with_predictions

SUFFIXES = np.array(["en", "e", "s"])
USED, DECOY, NOISE = Site(2, ANSWER), Site(1, LEMMA), Site(1, TAGS)


def class_of(lemmas):
    """By the first letter, which no baseline looks at."""
    return np.array([ord(lemma[0]) % 3 for lemma in lemmas])


ROWS = toy_rows(2500).assign(form=lambda rows: rows["lemma"] + "k" + SUFFIXES[class_of(rows["lemma"])])
ROWS["lemma"] += "k"


@dataclass(frozen=True)
class Circuit:
    """It answers by three noisy units at USED. DECOY holds a weaker copy that nothing reads.

    Without a circuit, all its sites are noise.
    """

    has_circuit: bool = True
    name = "planted"
    seeds = (1,)

    def member(self, index):
        return self

    def untrained(self):
        return replace(self, has_circuit=False)

    def state(self, lemmas, salt, signal):
        noise = [np.random.default_rng([salt, zlib.crc32(lemma.encode())]).standard_normal(24) for lemma in lemmas]
        return (np.array(noise) + signal * np.eye(24)[class_of(lemmas)]).astype(np.float32)

    def read_sites(self, rows):
        signals = {NOISE: 0, DECOY: 1.5, USED: 2}
        return {
            site: self.state(rows["lemma"], salt + 3 * (not self.has_circuit), signal * self.has_circuit)
            for salt, (site, signal) in enumerate(signals.items())
        }

    def inflect_with(self, rows, replacements):
        state = replacements[USED] if self.has_circuit and USED in replacements else self.state(rows["lemma"], 2, 2)
        return (rows["lemma"] + SUFFIXES[state[:, :3].argmax(1)]).tolist()

    def predict(self, rows):
        return with_predictions(rows, {1: self.inflect_with(rows, {})})

    def inflect(self, lemmas, features=None):
        raise NotImplementedError
