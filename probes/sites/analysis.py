"""`probe`, at the tags, at the lemma's last piece and at the point of answering."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from morpholens.cards.report import Block, Table
from morpholens.cards.text import percent
from morpholens.cards.views import Presentable
from morpholens.core.models.sites import BySite, Site
from morpholens.probes.activations import per_seed
from morpholens.probes.probing.labels import LEFT_OUT, Labels, ProbeRows, TooFewRows
from morpholens.probes.probing.linear_probes import train_probes
from morpholens.probes.probing.records import Record, f1_record, guesses_of
from morpholens.probes.sites.findings import BASELINE, CLASS, CONTROL, UNTRAINED, best_site
from morpholens.systems.materials import Materials
from morpholens.systems.notes import Notes
from morpholens.systems.protocol import HasSites

LEAST_DEVIATION = 1e-3  # Of a dimension that hardly varies, rounding is not blown up.


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SiteProbing(Presentable):
    """`rows` has each seed's F1 at each site on one half of the validation words. The other half chose the site."""

    id, title = "sites", "Probes by layer and position"
    notes: Notes

    def blocks(self) -> list[Block]:
        from morpholens.probes.sites.section import blocks

        return blocks(self)

    def summary(self) -> list[str | Table]:
        return [Table(self.by_site(), "Macro F1 by position and layer:"), str(self.notes)]

    def by_site(self) -> pd.DataFrame:
        at_sites = self.rows[self.rows["task"] != BASELINE]
        wide = at_sites.pivot_table("macro_f1", ["position", "layer"], "task", sort=False)
        return wide.map(percent, na_action="ignore").reset_index().rename_axis(columns=None)


def probe_sites(system: HasSites, materials: Materials, rows: ProbeRows) -> SiteProbing:
    by_seed = per_seed(system, "Probing the layers of", partial(_seed_records, rows=rows))
    scores = pd.DataFrame([record for records in by_seed for record in records]).astype({"layer": "Int64"})
    return SiteProbing(
        rows=scores,
        notes=Notes.of(system, gold=materials.held_out("validation")),
        findings=(best_site(system.name, scores, rows.label, int((~_chooses(rows)).sum())),),
    )


def _chooses(rows: ProbeRows) -> np.ndarray:
    """Which held-out words choose the site: those of every other lemma."""
    return pd.factorize(rows.held_out["lemma"])[0] % 2 == 1


def _seed_records(member: HasSites, rows: ProbeRows) -> list[Record]:
    labels, seed, chooses = Labels(member, rows), member.seeds[0], _chooses(rows)
    real = labels.train, labels.held_out
    if any((labels.held_out[half] == LEFT_OUT).all() for half in (chooses, ~chooses)):
        raise TooFewRows("too few validation words have one of the probed classes")
    control = tuple(rows.control_labels(words, seed) for words in (rows.train, rows.held_out))

    def record(task: str, guesses: np.ndarray, truth: Tensor) -> Record:
        choosing, judging = (
            f1_record(guesses[half], truth.numpy()[half], rows.classes) for half in (chooses, ~chooses)
        )
        return {"seed": seed, "task": task, **judging, "choosing_f1": choosing["macro_f1"]}

    trained, untrained = (_standardised(network, rows) for network in (member, member.untrained()))
    tasks = {CLASS: (trained, real), CONTROL: (trained, control), UNTRAINED: (untrained, real)}
    records = [
        site._asdict() | record(task, guesses, truth)
        for task, (activations, (known, truth)) in tasks.items()
        for site, guesses in _guesses_at_sites(*activations, known, len(rows.classes))
    ]
    return records + [
        record(BASELINE, found, real[1]) | {"baseline": name} for name, found in guesses_of(labels).items()
    ]


def _standardised(network: HasSites, rows: ProbeRows) -> tuple[BySite, BySite]:
    """The activations of the training and the held-out words. Layers differ in scale a hundredfold."""
    both, size = network.read_sites(pd.concat([rows.train, rows.held_out], ignore_index=True)), len(rows.train)
    for values in both.values():
        values -= values[:size].mean(0)
        values /= deviations(values[:size])
    return {site: x[:size] for site, x in both.items()}, {site: x[size:] for site, x in both.items()}


def deviations(values: np.ndarray) -> np.ndarray:
    return np.maximum(values.std(0), LEAST_DEVIATION)


def _guesses_at_sites(
    train: BySite, held_out: BySite, labels: Tensor, classes: int
) -> Iterator[tuple[Site, np.ndarray]]:
    """The probes of equally large sites train together."""
    guesses: dict[Site, np.ndarray] = {}
    for size in {values.shape[1] for values in train.values()}:
        sites = [site for site, values in train.items() if values.shape[1] == size]
        known, new = (torch.from_numpy(np.stack([part[site] for site in sites], 1)) for part in (train, held_out))
        logits = train_probes(known, labels, classes, repeats=1).logits(new)
        guesses |= dict(zip(sites, logits[:, 0].argmax(1).numpy(), strict=True))
    return ((site, guesses[site]) for site in train)
