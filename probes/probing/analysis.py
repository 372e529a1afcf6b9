"""`probe`."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import pandas as pd

from morpholens.cards.report import Block, Section, Table
from morpholens.cards.text import joined, percent, wide_shares
from morpholens.cards.views import Presentable
from morpholens.core.results import context
from morpholens.probes.activations import seed_jobs, side_by_side
from morpholens.probes.probing.findings import what_probes_read
from morpholens.probes.probing.illustrations import class_maps, read_word
from morpholens.probes.probing.labels import ProbeRows, TooFewRows
from morpholens.probes.probing.records import Record, baseline_records, component_records, sparse_records, state_records
from morpholens.probes.probing.seed_probes import LAST_STEP, SeedProbes
from morpholens.probes.sites.analysis import SiteProbing
from morpholens.systems.materials import Materials
from morpholens.systems.notes import Notes
from morpholens.systems.protocol import HasActivations, KeepsEpochs, require

logger = logging.getLogger(__name__)

MAP_WORDS = 100


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Probing(Presentable):
    """`rows` has the F1 of each seed's probes, and `word` their belief after each token of one word."""

    id, title = "probes", "Probes"
    notes: Notes
    maps: pd.DataFrame | None = None
    word: pd.DataFrame | None = None
    sites: pd.DataFrame | None = None
    site_probing: SiteProbing | None = context(default=None)
    system: str = context()
    classes: list[str] = context()

    def with_sites(self, probing: SiteProbing) -> Probing:
        return replace(self, sites=probing.rows, site_probing=probing)

    def blocks(self) -> list[Block]:
        from morpholens.probes.probing.section import blocks

        return blocks(self) + (self.site_probing.blocks() if self.site_probing else [])

    def section(self) -> Section:
        return replace(super().section(), title=f"Probes of {self.system}")

    def summary(self) -> list[str | Table]:
        found: list[str | Table] = [
            Table(f1_by_step(self.rows), "Macro F1 on validation words:"),
            joined(f"The sparse probes drop {self.rows['sparsity'].mean():.1%} of their weights.", str(self.notes)),
        ]
        if self.site_probing:
            found.append(self.site_probing.summary()[0])
        if self.word is not None:
            found.append(Table(wide_shares(self.word, ["step", "token"]), "The probes' belief as the word is read:"))
        return found


class SeedTables(NamedTuple):
    records: list[Record]
    maps: pd.DataFrame | None = None
    word: pd.DataFrame | None = None


def probe(
    system: HasActivations,
    materials: Materials,
    rows: ProbeRows,
    *,
    over_epochs: Sequence[int] = (),
    map_words: int = 0,
    word: pd.DataFrame | None = None,
) -> Probing:
    """`over_epochs` adds last-step probes of those kept epochs, and `word`, a row, its reading."""
    earlier = {epoch: require(require(system, KeepsEpochs).at_epoch(epoch), HasActivations) for epoch in over_epochs}
    jobs = seed_jobs(system, "Probing", partial(_at_last_epoch, rows=rows, map_words=map_words, word=word))
    for index, last in enumerate(system.epochs):
        if kept := {epoch: network.member(index) for epoch, network in earlier.items() if epoch != last}:
            jobs.append(partial(_at_earlier_epochs, kept, rows))
    found = side_by_side(jobs, system)
    by_seed = found[: len(system.seeds)]
    scores = pd.DataFrame([record for tables in found for record in tables.records])
    scores = scores.sort_values("seed", kind="stable", ignore_index=True)
    return Probing(
        rows=scores,
        notes=Notes.of(system, gold=materials.held_out("validation")),
        maps=pd.concat([tables.maps for tables in by_seed], ignore_index=True) if map_words else None,
        word=None if word is None else pd.concat([tables.word for tables in by_seed], ignore_index=True),
        findings=(what_probes_read(system.name, scores, rows),),
        system=system.name,
        classes=rows.classes if rows.label else rows.scheme.classes,
        spelling=materials.corpus.spelling,
    )


def _at_last_epoch(member: HasActivations, rows: ProbeRows, map_words: int, word: pd.DataFrame | None) -> SeedTables:
    probes, place = SeedProbes(member, rows), {"seed": member.seeds[0], "epoch": member.epochs[0] or 0}
    kinds = state_records, component_records, sparse_records, baseline_records
    return SeedTables(
        records=[place | record for kind in kinds for record in kind(probes)],
        maps=class_maps(probes, map_words).assign(seed=place["seed"]) if map_words else None,
        word=None if word is None else read_word(probes, word).assign(seed=place["seed"]),
    )


def _at_earlier_epochs(members: Mapping[int, HasActivations], rows: ProbeRows) -> SeedTables:
    records = []
    for epoch, member in sorted(members.items()):
        try:
            place = {"seed": member.seeds[0], "epoch": epoch}
            records += [place | record for record in state_records(SeedProbes(member, rows, [LAST_STEP]))]
        except TooFewRows as error:
            logger.info("No probes for epoch %d: %s.", epoch, error)
    return SeedTables(records)


def f1_by_step(rows: pd.DataFrame) -> pd.DataFrame:
    """Mean macro F1 with a column for each step."""
    rows = rows[rows["train_step"] == rows["step"]]
    has_epochs = rows.groupby("seed")["epoch"].nunique().max() > 1
    by = ["epoch", "task", "component"] if has_epochs else ["task", "component"]
    wide = rows.pivot_table("macro_f1", by, "step", sort=False).map(percent, na_action="ignore")
    return wide.add_prefix("step ").reset_index()
