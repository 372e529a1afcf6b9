"""Diagnostic classification (Dankers et al. 2021, section 4), for one seed at one epoch."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import f1_score
from torch import Tensor

from morpholens.error_analysis.metrics import lengths
from morpholens.probes.activations import activations, at_steps
from morpholens.probes.behaviour import endings, sample_by, with_gold_class
from morpholens.probes.linear_probes import Probes, train_probes
from morpholens.probes.probe_data import Labelled

STEPS = (1, 2, 3, -3, -2, -1)
Record = dict[str, Any]


class Probing:
    """`state` is the component that holds the whole recurrent state: h+c, or h where there is no c."""

    def __init__(self, labelled: Labelled, steps: Sequence[int] = STEPS) -> None:
        self.labelled, self.rows, self.steps, self.inflector = labelled, labelled.rows, list(steps), labelled.inflector
        self.train_queries = labelled.queries(self.rows.train)
        self.train = at_steps(self.inflector, self.train_queries, steps, gates=True)
        self.state = next(iter(self.train))

    @cached_property
    def held_out(self) -> dict[str, Tensor]:
        return at_steps(self.inflector, self.labelled.queries(self.rows.held_out), self.steps, gates=True)

    def fit(self, x: Tensor, labels: Tensor, sparse: bool = False) -> Probes:
        return train_probes(x, labels, len(self.rows.classes), sparse=sparse)

    @cached_property
    def state_probes(self) -> Probes:
        return self.fit(self.train[self.state], self.labelled.train)

    @cached_property
    def control_probes(self) -> Probes:
        return self.fit(self.train[self.state], self.rows.control_labels(self.rows.train, self.inflector.seeds[0]))

    @cached_property
    def sparse_probes(self) -> Probes:
        return self.fit(self.train[self.state][:, -1:], self.labelled.train, sparse=True)

    def f1(self, predicted: Tensor, labels: Tensor) -> Record:
        """Macro F1 is over the classes that occur among the labels."""
        predicted, labels = predicted[labels >= 0], labels[labels >= 0]
        present = labels.unique().tolist()
        scores = f1_score(labels.numpy(), predicted.numpy(), labels=present, average=None) if present else []
        by_class = {f"{self.rows.classes[code]}_f1": float(score) for code, score in zip(present, scores, strict=True)}
        return {"macro_f1": float(np.mean(scores)) if present else np.nan} | by_class

    def judge(
        self, probes: Probes, x: Tensor, labels: Tensor, task: str, component: str, train_step: int, step: int
    ) -> list[Record]:
        """A record for each repeat of one input's probes, on x [word, size]."""
        place = {"task": task, "component": component, "train_step": train_step, "step": step}
        return [
            place | {"probe": i} | self.f1(own, labels)
            for i, own in enumerate(probes.logits(x[:, None])[0].argmax(1), 1)
        ]

    def state_records(self) -> Iterator[Record]:
        """Each step's probes on every step (Figures 6 and 7), and the control task with its selectivity (15)."""
        x, labels = self.held_out[self.state], self.labelled.held_out
        control = self.rows.control_labels(self.rows.held_out, self.inflector.seeds[0])
        for i, trained_on in enumerate(self.steps):
            found = [
                self.judge(self.state_probes[i], x[:, j], labels, "class", self.state, trained_on, step)
                for j, step in enumerate(self.steps)
            ]
            yield from (record for records in found for record in records)
            controls = self.judge(
                self.control_probes[i], x[:, i], control, "control", self.state, trained_on, trained_on
            )
            yield from (
                own | {"selectivity": real["macro_f1"] - own["macro_f1"]}
                for real, own in zip(found[i], controls, strict=True)
            )

    def component_records(self) -> Iterator[Record]:
        """h, c and the gates on their own (Figures 6b and 13)."""
        if parts := list(self.train)[1:]:
            yield from self._by_step({name: self.train[name] for name in parts}, self.held_out, "class")

    def _by_step(self, train: dict[str, Tensor], held_out: dict[str, Tensor], task: str) -> Iterator[Record]:
        """Components of one size, whose probes all train together."""
        probes = self.fit(torch.cat(list(train.values()), 1), self.labelled.train)
        for i, (name, (j, step)) in enumerate(product(train, enumerate(self.steps))):
            yield from self.judge(probes[i], held_out[name][:, j], self.labelled.held_out, task, name, step, step)

    def sparse_records(self) -> Iterator[Record]:
        probes, last = self.sparse_probes, self.steps[-1]
        records = self.judge(
            probes, self.held_out[self.state][:, -1], self.labelled.held_out, "sparse", self.state, last, last
        )
        for record, weight in zip(records, probes.weight[0], strict=True):
            yield record | {"sparsity": (weight == 0).float().mean().item()}

    def baseline_records(self) -> Iterator[Record]:
        """Guesses fitted on the probes' own rows and labels, and probes on an encoder that was never trained."""
        labels, last = self.labelled.held_out, self.steps[-1]
        commonest, shuffled = int(labels[labels >= 0].mode().values), labels.clone()
        shuffled[labels >= 0] = torch.from_numpy(np.random.default_rng(0).permutation(labels[labels >= 0].numpy()))
        guesses = {"one class": torch.full_like(labels, commonest), "random": shuffled}
        for name, features, letters in (
            ("features", True, 0),
            ("final letters", False, 2),
            ("features and final letters", True, 2),
        ):
            guesses[name] = self._majority(features, letters, commonest)
        for name, guess in guesses.items():
            yield {"task": "baseline", "component": name, "train_step": last, "step": last, "probe": 1} | self.f1(
                guess, labels
            )
        untrained = self.inflector.untrained()
        train, held_out = (
            {"untrained encoder": at_steps(untrained, self.labelled.queries(rows), self.steps)[self.state]}
            for rows in (self.rows.train, self.rows.held_out)
        )
        yield from self._by_step(train, held_out, "baseline")

    def _majority(self, features: bool, letters: int, default: int) -> Tensor:
        train, held_out = (
            rows["features"] * int(features)
            + "\t"
            + (endings(rows["lemma"], self.rows.scheme, letters) if letters else "")
            for rows in (self.rows.train, self.rows.held_out)
        )
        labels = self.labelled.train.numpy()
        majority = pd.crosstab(train[labels >= 0].to_numpy(), labels[labels >= 0]).idxmax(axis=1)
        return torch.tensor(held_out.map(majority).fillna(default).astype(int).tolist())

    def maps(self, per_class: int) -> pd.DataFrame:
        """For each class, a t-SNE map of the dimensions that all sparse probes keep for it (Figure 9)."""
        from sklearn.manifold import TSNE

        rows = with_gold_class(self.rows.train, self.rows.scheme, self.inflector.description.language)
        rows = sample_by(rows.assign(code=self.labelled.train.numpy()).query("code >= 0"), ["code"], per_class)
        x, probes, tables = self.train[self.state][rows.index.tolist(), -1], self.sparse_probes, []
        predicted = probes.logits(x[:, None])[0].softmax(1).mean(0).argmax(0).numpy()
        lemmas, scheme = rows["lemma"], self.rows.scheme
        words = rows[["lemma", "features", "final"]].assign(
            length=lengths(lemmas, scheme.segmenter), last_letter=endings(lemmas, scheme, 1)
        )
        for code, name in enumerate(self.rows.classes):
            if (kept := (probes.weight[0, :, code] != 0).all(0)).sum() > 1:
                points = TSNE(perplexity=min(50, (len(rows) - 1) / 3), random_state=0).fit_transform(x[:, kept].numpy())
                own = {
                    "class": name,
                    "dimensions": int(kept.sum()),
                    "x": points[:, 0],
                    "y": points[:, 1],
                    "marked": predicted == code,
                }
                tables.append(words.assign(**own))
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()

    def read_word(self, lemma: str, features: str) -> pd.DataFrame:
        """Each class's probability after each token (Figure 1). Middle steps use a probe trained on random steps."""
        (word,) = activations(self.inflector, [lemma], features)
        x = (
            torch.from_numpy(np.concatenate([word.values[name][0] for name in self.state.split("+")]))
            .transpose(0, 1)
            .flatten(1)
        )
        anywhere = self.fit(at_steps(self.inflector, self.train_queries, [0])[self.state], self.labelled.train)
        by_position = {
            (step - 1 if step > 0 else len(x) + step): self.state_probes[i] for i, step in enumerate(self.steps)
        }
        records = []
        for position, token in enumerate(word.tokens):
            shares = by_position.get(position, anywhere).logits(x[position][None, None])[0, ..., 0].softmax(1).mean(0)
            records += [
                (position + 1, token, name, share)
                for name, share in zip(self.rows.classes, shares.tolist(), strict=True)
            ]
        return pd.DataFrame(records, columns=["step", "token", "class", "share"])
