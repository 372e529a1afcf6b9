"""`intervene --method interchange` and `--method erasure`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import pandas as pd

from morpholens.cards.report import Block, Section, Table
from morpholens.cards.views import Presentable
from morpholens.core.errors import InputError
from morpholens.core.models.sites import Site, evenly_spaced
from morpholens.core.results import context
from morpholens.core.rows import ROW, sample_rows
from morpholens.probes.activations import per_seed
from morpholens.probes.probing.labels import TooFewRows
from morpholens.probes.replacements import trials
from morpholens.probes.replacements.findings import effect_of_replacement
from morpholens.probes.replacements.trials import ERASURE, INTERCHANGE, RANDOM_STEP, SAME_CLASS, SHUFFLED, Trial, Words
from morpholens.systems.materials import Materials
from morpholens.systems.notes import Notes
from morpholens.systems.protocol import HasSites

CHOOSING_WORDS, TEST_WORDS, ERASER_WORDS = 150, 400, 3000
TRIED_LAYERS = 4
DRAWS = {SHUFFLED: 5}  # One eraser serves all words, and may hit what matters by luck. So its spread counts too.
CONDITIONS = {INTERCHANGE: (INTERCHANGE, SAME_CLASS, RANDOM_STEP), ERASURE: (ERASURE, SHUFFLED, RANDOM_STEP)}
GOLD_CLASS = "gold_class"


class Place(NamedTuple):
    """What the user has fixed of the site. The rest is chosen on validation words."""

    layer: int | None = None
    position: str | None = None

    def among(self, sites: list[Site]) -> list[Site]:
        chosen = []
        for position in dict.fromkeys(site.position for site in sites):
            there = [site for site in sites if site.position == position and self.layer in (None, site.layer)]
            if self.position in (None, position):
                chosen += [there[number - 1] for number in evenly_spaced(len(there), TRIED_LAYERS)]
        if not chosen:
            listed = pd.DataFrame(sites).groupby("position", sort=False)["layer"].agg(lambda x: ", ".join(map(str, x)))
            raise InputError(f"no such site; the layers are, at {'; at '.join(listed.index + ': ' + listed)}")
        return chosen


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Replacements(Presentable):
    """`rows` has the effects on test words by condition and group, and `sweep` those that chose the site.

    `words` has each test word's form before and after.
    """

    id, title = "replacements", "Replacements"
    notes: Notes
    method: str
    layer: int
    position: str
    sweep: pd.DataFrame
    words: pd.DataFrame
    concept: str = context()

    def blocks(self) -> list[Block]:
        from morpholens.probes.replacements.section import blocks

        return blocks(self)

    def section(self) -> Section:
        return replace(super().section(), id=self.method, title=self.method.capitalize())

    def heading(self) -> str:
        return f"{self.method.capitalize()} in {self.findings[0].system}"

    def summary(self) -> list[str | Table]:
        return [Table(self.rows, f"Effects on test words, in {Site(self.layer, self.position)}:"), str(self.notes)]


def interchange(system: HasSites, materials: Materials, place: Place) -> Replacements:
    sweep = _sweep(system, materials, place, INTERCHANGE, lambda member: trials.interchange)
    return _tested(system, materials, sweep, INTERCHANGE, "class", lambda member: trials.interchange)


def erase(system: HasSites, materials: Materials, place: Place, label: str | None = None) -> Replacements:
    """Of the gold class, or of the column `label`. The eraser that is tested is fitted anew, on other training rows."""
    training = _with_class(sample_rows(materials.rows("train"), ERASER_WORDS), materials)
    if label is not None and label not in training:
        raise InputError(f"--label {label!r} is not one of the columns {', '.join(materials.rows('train'))}")
    column = label or GOLD_CLASS
    halves = training[::2], training[1::2]
    if not all(1 < half[column].nunique() <= len(half) / 2 for half in halves):
        raise TooFewRows(f"to be erased, the {label or 'class'} needs two values or more, which words share")

    def trial_of(rows: pd.DataFrame, member: HasSites) -> Trial:
        return partial(trials.erasure, Words(member, rows, materials.scheme), column)

    sweep = _sweep(system, materials, place, ERASURE, partial(trial_of, halves[0]))
    return _tested(system, materials, sweep, ERASURE, label or "class", partial(trial_of, halves[1]))


def site_of_interchange(system: HasSites, materials: Materials, place: Place) -> Site:
    """Where the class most often follows a donor's activation, on validation words."""
    return _best(_sweep(system, materials, place, INTERCHANGE, lambda member: trials.interchange))


def _sweep(
    system: HasSites, materials: Materials, place: Place, method: str, trial_of: Callable[[HasSites], Trial]
) -> pd.DataFrame:
    rows = _with_class(sample_rows(materials.held_out("validation").rows, CHOOSING_WORDS), materials)

    def at_each_site(member: HasSites) -> list[dict[str, object]]:
        words, trial, records = Words(member, rows, materials.scheme), trial_of(member), []
        for site in place.among(list(words.activations)):
            outcomes = trial(words, site, method, 0)
            effect = outcomes.loc[outcomes["counts"], "effect"].mean()
            records.append({"seed": member.seeds[0], **site._asdict(), "effect_share": effect})
        return records

    return pd.DataFrame([record for records in per_seed(system, "Trying sites in", at_each_site) for record in records])


def _tested(
    system: HasSites,
    materials: Materials,
    sweep: pd.DataFrame,
    method: str,
    concept: str,
    trial_of: Callable[[HasSites], Trial],
) -> Replacements:
    site, gold = _best(sweep), materials.held_out("test")
    test = _with_class(sample_rows(gold.rows, TEST_WORDS), materials)

    def on_test_words(member: HasSites) -> pd.DataFrame:
        words, trial = Words(member, test, materials.scheme), trial_of(member)
        known = test[ROW].assign(seed=member.seeds[0], before=words.before["prediction"])
        runs = ((name, draw) for name in CONDITIONS[method] for draw in range(DRAWS.get(name, 1)))
        return pd.concat(
            known.assign(condition=name, draw=draw, **trial(words, site, name, draw)) for name, draw in runs
        )

    outcomes = pd.concat(per_seed(system, "Intervening on", on_test_words), ignore_index=True)
    return Replacements(
        rows=_by_group(outcomes[outcomes["counts"]]),
        notes=Notes.of(system, gold=gold),
        method=method,
        layer=site.layer,
        position=site.position,
        sweep=sweep,
        words=outcomes[outcomes["condition"] == method].drop(columns=["condition", "draw", "is_unchanged"]),
        concept=concept,
        findings=(effect_of_replacement(system.name, outcomes, concept, site),),
        spelling=gold.spelling,
    )


def _best(sweep: pd.DataFrame) -> Site:
    layer, position = sweep.groupby(["layer", "position"], sort=False)["effect_share"].mean().idxmax()
    return Site(int(layer), position)


def _with_class(rows: pd.DataFrame, materials: Materials) -> pd.DataFrame:
    return rows.assign(**{GOLD_CLASS: materials.scheme.classify_rows(rows)}).reset_index(drop=True)


def _by_group(outcomes: pd.DataFrame) -> pd.DataFrame:
    """Means over seeds and draws."""
    both = pd.concat([outcomes.assign(group="all"), outcomes.sort_values("group", kind="stable")])
    table = both.groupby(["group", "condition"], sort=False, as_index=False).agg(
        words=("effect", "size"), effect_share=("effect", "mean"), unchanged_share=("is_unchanged", "mean")
    )
    runs = outcomes["seed"].nunique() * table["condition"].map(DRAWS).fillna(1)
    return table.assign(words=(table["words"] / runs).round().astype(int))
