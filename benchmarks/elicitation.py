"""Simulates a speaker who answers `elicit`'s questions, beside random ones and the least certain ones.

Each table has full paradigms from SIGMORPHON 2023, most of whose cells are hidden. After one batch of answers, a
default model learns from the recorded forms and fills the rest. The figure is the whole table's accuracy.
"""

import argparse
import logging
import tempfile
from collections.abc import Callable

import numpy as np
import pandas as pd
from measuring import row

import morpholens
from morpholens.dataset_scripts.corpus import load_corpus
from morpholens.dataset_scripts.reading import ReadOptions
from morpholens.experiments.fieldwork.analogy import Analogies
from morpholens.experiments.fieldwork.table import read_field_table

LANGUAGES = ("rus", "deu", "fin", "jap", "eng")
CELLS, FEWEST_LEMMAS, TABLE_SIZE = 12, 56, 480


def full_paradigms(language: str, for_tuning: bool) -> pd.DataFrame:
    """The task leaves out cells at random, so cells are added while enough lemmas have all. Half are for tuning."""
    rows = load_corpus(f"sigmorphon2023/{language}").split("all").drop_duplicates(["lemma", "features"])
    table, cells = rows.pivot(index="lemma", columns="features", values="form"), []
    while len(cells) < CELLS and (counts := table.drop(columns=cells).count()).max() >= FEWEST_LEMMAS:
        cells.append(counts.idxmax())
        table = table.dropna(subset=cells)
    return table[cells].rename_axis(columns=None).iloc[int(for_tuning) :: 2]


def as_recorded(whole: pd.DataFrame, is_known: np.ndarray) -> tuple[pd.DataFrame, ReadOptions]:
    return whole.where(is_known, "").reset_index(), ReadOptions(cells=list(whole))


def by_elicit(whole: pd.DataFrame, is_known: np.ndarray, count: int) -> pd.DataFrame:
    return morpholens.elicit(as_recorded(whole, is_known)[0], count=count, cells=list(whole))


def least_certain(whole: pd.DataFrame, is_known: np.ndarray, count: int) -> pd.DataFrame:
    """By the same probabilities that `elicit` starts from. Ties fall at random."""
    table = read_field_table(*as_recorded(whole, is_known))
    analogies, blanks = Analogies(table), table.blanks.sample(frac=1, random_state=0)
    certainty = [analogies.guess(*place).probability for place in analogies.places(blanks)]
    return blanks.iloc[np.argsort(certainty, kind="stable")[:count]]


def at_random(whole: pd.DataFrame, is_known: np.ndarray, count: int) -> pd.DataFrame:
    return read_field_table(*as_recorded(whole, is_known)).blanks.sample(frac=1, random_state=0)[:count]


def by_transducer(whole: pd.DataFrame, is_known: np.ndarray) -> list[str]:
    table = read_field_table(*as_recorded(whole, is_known))
    with tempfile.TemporaryDirectory() as run:
        morpholens.train({"train": table.recorded, "validation": table.recorded[:20]}, run)
        return morpholens.inflect(run, table.blanks["lemma"], table.blanks["features"], ignore_unseen_tags=True)


def by_analogy(whole: pd.DataFrame, is_known: np.ndarray) -> list[str]:
    table = read_field_table(*as_recorded(whole, is_known))
    analogies = Analogies(table)
    return [analogies.guess(*place).form for place in analogies.places(table.blanks)]


def accuracy_after(questions: pd.DataFrame, whole: pd.DataFrame, is_known: np.ndarray, fill: Callable) -> float:
    is_known = is_known.copy()
    is_known[questions["line"] - 1, whole.columns.get_indexer(questions["column"])] = True
    wrong = whole.to_numpy()[~is_known] != np.array(fill(whole, is_known), object)
    return 100 * (1 - wrong.sum() / whole.size)


def simulate(paradigms: pd.DataFrame, seed: int, recorded: float, asked: float, fill: Callable) -> dict[str, float]:
    whole = paradigms.sample(min(len(paradigms), TABLE_SIZE // paradigms.shape[1]), random_state=seed)
    is_known = np.random.default_rng(seed).random(whole.shape) < recorded
    count = 2 * round(asked * whole.size / 2)
    batches = {
        "elicit": by_elicit(whole, is_known, count),
        "least certain": least_certain(whole, is_known, count),
        "random": at_random(whole, is_known, count),
        "random, half as many again": at_random(whole, is_known, count * 3 // 2),
    }
    return {name: accuracy_after(questions, whole, is_known, fill) for name, questions in batches.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="*", default=LANGUAGES)
    parser.add_argument("--tuning", action="store_true", help="Use the lemmas on which settings were chosen.")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--recorded", type=float, default=0.25, help="The share of cells that are known at first.")
    parser.add_argument("--asked", type=float, default=0.1, help="The share of cells in a batch of questions.")
    parser.add_argument("--quick", action="store_true", help="Fill by analogy, without training.")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    fill, means = by_analogy if options.quick else by_transducer, []
    for language in options.languages:
        paradigms = full_paradigms(language, options.tuning)
        runs = pd.DataFrame(
            simulate(paradigms, seed, options.recorded, options.asked, fill) for seed in range(options.seeds)
        )
        if not means:
            row("language", *runs, "runs in which elicit is no worse than the last")
        means.append(runs.mean())
        row(
            f"{language}, {paradigms.shape[1]} cells",
            *runs.mean(),
            f"{(runs.iloc[:, 0] >= runs.iloc[:, -1]).sum()} of {len(runs)}",
        )
    row("mean", *pd.DataFrame(means).mean(), "")


if __name__ == "__main__":
    main()
