"""`intervene`."""

import sys
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from morpholens.cards.report import Block, Table
from morpholens.cards.views import Presentable
from morpholens.core.results import context
from morpholens.core.rows import sample_rows
from morpholens.probes.activations import per_seed
from morpholens.probes.interventions.at_site import AtSite
from morpholens.probes.interventions.findings import corrections
from morpholens.probes.interventions.steering import PROBE, Steering
from morpholens.probes.probing.labels import ProbeRows
from morpholens.probes.probing.linear_probes import REPEATS
from morpholens.probes.replacements.analysis import Place, site_of_interchange
from morpholens.systems.materials import Materials
from morpholens.systems.notes import Notes
from morpholens.systems.protocol import HasActivations, HasSites, Steerable, System, require


class Effort(NamedTuple):
    """The sizes of step to try, the most words to answer and wrong ones to steer, and the probes to steer them by."""

    alphas: tuple[float, ...]
    words: int
    wrong_words: int
    repeats: int


AT_FINAL_STATE = Effort((0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 5.0, 8.0), sys.maxsize, 1000, REPEATS)
AT_SITE = Effort((2.0, 8.0, 32.0), words=1000, wrong_words=150, repeats=1)  # A pretrained model is slow.
FURTHER_ALPHAS_FOR_ONE_WORD = (12.0, 20.0)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Interventions(Presentable):
    """`rows` has the outcomes on test words by seed, direction and class, and `sweep` those that chose alpha."""

    id, title = "interventions", "Interventions"
    notes: Notes
    sweep: pd.DataFrame | None = None
    layer: int | None = None
    position: str | None = None
    classes: list[str] = context()

    @property
    def means(self) -> pd.DataFrame:
        """Over seeds."""
        by_condition = self.rows.drop(columns=["seed", "epoch"]).groupby(["direction", "class"], sort=False)
        means = by_condition.mean().reset_index()
        return means.assign(words=means["words"].round().astype(int))

    def blocks(self) -> list[Block]:
        from morpholens.probes.interventions.section import blocks

        return blocks(self)

    def summary(self) -> list[str | Table]:
        return [Table(self.means, "Outcomes on test words:"), self.notes.on_training_rows()]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SteeredWord(Presentable):
    """`rows` has each seed's form before and after."""

    id, title = "steered-word", "One word, steered"


def steerable(system: System, materials: Materials, rows: ProbeRows, place: Place) -> Steerable:
    """At the encoder's final state if the decoder reads nothing else; otherwise where an interchange does most."""
    if isinstance(system, Steerable) and place == Place():
        return system
    network = require(system, HasSites)
    return AtSite(network, site_of_interchange(network, materials, place), rows.train)


def _effort_for(system: Steerable) -> Effort:
    return AT_SITE if isinstance(system, AtSite) else AT_FINAL_STATE


def intervene(system: Steerable, materials: Materials, rows: ProbeRows, alpha: float | None = None) -> Interventions:
    """Unless `alpha` is given, each seed's is chosen on validation words."""
    gold, effort = materials.held_out("test"), _effort_for(system)
    test = gold.rows[gold.rows["features"].isin(rows.train["features"].unique())]
    test, held_out = (sample_rows(words, effort.words).sort_index() for words in (test, rows.held_out))
    everything = gold.everything[gold.everything["lemma"].isin([*test["lemma"], *rows.held_out["lemma"]])]

    def steer_seed(member: HasActivations) -> tuple[pd.DataFrame, pd.DataFrame]:
        steering, place = (
            Steering(require(member, Steerable), rows),
            {"seed": member.seeds[0], "epoch": member.epochs[0]},
        )
        sweep = pd.DataFrame()
        if alpha is None:
            sweep = steering.outcomes(steering.eligible(held_out, everything, effort.wrong_words), effort.alphas, 1)
        chosen = best_alpha(sweep) if alpha is None else alpha
        outcomes = steering.outcomes(steering.eligible(test, everything, effort.wrong_words), [chosen], effort.repeats)
        return outcomes.assign(**place), sweep.assign(**place)

    by_seed, sweeps = zip(*per_seed(system, "Intervening on", steer_seed), strict=True)
    outcomes, site = pd.concat(by_seed, ignore_index=True), system.site if isinstance(system, AtSite) else None
    return Interventions(
        rows=outcomes,
        notes=Notes.of(system.system if isinstance(system, AtSite) else system, gold=gold),
        layer=site.layer if site else None,
        position=site.position if site else None,
        sweep=pd.concat(sweeps, ignore_index=True) if alpha is None else None,
        findings=(corrections(system.name, outcomes, site),),
        classes=rows.scheme.classes,
    )


def best_alpha(sweep: pd.DataFrame) -> float:
    """The alpha at which corrections most outnumber ill-formed outputs."""
    overall = sweep[(sweep["direction"] == PROBE) & (sweep["class"] == "all") & (sweep["alpha"] > 0)].set_index("alpha")
    return float((overall["corrected_share"] - overall["ill_formed_share"]).idxmax())


def steer_word(system: Steerable, rows: ProbeRows, word: pd.DataFrame, target: str, alpha: float | None) -> SteeredWord:
    alphas = sorted(_effort_for(system).alphas + FURTHER_ALPHAS_FOR_ONE_WORD) if alpha is None else [alpha]

    def steer_seed(member: HasActivations) -> dict[str, object]:
        return {"seed": member.seeds[0]} | Steering(require(member, Steerable), rows).steer_word(word, target, alphas)

    return SteeredWord(rows=pd.DataFrame(per_seed(system, "Steering", steer_seed)))
