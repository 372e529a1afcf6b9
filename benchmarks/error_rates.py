"""How often intervals hold the truth, and findings are stated where there is nothing to find: docs/uncertainty.md.

python benchmarks/error_rates.py ["NAME OF A ROW" ...]

Each trial draws new lemmas and new seeds, and returns whether the event happened.
"""

import sys
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from morpholens.core import uncertainty
from morpholens.core.classes import language_scheme
from morpholens.core.models.answers import Answers
from morpholens.error_analysis.accuracy.calibration import CALIBRATION_ROWS, Calibration, reliability
from morpholens.error_analysis.accuracy.findings import weakest_class
from morpholens.error_analysis.comparison.difference import winner_of
from morpholens.error_analysis.errors.analysis import analyse_errors
from morpholens.error_analysis.metrics import f1_by_class
from morpholens.error_analysis.predictions import Predictions
from morpholens.error_analysis.ranking.findings import lead
from morpholens.languages import get_language
from morpholens.probes.enforced.length import length_effects
from morpholens.probes.interventions.findings import corrections
from morpholens.probes.interventions.steering import DIRECTIONS
from morpholens.probes.learning.findings import peak_of_overregularisation
from morpholens.probes.wug.findings import favourite_class
from morpholens.systems.materials import GoldRows
from morpholens.systems.notes import Notes

SEEDS, LEMMAS = (1, 2, 3, 5, 25), (50, 500, 5000)
HEADER = [f"{seeds} seed{'s' * (seeds > 1)}" for seeds in SEEDS]
SLOW = {"A typical error": ([500], 100)}  # Its numbers of lemmas and of trials.
SEED_DEVIATION = 0.015
OF_LEMMA, OF_ROW, OF_CHANCE = 0.5, 0.25, 0.25  # Shares of the variance in how hard a row is for a seed.
CLASSES = list("abcde")
GERMAN = get_language("de")
SCHEME = language_scheme(GERMAN, [])


@dataclass
class World:
    """Lemmas with one to five rows, some of which are hard for every system."""

    random: np.random.Generator
    seeds: int
    size: int
    most_rows: int = 5

    def __post_init__(self):
        self.lemmas = np.arange(self.size).repeat(self.random.integers(1, self.most_rows + 1, self.size))
        of_lemma = self.random.normal(0, OF_LEMMA**0.5, self.size)[self.lemmas]
        self.hardness = of_lemma + self.random.normal(0, OF_ROW**0.5, len(self.lemmas))

    def system(self, accuracy, deviation=SEED_DEVIATION, seeds_vary=True):
        """Outcomes [row, seed], and the truth: the recipe's accuracy, or with one seed that fitted model's."""
        spread = seeds_vary * deviation * np.sqrt(2 * np.pi) * np.exp(ndtri(accuracy) ** 2 / 2)
        skills = ndtri(accuracy) * np.hypot(1, spread) + self.random.normal(0, spread, self.seeds)
        luck = self.random.standard_normal((len(self.lemmas), self.seeds), np.float32) * OF_CHANCE**0.5
        return self.hardness[:, None] + luck < skills, accuracy if self.seeds > 1 else ndtr(skills[0])

    def equal_system(self, accuracy):
        """One of several that are equal in what a claim is about: as recipes, or with one seed as fitted models."""
        return self.system(accuracy, seeds_vary=self.seeds > 1)[0]

    def stacked(self, **columns):
        """A row for each word and seed, from columns of [row] or [row, seed]."""
        columns |= {"lemma": self.lemmas, "seed": np.arange(self.seeds)[None]}
        shape = len(self.lemmas), self.seeds
        as_grids = {name: np.reshape(values, (len(values), -1)) for name, values in columns.items()}
        return pd.DataFrame({name: np.broadcast_to(grid, shape).T.ravel() for name, grid in as_grids.items()})


def holds(interval, truth):
    return interval[0] <= truth <= interval[1]


def share_covers(accuracy, deviation):
    def trial(random, seeds, size):
        world = World(random, seeds, size)
        right, truth = world.system(accuracy, deviation)
        return holds(uncertainty.share_interval(world.lemmas, right), truth)

    return trial


def difference_covers(random, seeds, size):
    world = World(random, seeds, size)
    (first, of_first), (second, of_second) = world.system(0.85), world.system(0.91)
    return holds(uncertainty.paired_difference(world.lemmas, first, second).ends, of_second - of_first)


def reduction_covers(random, seeds, size):
    world = World(random, seeds, size)
    (first, before), (second, after) = world.system(0.1), world.system(0.06)
    interval = uncertainty.reduction_interval(world.lemmas, first, second)
    return not first.any() or holds(interval, 1 - after / before)


def correlation_covers(random, seeds, size):
    """Of ratings with the mean of the seeds' scores, each of which is noisy."""
    ratings, size = random.normal(size=min(size, 500)), min(size, 500)
    scores = ratings + random.normal(size=size) + random.normal(size=(seeds, size))

    def correlation(rows, chosen):
        return np.corrcoef(scores[chosen].mean(0)[rows], ratings[rows])[0, 1]

    return holds(uncertainty.correlation_interval(np.arange(size), seeds, correlation), (2 + 1 / seeds) ** -0.5)


def probe_score(random, world, labels, accuracy, seeds_vary=True):
    """A probe that gives the label, or else another at random; and its true macro F1."""
    right, truth = world.system(accuracy, seeds_vary=seeds_vary)
    guesses = np.where(right, labels[:, None], (labels[:, None] + random.integers(1, 5, right.shape)) % 5).T
    scores = [_macro_f1(labels, guessed) for guessed in guesses]
    margins = [uncertainty.macro_f1_margin(labels, guessed) for guessed in guesses]
    return uncertainty.score_of_seeds(scores, margins), truth


def _macro_f1(labels, guesses):
    scores = f1_by_class(labels, guesses, CLASSES)
    return np.mean([scores[CLASSES[code]] for code in np.unique(labels)])


def f1_covers(random, seeds, size):
    world = World(random, seeds, size, most_rows=1)
    shares = np.array([0.4, 0.3, 0.15, 0.1, 0.05])
    score, accuracy = probe_score(random, world, random.choice(5, size, p=shares), 0.75)
    guessed = accuracy * shares + (1 - accuracy) * (1 - shares) / 4
    return holds(score.ends, (2 * accuracy * shares / (shares + guessed)).mean())


def winner(random, seeds, size):
    world = World(random, seeds, size)
    return bool(winner_of(uncertainty.paired_difference(world.lemmas, *(world.equal_system(0.9) for _ in range(2)))))


def leader(random, seeds, size):
    world = World(random, seeds, size)
    rows = pd.DataFrame({"lemma": world.lemmas})
    systems = [SimpleNamespace(name=name, rows=rows, is_right_by_seed=world.equal_system(0.9)) for name in "abc"]
    best, *others = sorted(systems, key=lambda system: -system.is_right_by_seed.mean())
    return lead(best, others).is_shown


def weakest(random, seeds, size):
    world = World(random, seeds, size)
    judged = pd.DataFrame({"lemma": world.lemmas, "gold_class": random.choice(CLASSES[:3], size)[world.lemmas]})
    return any(weakest_class(SimpleNamespace(name="", judged=judged, is_right_by_seed=world.equal_system(0.8))))


def favourite(random, seeds, size):
    world = World(random, seeds, size)
    answered = world.stacked(**{"class": np.where(world.equal_system(0.5), "a", "b")}).assign(compound="")
    return favourite_class("", answered).is_shown


def peak(random, seeds, size):
    world = World(random, seeds, size, most_rows=1)
    shares = [(epoch, *pair) for epoch in range(3) for pair in enumerate(world.equal_system(0.2).mean(0))]
    table = pd.DataFrame(shares, columns=["epoch", "seed", "share"]).assign(counted="types")
    return not next(peak_of_overregularisation("", table, size, size)).rivals


def shortcut(random, seeds, size):
    """Five classes and three additions, on no more words than the test takes."""
    world = World(random, seeds, min(size, 500), most_rows=1)
    gold = np.array(CLASSES)[world.lemmas % 5]
    tables = []
    for added in ("", "x", "y", "z"):
        chosen = np.where(world.equal_system(0.8), gold[:, None], "other")
        tables.append(world.stacked(gold_class=gold, by_ending=chosen, **{"class": chosen}).assign(added=added))
    return length_effects(pd.concat(tables).assign(intact=True))["shortcut"].eq(True).any()


def probe_beats_baseline(random, seeds, size):
    labels = random.integers(5, size=size)
    worlds = (World(random, seeds, size, most_rows=1) for _ in range(2))
    (probe, _), (baseline, _) = (probe_score(random, world, labels, 0.7, seeds > 1) for world in worlds)
    return uncertainty.difference(baseline, probe).ends[0] > 0


def steering(random, seeds, size):
    world = World(random, seeds, size, most_rows=1)
    shares = [(name, *pair) for name in DIRECTIONS for pair in enumerate(world.equal_system(0.3).mean(0))]
    table = pd.DataFrame(shares, columns=["direction", "seed", "corrected_share"])
    return corrections("", table.assign(words=size, harm_share=0.0, **{"class": "all"})).is_shown


def miscalibration(random, seeds, size):
    probabilities = random.beta(4, 1, (min(size, CALIBRATION_ROWS), seeds)).mean(1)
    return Calibration.of(reliability(probabilities, random.random(len(probabilities)) < probabilities)).is_off


def typical_error(random, seeds, size):
    """A tenth of the answers have a slip, which is at the word's end in half of them."""
    letters = list("abdeiklmnorstu")
    lemmas = ["".join(word) for word in random.choice(letters, (min(size, 500), 6))]
    rows = pd.DataFrame({"lemma": lemmas, "features": "PL"})
    rows["form"] = rows["lemma"] + random.choice(["e", "en", "s"], len(rows))

    def slipped(form):
        removed, added = [(0, 1), (1, 0), (1, 1)][random.integers(3)]
        start = len(form) - removed if random.random() < 0.5 else random.integers(len(form))
        return form[:start] + random.choice(letters) * added + form[start + removed :]

    answers = {
        seed: [slipped(form) if random.random() < 0.1 else form for form in rows["form"]] for seed in range(seeds)
    }
    gold = GoldRows(rows=rows, scheme=SCHEME, language=GERMAN, everything=rows, training=rows)
    predictions = Predictions("", gold, Answers(answers[0], answers), Notes(trained_on=None))
    return getattr(analyse_errors(predictions).findings[0], "is_shown", False)


def gap_is_found(random, seeds, size):
    world = World(random, seeds, size)
    first, second = world.system(0.85)[0], world.system(0.91)[0]
    return winner_of(uncertainty.paired_difference(world.lemmas, first, second)) == "second"


COVERAGE = {
    "A share of 50%": share_covers(0.5, SEED_DEVIATION),
    "A share of 90%": share_covers(0.9, SEED_DEVIATION),
    "A share of 98%": share_covers(0.98, 0.005),
    "A difference": difference_covers,
    "A reduction of errors": reduction_covers,
    "A correlation": correlation_covers,
    "A macro F1": f1_covers,
}
FALSE_FINDINGS = {
    "A winner": winner,
    "The best of three systems": leader,
    "The weakest class": weakest,
    "A favourite class": favourite,
    "A peak epoch": peak,
    "A length shortcut": shortcut,
    "Probes beat a baseline": probe_beats_baseline,
    "Steering beats its controls": steering,
    "A calibration error": miscalibration,
    "A typical error": typical_error,
}


def rate(trial, seeds, size, trials):
    random = np.random.default_rng([seeds, size])
    return np.mean([trial(random, seeds, size) for _ in range(trials)])


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_table(title, measures, worst, trials, chosen):
    print_row(title, *HEADER), print_row(*["---"] * (1 + len(SEEDS)))
    for name, trial in measures.items():
        if not chosen or name in chosen:
            sizes, count = SLOW.get(name, (LEMMAS, trials))
            print_row(name, *(f"{worst(rate(trial, seeds, size, count) for size in sizes):.1%}" for seeds in SEEDS))
    print()


def main(chosen):
    print_table("Coverage", COVERAGE, min, 1000, chosen)
    print_table("False finding", FALSE_FINDINGS, max, 300, chosen)
    if not chosen:
        print_row("A gap of 6 points is found", *HEADER), print_row(*["---"] * (1 + len(SEEDS)))
        for size in LEMMAS:
            print_row(f"{size:,} lemmas", *(f"{rate(gap_is_found, seeds, size, 1000):.0%}" for seeds in SEEDS))


if __name__ == "__main__":
    main(sys.argv[1:])
