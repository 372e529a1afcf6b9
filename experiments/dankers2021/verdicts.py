"""What Dankers et al. 2021 found, in percent, and how our results are held against it.

Where the paper only plots a figure, it is recomputed from the outputs that the authors released
(i-machine-think/morphology_and_generalisation).
"""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from morpholens.experiments.verdicts import Verdict, figure, finding
from morpholens.probes.enforced.analysis import Enforced
from morpholens.probes.learning.analysis import ClassesOverTraining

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
MAJORITY_F1 = (30.0, 47.7, 68.1, 68.6, 82.0)
F1_BY_STEP = {1: 34.1, 2: 39.4, 3: 41.1, -3: 67.6, -2: 74.0, -1: 72.5}
F1_BY_COMPONENT = {"h": 58.5, "c": 71.5, "i": 52.9, "f": 39.8, "o": 50.0}
F1_BY_EPOCH = {3: 73.7, 5: 77.1, 10: 73.3, 20: 72.5}
CORRECTED = {"-(e)n": 43.1, "-e": 20.9, "zero": 18.6, "-er": 25.1, "-s": 8.9, "all": 21.3}


def _by_seed(table: pd.DataFrame, column: str, where: Mapping[str, object]) -> pd.Series:
    """The mean for each seed, or 0 for one that has no such row."""
    chosen = table[(table[list(where)] == pd.Series(where, dtype=object)).all(axis=1)]
    return chosen.groupby("seed")[column].mean().reindex(table["seed"].unique(), fill_value=0)


def data(table: pd.DataFrame) -> Iterator[Verdict]:
    for name, share in table[["class", "share"]].values:
        yield figure("Table 1", f"share of {name}", SHARES[name] / 100, share)


def accuracy(table: pd.DataFrame) -> Iterator[Verdict]:
    def of(model: str, split: str, metric: str) -> pd.Series:
        return table.loc[(table["model"] == model) & (table["split"] == split), metric]

    for (model, metric), published in ACCURACY.items():
        for split, paper in zip(("train", "validation", "test"), published, strict=True):
            yield figure(
                "Table 2", f"{model}, {metric.replace('_', ' ')}, {split}", paper / 100, of(model, split, metric)
            )
    lead = of("lstm", "test", "last_letter_accuracy") - of("atp", "test", "last_letter_accuracy").mean()
    yield finding("Table 2", "the LSTM gets more last letters right than atp", 0.033, lead)


def training(result: ClassesOverTraining) -> Iterator[Verdict]:
    curves, shares = result.rows, result.overgeneralisation

    def learnt(name: str, final: str = "any") -> pd.Series:
        return _by_seed(curves, "accuracy", {"gold_class": name, "final": final})

    yield finding("Figure 2a", "-s is learnt later than -e (mean over epochs)", 0.116, learnt("-e") - learnt("-s"))
    yield finding(
        "Figure 2b", "-s is learnt later after a consonant", 0.131, learnt("-s", "vowel") - learnt("-s", "consonant")
    )
    for (gold, given), paper in OVERGENERALISATION.items():
        overused = shares[(shares["gold_class"] == gold) & (shares["class"] == given)]
        if len(overused):
            peak = overused.groupby("epoch")["share"].mean().idxmax()
            yield figure(
                "Figure 3",
                f"{gold} nouns given {given}, at the peak",
                paper / 100,
                _by_seed(overused, "share", {"epoch": peak}),
            )


def wug(rows: pd.DataFrame) -> Iterator[Verdict]:
    rows = rows.assign(is_compound=rows["compound"] != "")

    def share(name: str, gender: str, **where: object) -> pd.Series:
        where = {"features": gender, "is_compound": False} | where
        return _by_seed(rows.assign(hit=rows["class"] == name), "hit", where)

    def non_rhyme_effect(name: str) -> pd.Series:
        return share(name, "NEUT", group="non-rhyme") - share(name, "NEUT", group="rhyme")

    for (gender, name), paper in WUG.items():
        yield figure("Figure 4a", f"{gender} nonce words given {name}", paper / 100, share(name, gender))
    yield finding(
        "Figure 4a", "feminine draws -(e)n more than neuter does", 0.567, share("-(e)n", "FEM") - share("-(e)n", "NEUT")
    )
    yield finding(
        "Figure 4a", "neuter draws -er more than masculine does", 0.192, share("-er", "NEUT") - share("-er", "MASC")
    )
    yield finding("Figure 4a", "neuter non-rhymes are ill-formed more often", 0.167, non_rhyme_effect("other"))
    yield finding("Figure 4a", "neuter non-rhymes get more -s (which footnote 7 doubts)", 0.083, non_rhyme_effect("-s"))
    yield finding(
        "Figure 11", "compounds get less -s", 0.147, share("-s", "NEUT") - share("-s", "NEUT", is_compound=True)
    )
    yield finding(
        "Figure 11", "compounds get more -er", 0.086, share("-er", "NEUT", is_compound=True) - share("-er", "NEUT")
    )


def enforced(result: Enforced) -> Iterator[Verdict]:
    assert result.enforced_features is not None and result.enforced_length is not None
    for (gender, name), (before, after) in ENFORCED.items():
        ours = [
            _by_seed(result.enforced_features, "share", {"enforced": gender, "class": name, "when": when})
            for when in ("before", "after")
        ]
        yield figure("Figure 5", f"{name} with {gender} enforced", after / 100, ours[1])
        yield finding("Figure 5", f"enforcing {gender} draws {name}", (after - before) / 100, ours[1] - ours[0])
    for row in result.enforced_length.query("`class` == '-s'").to_dict("records"):
        added = row["added"]
        yield figure(
            "Figure 4b",
            f"-s nouns that end in -s, with {added or 'nothing'} added",
            S_BY_ENDING[added] / 100,
            row["ending_share"],
            row["ending_interval"],
        )
        if isinstance(row.get("interval"), list):
            fall = [-end for end in reversed(row["interval"])]
            yield finding(
                "Figure 4b", f"{added}- costs -s, even where the stem is copied", None, -row["difference"], fall
            )


def majorities(table: pd.DataFrame) -> Iterator[Verdict]:
    for key, ours, paper in zip(table["key"], table["macro_f1"], MAJORITY_F1, strict=True):
        yield figure("Table 3", f"macro F1 by {key}", paper / 100, ours)


def probes(rows: pd.DataFrame) -> Iterator[Verdict]:
    last = rows["epoch"].max()

    def f1(column: str = "macro_f1", step: int = -1, **where: object) -> pd.Series:
        defaults = {"task": "class", "component": "h+c", "epoch": last, "train_step": step, "step": step}
        return _by_seed(rows, column, defaults | where)

    for step, paper in F1_BY_STEP.items():
        yield figure("Figure 6a", f"macro F1 of h+c at step {step}", paper / 100, f1(step=step))
    for component, paper in F1_BY_COMPONENT.items():
        yield figure("Figure 6b", f"macro F1 of {component} at step -1", paper / 100, f1(component=component))
    yield figure("Figure 6a", "F1 of -(e)n from the gender alone (step 1)", 0.912, f1("-(e)n_f1", 1))
    gates = pd.concat([f1(component=gate) for gate in "ifo"], axis=1).max(axis=1)
    yield finding("Figure 6b", "h holds more of the class than any gate", 0.056, f1(component="h") - gates)
    yield finding("Figure 7", "a probe of step -2 does worse at step -1", 0.179, f1(step=-2) - f1(train_step=-2))
    complete = [epoch for epoch, probed in rows.groupby("epoch") if probed["seed"].nunique() == rows["seed"].nunique()]
    for epoch in sorted(set(F1_BY_EPOCH) & set(complete)):
        yield figure("Figure 8", f"macro F1 at epoch {epoch}", F1_BY_EPOCH[epoch] / 100, f1(epoch=epoch))
    if 5 in complete and last > 5:
        yield finding("Figure 8", "probes do better at epoch 5 than at the end", 0.046, f1(epoch=5) - f1())
    yield figure("Figure 15", "macro F1 of the control task", 0.41, f1(task="control"))
    yield finding("Figure 15", "probes beat the control task", 0.315, f1() - f1(task="control"))


def sparsity(by_seed: Sequence[float]) -> Iterator[Verdict]:
    yield figure("Section 4.3", "weights that sparse probes drop", 0.95, by_seed)


def interventions(sweep: pd.DataFrame) -> Iterator[Verdict]:
    def outcome(
        column: str = "corrected_share", name: str = "all", direction: str = "probe", alpha: float = 2
    ) -> pd.Series:
        return _by_seed(sweep, column, {"class": name, "direction": direction, "alpha": alpha}).dropna()

    for name, paper in CORRECTED.items():
        yield figure("Figure 10", f"corrected, of {name}", paper / 100, outcome(name=name))
    yield figure("Figure 10", "made ill-formed", 0.111, outcome("ill_formed_share"))
    yield finding(
        "Figure 10", "-s is harder to reach than -(e)n", 0.342, (outcome(name="-(e)n") - outcome(name="-s")).dropna()
    )
    harm = outcome("ill_formed_share", alpha=3.5) - outcome("ill_formed_share")
    yield finding("Figure 14", "a larger step makes more words ill-formed", 0.141, harm)
    yield finding(
        "Figure 16", "the probe corrects more than its control", None, outcome() - outcome(direction="control probe")
    )
