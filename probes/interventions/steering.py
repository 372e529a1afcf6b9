"""Steers one seed with probes on its final state."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional as F

from morpholens.core.classes import OTHER, ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.variants import is_attested
from morpholens.probes.activations import at_steps, side_by_side
from morpholens.probes.classes import predict_classes
from morpholens.probes.probing.labels import ProbeRows, TooFewRows
from morpholens.probes.probing.linear_probes import Probes
from morpholens.probes.probing.seed_probes import LAST_STEP, SeedProbes
from morpholens.systems.protocol import Steerable

PROBE, CONTROL_PROBE, RANDOM = DIRECTIONS = ("probe", "control probe", "random")
OUTCOMES = ("corrected", "unchanged", "other_class", "ill_formed")
RIGHT_PER_WRONG = 0.3


def gradient_step(probes: Probes, states: Tensor, targets: Tensor) -> Tensor:
    """Minus the gradient [repeat, word, size] of the probes' cross-entropy towards `targets`, at `states`."""
    error = F.one_hot(targets, probes.bias.shape[-1]).T - probes.logits(states[:, None])[0].softmax(1)
    return error.mT @ probes.weight[0]


class Steering:
    def __init__(self, system: Steerable, rows: ProbeRows) -> None:
        self.system, self.rows, self.probes = system, rows, SeedProbes(system, rows, [LAST_STEP])

    def steps(self, words: pd.DataFrame, targets: Sequence[str], direction: str) -> Tensor:
        """[repeat, word, size] towards each word's target, at alpha 1. A control's step is as long as the probe's."""
        states = at_steps(self.system, words, [LAST_STEP])[self.probes.state][:, 0]
        steps = gradient_step(self.probes.of_state, states, self.rows.codes(targets))
        if direction == PROBE:
            return steps
        if direction == CONTROL_PROBE:
            control = gradient_step(self.probes.of_control_task, states, self.rows.codes(targets))
        else:
            control = torch.randn(steps.shape, generator=torch.Generator().manual_seed(0))
        return F.normalize(control, dim=-1) * steps.norm(dim=-1, keepdim=True)

    def eligible(self, words: pd.DataFrame, everything: pd.DataFrame, most: int) -> pd.DataFrame:
        """Words with a well-formed prediction of the wrong class and, to measure harm, a sample of right ones.

        A variant that `everything` attests is not wrong.
        """
        scheme, classes = self.rows.scheme, self.rows.classes
        words = predict_classes(self.system, words.assign(gold=scheme.classify_rows(words)), scheme)
        words = words[(words["form"] == words["prediction"]) | ~is_attested(words, "prediction", everything)]
        words = words[words["gold"].isin(classes) & words["class"].isin(classes)].sample(frac=1, random_state=0)
        wrong, right = words[words["gold"] != words["class"]], words[words["form"] == words["prediction"]]
        if wrong.empty:
            raise TooFewRows("the model gives no well-formed word of the wrong class, so there is nothing to correct")
        return pd.concat([wrong.head(most), right.head(round(RIGHT_PER_WRONG * most))], ignore_index=True)

    def outcomes(self, words: pd.DataFrame, alphas: Sequence[float], repeats: int) -> pd.DataFrame:
        """For each direction, alpha and gold class, what became of the `eligible` words when steered to their class."""
        repeated, jobs = pd.concat([words] * repeats, ignore_index=True), []
        for direction in DIRECTIONS:
            steps = self.steps(words, words["gold"].tolist(), direction)[:repeats].flatten(0, 1)
            steer = partial(_outcomes_of_step, self.system, self.rows.scheme, repeated, repeats)
            jobs += [partial(steer, direction, alpha, steps.numpy()) for alpha in alphas]
        return pd.DataFrame([record for records in side_by_side(jobs, self.system) for record in records])

    def steer_word(self, word: pd.DataFrame, target: str, alphas: Sequence[float]) -> dict[str, object]:
        """One row, with the first of `alphas` that gives the class, or else the last."""
        if target not in self.rows.classes:
            raise InputError(f"--to {target!r} is not one of {', '.join(self.rows.classes)}")
        lemma, step = word["lemma"].item(), self.steps(word, [target], PROBE)[0]
        shifts = torch.tensor([0, *alphas])[:, None] * step
        before, *forms = self.system.steer(pd.concat([word] * len(shifts)), shifts.numpy())
        classes = self.rows.scheme.classify([lemma] * len(forms), forms)
        chosen = classes.index(target) if target in classes else -1
        return {
            "lemma": lemma,
            "before": before,
            "after": forms[chosen],
            "class": classes[chosen],
            "alpha": alphas[chosen],
            "step_norm": alphas[chosen] * step.norm().item(),
        }


def _outcomes_of_step(
    system: Steerable,
    scheme: ClassScheme,
    words: pd.DataFrame,
    repeats: int,
    direction: str,
    alpha: float,
    steps: np.ndarray,
) -> list[dict[str, object]]:
    steered = words.assign(after=system.steer(words, alpha * steps), norm=alpha * np.linalg.norm(steps, axis=-1))
    steered["class_after"] = scheme.classify_rows(steered, "after")
    return [
        {"direction": direction, "alpha": alpha, "class": name} | _shares(of_class, repeats)
        for name, of_class in [("all", steered), *steered.groupby("gold")]
    ]


def _shares(steered: pd.DataFrame, repeats: int) -> dict[str, float]:
    was_wrong = steered["gold"] != steered["class"]
    wrong, right = steered[was_wrong], steered[~was_wrong]
    after = wrong["class_after"]
    outcomes = np.select([after == wrong["gold"], after == wrong["class"], after != OTHER], OUTCOMES[:3], OUTCOMES[3])
    return {
        "words": len(wrong) // repeats,
        **{f"{name}_share": pd.Series(outcomes == name).mean() for name in OUTCOMES},
        "step_norm": wrong["norm"].mean(),
        "harm_share": (right["after"] != right["form"]).mean(),
    }
