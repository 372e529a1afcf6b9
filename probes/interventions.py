"""Causal interventions (Dankers et al. 2021, section 5): one gradient step on the encoder's final state."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional as F

from morpholens.core.errors import InputError
from morpholens.core.models.queries import Query
from morpholens.core.variants import is_attested
from morpholens.modeling.neural_inflector import NeuralInflector
from morpholens.probes.activations import at_steps
from morpholens.probes.behaviour import classes_of, predict_classes
from morpholens.probes.linear_probes import Probes
from morpholens.probes.probe_data import Labelled, ProbeRows, TooFewRows
from morpholens.probes.probing import Probing

ALPHAS = (0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 5.0, 8.0)
DIRECTIONS = ("probe", "control probe", "random")
OUTCOMES = ("corrected", "unchanged", "other_class", "ill_formed")
MAX_WRONG, MAX_RIGHT = 1000, 300


def gradient_step(probes: Probes, states: Tensor, targets: Tensor) -> Tensor:
    """Minus the gradient [repeat, word, size] of the probes' cross-entropy towards `targets`, at `states`."""
    error = F.one_hot(targets, probes.bias.shape[-1]).T - probes.logits(states[:, None])[0].softmax(1)
    return error.mT @ probes.weight[0]


class Intervention:
    """Steers one seed with probes on its final h and c."""

    def __init__(self, inflector: NeuralInflector, rows: ProbeRows) -> None:
        if inflector.description.architecture != "lstm":
            raise InputError(
                f"{inflector.description.architecture} attends to the lemma, so its decoder reads past the "
                "encoder's final state, and a change there would show little; intervene on an lstm"
            )
        self.inflector, self.rows, self.probing = inflector, rows, Probing(Labelled(inflector, rows), [-1])

    def steps(self, queries: Sequence[Query], targets: Tensor, direction: str) -> Tensor:
        """[repeat, word, size], at alpha 1. A random step is as long as the probe's."""
        probes = self.probing.control_probes if direction == "control probe" else self.probing.state_probes
        steps = gradient_step(probes, at_steps(self.inflector, queries, [-1])["h+c"][:, 0], targets)
        if direction != "random":
            return steps
        noise = torch.randn(steps.shape, generator=torch.Generator().manual_seed(0))
        return F.normalize(noise, dim=-1) * steps.norm(dim=-1, keepdim=True)

    def decode(self, queries: Sequence[Query], steps: Tensor) -> list[str]:
        """A probe reads every layer's h, then every c; the decoder's state goes layer by layer."""
        rows = pd.DataFrame([(query.written, ";".join(query.tags)) for query in queries], columns=["lemma", "features"])
        return self.inflector.steer(rows, steps.numpy())

    def eligible(self, rows: pd.DataFrame, gold: pd.DataFrame) -> pd.DataFrame:
        """Words with a well-formed prediction of the wrong class and, to measure harm, a sample of right ones.

        A variant that `gold` attests is not wrong.
        """
        rows = predict_classes(self.inflector, rows.assign(gold=classes_of(rows, self.rows.scheme)), self.rows.scheme)
        rows = rows[(rows["form"] == rows["prediction"]) | ~is_attested(rows, "prediction", gold)]
        rows = rows[rows["gold"].isin(self.rows.classes) & rows["class"].isin(self.rows.classes)].sample(
            frac=1, random_state=0
        )
        wrong, right = rows[rows["gold"] != rows["class"]], rows[rows["form"] == rows["prediction"]]
        if wrong.empty:
            raise TooFewRows("the model gives no well-formed word of the wrong class, so there is nothing to correct")
        return pd.concat([wrong.head(MAX_WRONG), right.head(MAX_RIGHT)], ignore_index=True)

    def outcomes(self, rows: pd.DataFrame, alphas: Sequence[float], repeats: int) -> pd.DataFrame:
        """For each direction, alpha and gold class, what became of the `eligible` rows when steered to their class."""
        queries, records = self.probing.labelled.queries(rows), []
        repeated = pd.concat([rows] * repeats, ignore_index=True)
        for direction in DIRECTIONS:
            steps = self.steps(queries, self.rows.codes(rows["gold"]), direction)[:repeats].flatten(0, 1)
            for alpha in alphas:
                table = repeated.assign(
                    after=self.decode(queries * repeats, alpha * steps), norm=alpha * steps.norm(dim=-1).numpy()
                )
                table["class_after"] = classes_of(table, self.rows.scheme, "after")
                for name, own in [("all", table), *table.groupby("gold")]:
                    records.append(
                        {"direction": direction, "alpha": alpha, "class": name} | self._summarise(own, repeats)
                    )
        return pd.DataFrame(records)

    def _summarise(self, table: pd.DataFrame, repeats: int) -> dict[str, float]:
        wrong, right = table[table["gold"] != table["class"]], table[table["gold"] == table["class"]]
        after = wrong["class_after"]
        outcomes = pd.Series(
            np.select([after == wrong["gold"], after == wrong["class"], after != "other"], OUTCOMES[:3], OUTCOMES[3])
        )
        return {
            "words": len(wrong) // repeats,
            **{f"{name}_share": (outcomes == name).mean() for name in OUTCOMES},
            "step_norm": wrong["norm"].mean(),
            "harm_share": (right["after"] != right["form"]).mean(),
        }

    def steer(self, query: Query, target: str, alphas: Sequence[float]) -> dict[str, object]:
        """One word, with the first of `alphas` that gives the class, or else the last."""
        if target not in self.rows.classes:
            raise InputError(f"--to {target!r} is not one of {', '.join(self.rows.classes)}")
        step = self.steps([query], self.rows.codes([target]), "probe")[0]
        before, *forms = self.decode([query] * (len(alphas) + 1), torch.tensor([0, *alphas])[:, None] * step)
        classes = self.rows.scheme.classify([query.written] * len(forms), forms)
        i = classes.index(target) if target in classes else -1
        found = {
            "before": before,
            "after": forms[i],
            "class": classes[i],
            "alpha": alphas[i],
            "step_norm": alphas[i] * step.norm().item(),
        }
        return {"lemma": query.written} | found


def best_alpha(sweep: pd.DataFrame) -> float:
    """The alpha at which corrections most outnumber ill-formed outputs."""
    own = sweep[(sweep["direction"] == "probe") & (sweep["class"] == "all")]
    own = own[own["alpha"] > 0].set_index("alpha")
    return float((own["corrected_share"] - own["ill_formed_share"]).idxmax())
