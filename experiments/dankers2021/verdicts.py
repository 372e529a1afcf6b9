"""What Dankers et al. 2021 found, in percent, and how our results are held against it.

Where the paper only plots a figure, it is recomputed from the outputs that the authors released
(i-machine-think/morphology_and_generalisation).
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from morpholens.core.results import Estimate
from morpholens.core.rows import by_seed
from morpholens.core.uncertainty import difference, mean_change, paired_difference, share_estimate
from morpholens.experiments.dankers2021.measures import Measure, f1_in, rows_with, share_in
from morpholens.experiments.verdicts import NOT_MEASURED, Verdict, figure, finding

SKIPPED = pd.DataFrame()  # Each function gives the same verdicts whatever its tables hold, and even without any.

SHARES = {"-(e)n": 44.7, "-e": 26.3, "zero": 16.9, "-er": 3.5, "-s": 5.4, "other": 3.2}
LENGTHS = {"-(e)n": 11.7, "-e": 11.0, "zero": 11.3, "-er": 10.4, "-s": 8.0, "other": 10.6}
ACCURACY = {  # On the training, validation and test rows.
    ("bilstm-attention", "accuracy"): (97.4, 92.9, 93.0),
    ("bilstm-attention", "last_letter_accuracy"): (97.8, 93.9, 94.0),
    ("lstm", "accuracy"): (95.8, 87.8, 87.9), ("lstm", "last_letter_accuracy"): (97.4, 92.2, 92.3),
    ("atp", "accuracy"): (99.9, 78.8, 78.2), ("atp", "last_letter_accuracy"): (99.9, 89.2, 89.0),
}  # fmt: skip
OVERGENERALISATION = {("-er", "-e"): 18.7, ("-s", "-e"): 18.2, ("-s", "-(e)n"): 12.6, ("-e", "-(e)n"): 4.6}
WUG = {("FEM", "-(e)n"): 56.7, ("MASC", "-e"): 62.5, ("NEUT", "-e"): 48.3, ("NEUT", "-er"): 19.2, ("NEUT", "-s"): 20.8}
ENFORCED = {("FEM", "-(e)n"): (8.8, 65.9), ("MASC", "-e"): (14.0, 38.0), ("NEUT", "-er"): (0.3, 8.6)}  # Before, after.
S_BY_ENDING = {"": 70.4, "See": 54.9, "Haupt": 45.9, "Lieblings": 28.6}
MAJORITY_F1 = {
    "gender": 30.0, "last letter": 47.7, "last two letters": 68.1,
    "gender and last letter": 68.6, "gender and last two letters": 82.0,
}  # fmt: skip
F1_BY_STEP = {1: 34.1, 2: 39.4, 3: 41.1, -3: 67.6, -2: 74.0, -1: 72.5}
F1_BY_COMPONENT = {"h": 58.5, "c": 71.5, "i": 52.9, "f": 39.8, "o": 50.0}
F1_BY_EPOCH = {3: 73.7, 5: 77.1, 10: 73.3, 20: 72.5}
CORRECTED = {"-(e)n": 43.1, "-e": 20.9, "zero": 18.6, "-er": 25.1, "-s": 8.9, "all": 21.3}


def data(classes: pd.DataFrame = SKIPPED) -> Iterator[Verdict]:
    for name, paper in SHARES.items():
        yield figure("Table 1", f"share of {name}", paper / 100, rows_with(classes, {"class": name}).get("share", []))


def accuracy(seeds: pd.DataFrame = SKIPPED, test_rows: pd.DataFrame = SKIPPED) -> Iterator[Verdict]:
    for (model, metric), published in ACCURACY.items():
        for split, paper in zip(("train", "validation", "test"), published, strict=True):
            ours = rows_with(seeds, {"model": model, "split": split}).get(metric, [])
            yield figure("Table 2", f"{model}, {metric.replace('_', ' ')}, {split}", paper / 100, ours)
    lead = NOT_MEASURED
    if len(test_rows):
        atp, lstm = (rows_with(test_rows, {"model": name}) for name in ("atp", "lstm"))
        of_atp, of_lstm = (by_seed(rows, rows["last_letter_correct"]) for rows in (atp, lstm))
        lead = paired_difference(atp["lemma"], of_atp, of_lstm)
    yield finding("Table 2", "the LSTM gets more last letters right than atp", 0.033, lead)


def training(curves: pd.DataFrame = SKIPPED, shares: pd.DataFrame = SKIPPED) -> Iterator[Verdict]:
    def learnt(name: str, final: str = "any") -> Measure:
        return share_in(curves, "accuracy", {"gold_class": name, "final": final}, words="total")

    lag = learnt("-e") - learnt("-s")
    yield finding("Figure 2a", "-s is learnt later than -e (mean over epochs)", 0.116, lag.estimate)
    lag = learnt("-s", "vowel") - learnt("-s", "consonant")
    yield finding("Figure 2b", "-s is learnt later after a consonant", 0.131, lag.estimate)
    for (gold, given), paper in OVERGENERALISATION.items():
        overused = rows_with(shares, {"gold_class": gold, "class": given})
        if len(overused):
            overused = rows_with(overused, {"epoch": overused.groupby("epoch")["share"].mean().idxmax()})
        yield figure("Figure 3", f"{gold} nouns given {given}, at the peak", paper / 100, overused.get("share", []))


def wug(answers: pd.DataFrame = SKIPPED) -> Iterator[Verdict]:
    def takes(name: str, gender: str, is_compound: bool = False, **where: str) -> np.ndarray:
        """[word, seed]. A nonce word's compounds count as one word."""
        rows = rows_with(answers, {"features": gender} | where)
        if rows.empty:
            return np.empty((0, 0))
        rows = rows[(rows["compound"] != "") == is_compound]
        heads = [lemma.lower().removeprefix(start.lower()) for lemma, start in rows[["lemma", "compound"]].values]
        return rows.assign(head=heads, takes=rows["class"] == name).pivot_table("takes", "head", "seed").to_numpy()

    def gain(before: np.ndarray, after: np.ndarray) -> Estimate:
        return mean_change(np.arange(len(before)), after - before) if len(before) else NOT_MEASURED

    def non_rhyme_effect(name: str) -> Estimate:
        groups = [takes(name, "NEUT", group=group) for group in ("rhyme", "non-rhyme")]
        if not all(map(len, groups)):
            return NOT_MEASURED
        return difference(*(share_estimate(np.arange(len(group)), group) for group in groups))

    for (gender, name), paper in WUG.items():
        ours = pd.DataFrame(takes(name, gender)).mean()
        yield figure("Figure 4a", f"{gender} nonce words given {name}", paper / 100, ours)
    effect = gain(takes("-(e)n", "NEUT"), takes("-(e)n", "FEM"))
    yield finding("Figure 4a", "feminine draws -(e)n more than neuter does", 0.567, effect)
    effect = gain(takes("-er", "MASC"), takes("-er", "NEUT"))
    yield finding("Figure 4a", "neuter draws -er more than masculine does", 0.192, effect)
    yield finding("Figure 4a", "neuter non-rhymes are ill-formed more often", 0.167, non_rhyme_effect("other"))
    yield finding("Figure 4a", "neuter non-rhymes get more -s (which footnote 7 doubts)", 0.083, non_rhyme_effect("-s"))
    effect = gain(takes("-s", "NEUT", is_compound=True), takes("-s", "NEUT"))
    yield finding("Figure 11", "compounds get less -s", 0.147, effect)
    effect = gain(takes("-er", "NEUT"), takes("-er", "NEUT", is_compound=True))
    yield finding("Figure 11", "compounds get more -er", 0.086, effect)


def enforced(features: pd.DataFrame = SKIPPED, lengths: pd.DataFrame = SKIPPED) -> Iterator[Verdict]:
    for (gender, name), (paper_before, paper_after) in ENFORCED.items():
        where = {"enforced": gender, "class": name}
        before, after = (share_in(features, "share", where | {"when": when}) for when in ("before", "after"))
        yield figure("Figure 5", f"{name} with {gender} enforced", paper_after / 100, after.by_seed)
        paper = (paper_after - paper_before) / 100
        yield finding("Figure 5", f"enforcing {gender} draws {name}", paper, (after - before).estimate)
    for added, paper in S_BY_ENDING.items():
        row: dict = next(iter(rows_with(lengths, {"class": "-s", "added": added}).to_dict("records")), {})
        what = f"-s nouns that end in -s, with {added or 'nothing'} added"
        yield figure("Figure 4b", what, paper / 100, row.get("ending_share", []), row.get("ending_interval"))
        if added:
            fall = NOT_MEASURED
            if isinstance(row.get("interval"), list):
                fall = Estimate.of(-row["difference"], [-end for end in reversed(row["interval"])])
            yield finding("Figure 4b", f"{added}- costs -s, even where the stem is copied", None, fall)


def majorities(table: pd.DataFrame = SKIPPED) -> Iterator[Verdict]:
    for key, paper in MAJORITY_F1.items():
        yield figure("Table 3", f"macro F1 by {key}", paper / 100, rows_with(table, {"key": key}).get("macro_f1", []))


def probes(rows: pd.DataFrame = SKIPPED) -> Iterator[Verdict]:
    last = max(rows.get("epoch", [0]))

    def f1(column: str = "macro_f1", step: int = -1, **where: object) -> Measure:
        defaults = {"task": "class", "component": "h+c", "epoch": last, "train_step": step, "step": step}
        return f1_in(rows, column, defaults | where)

    for step, paper in F1_BY_STEP.items():
        yield figure("Figure 6a", f"macro F1 of h+c at step {step}", paper / 100, f1(step=step).by_seed)
    for component, paper in F1_BY_COMPONENT.items():
        yield figure("Figure 6b", f"macro F1 of {component} at step -1", paper / 100, f1(component=component).by_seed)
    yield figure("Figure 6a", "F1 of -(e)n from the gender alone (step 1)", 0.912, f1("-(e)n_f1", 1).by_seed)
    leads = [(f1(component="h") - f1(component=gate)).estimate for gate in "ifo"]
    least_sure = min(leads, key=lambda lead: lead.ends[0])
    yield finding("Figure 6b", "h holds more of the class than any gate", 0.056, least_sure)
    loss = f1(step=-2) - f1(train_step=-2)
    yield finding("Figure 7", "a probe of step -2 does worse at step -1", 0.179, loss.estimate)
    for epoch, paper in F1_BY_EPOCH.items():
        yield figure("Figure 8", f"macro F1 at epoch {epoch}", paper / 100, f1(epoch=epoch).by_seed)
    lead = (f1(epoch=5) - f1()).estimate if last > 5 else NOT_MEASURED
    yield finding("Figure 8", "probes do better at epoch 5 than at the end", 0.046, lead)
    yield figure("Figure 15", "macro F1 of the control task, thinned", 0.41, f1(task="thinned control").by_seed)
    yield finding("Figure 15", "probes beat the control task", 0.315, (f1() - f1(task="control")).estimate)


def sparsity(seeds: pd.DataFrame = SKIPPED) -> Iterator[Verdict]:
    yield figure("Section 4.3", "weights that sparse probes drop", 0.95, seeds.get("sparsity", []))


def interventions(sweep: pd.DataFrame = SKIPPED) -> Iterator[Verdict]:
    def outcome(column: str = "corrected", name: str = "all", direction: str = "probe", alpha: float = 2) -> Measure:
        return share_in(sweep, f"{column}_share", {"class": name, "direction": direction, "alpha": alpha})

    for name, paper in CORRECTED.items():
        yield figure("Figure 10", f"corrected, of {name}", paper / 100, outcome(name=name).by_seed)
    yield figure("Figure 10", "made ill-formed", 0.111, outcome("ill_formed").by_seed)
    gap = outcome(name="-(e)n") - outcome(name="-s")
    yield finding("Figure 10", "-s is harder to reach than -(e)n", 0.342, gap.estimate)
    harm = outcome("ill_formed", alpha=3.5) - outcome("ill_formed")
    yield finding("Figure 14", "a larger step makes more words ill-formed", 0.141, harm.estimate)
    lead = outcome() - outcome(direction="control probe")
    yield finding("Figure 16", "the probe corrects more than its control", None, lead.estimate)
