"""Abduction of Tolerable Productivity (Belth et al. 2021): a decision tree of suffixes, grown by Yang's threshold."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from morpholens.core.models.description import Description
from morpholens.core.text import strip_diacritics
from morpholens.systems.rule_learners.learner import Example, RuleLearner

MAX_ENDING = 5
KEPT_SUFFIXES = 20
SHOWN_ENDINGS = 4


def tolerated(covered: Any, total: Any) -> Any:
    """The Tolerance Principle: a rule for n items survives n / ln n exceptions."""
    return (covered > 2) & (covered > total / 2) & (total - covered <= total / np.log(np.maximum(total, 2)))


def _folding(description: Description) -> Callable[[str], str]:
    return strip_diacritics if (description.class_scheme or {}).get("ignore_diacritics") else str


class Condition(NamedTuple):
    """Has this tag, or one of these endings. `holds` says for which examples."""

    tag: str | None
    endings: list[str]
    holds: np.ndarray


class TreeGrower:
    def __init__(self, examples: list[Example], fold: Callable[[str], str]) -> None:
        self.examples = examples
        self.lemmas = [fold(lemma) for lemma, _, _ in examples]
        folded = zip(self.lemmas, (fold(form) for _, _, form in examples), strict=True)
        suffixes = [form[len(lemma) :] if form.startswith(lemma) else None for lemma, form in folded]
        self.labels, self.suffixes = pd.factorize(np.array(suffixes, object))  # A pair that is no suffixation gets -1.
        self.endings = [
            pd.factorize(np.array([lemma[-n:] if len(lemma) > n else None for lemma in self.lemmas], object))
            for n in range(1, MAX_ENDING + 1)
        ]

    def grow(self) -> list[dict[str, Any]]:
        """The nodes, the root first. A branch holds the places of its children."""
        codes, cells = pd.factorize(np.array([cell for _, cell, _ in self.examples], object))
        tags = sorted({tag for cell in cells for tag in cell.split(";")} - {""})
        conditions = [Condition(tag, [], np.array([tag in cell.split(";") for cell in cells])[codes]) for tag in tags]
        nodes: list[dict[str, Any]] = [{}]
        waiting = [(nodes[0], np.arange(len(self.examples)), conditions)]
        while waiting:
            node, rows, inherited = waiting.pop()
            productive = tolerated(self.commonest(rows), len(rows))
            proposed = [] if productive else [*inherited, *self.new_conditions(rows)]
            dividing = [condition for condition in proposed if 0 < condition.holds[rows].sum() < len(rows)]
            if not dividing:
                node |= self.leaf(rows, productive)
                continue
            best = max(dividing, key=lambda condition: self.consistency(rows, condition))
            node |= {"tag": best.tag, "endings": best.endings, "yes": len(nodes), "no": len(nodes) + 1}
            for side in (best.holds[rows], ~best.holds[rows]):
                nodes.append({})
                waiting.append((nodes[-1], rows[side], dividing))
        return nodes

    def commonest(self, rows: np.ndarray) -> int:
        return int(np.bincount(self.labels[rows] + 1)[1:].max(initial=1))

    def consistency(self, rows: np.ndarray, condition: Condition) -> tuple[float, int]:
        """The share of the commonest suffix on the purer side; the larger side wins a tie."""
        holds = condition.holds[rows]
        return max((self.commonest(side) / len(side), len(side)) for side in (rows[holds], rows[~holds]))

    def tolerable_endings(self, rows: np.ndarray) -> dict[int, list[tuple[int, int]]]:
        """For each suffix, the endings (length, code) among whose words it is tolerated, the shortest first."""
        found = defaultdict(list)
        labels = self.labels[rows]
        width = len(self.suffixes)
        for length, (codes, _) in enumerate(self.endings, 1):
            endings = codes[rows]
            pairs, counts = np.unique((endings * width + labels)[(endings >= 0) & (labels >= 0)], return_counts=True)
            for pair in pairs[tolerated(counts, np.bincount(endings + 1)[pairs // width + 1])].tolist():
                found[pair % width].append((length, pair // width))
        return found

    def new_conditions(self, rows: np.ndarray) -> Iterator[Condition]:
        """One for each suffix whose tolerable endings both predict it and cover its words."""
        candidates = self.tolerable_endings(rows)
        labels = self.labels[rows]
        accepted: set[str] = set()
        frequencies = np.bincount(labels + 1)[1:]
        for label in sorted(candidates, key=lambda label: (-frequencies[label], label)):
            chosen: dict[str, tuple[int, int]] = {}
            for length, code in candidates[label]:
                ending = self.endings[length - 1][1][code]
                if not any(ending[i:] in accepted or ending[i:] in chosen for i in range(length)):
                    chosen[ending] = length, code
            holds = np.zeros(len(self.labels), bool)
            for length in {length for length, _ in chosen.values()}:
                codes = [code for n, code in chosen.values() if n == length]
                holds[rows] |= np.isin(self.endings[length - 1][0][rows], codes)
            hits = (holds[rows] & (labels == label)).sum()
            if tolerated(hits, holds.sum()) and tolerated(hits, frequencies[label]):
                accepted |= set(chosen)
                yield Condition(None, list(chosen), holds)

    def leaf(self, rows: np.ndarray, productive: bool) -> dict[str, Any]:
        """A productive leaf stores its exceptions, and any other all of its words."""
        counts = Counter(label for label in self.labels[rows].tolist() if label >= 0).most_common(KEPT_SUFFIXES)
        default = self.suffixes[counts[0][0]] if productive else None
        examples = (self.examples[row] for row in rows)
        stored = [(lemma, cell, form) for lemma, cell, form in examples if default is None or form != lemma + default]
        return {
            "default": default,
            "size": len(rows),
            "counts": {self.suffixes[i]: n for i, n in counts},
            "stored": stored,
        }


class ATP(RuleLearner):
    """It learns suffixes only. Stem changes, umlaut among them, are at most memorised."""

    def __init__(self, description: Description, content: dict[str, Any]) -> None:
        super().__init__(description, content)
        self.nodes = content["nodes"]
        self.fold = _folding(description)
        self.spellings = cache(self._spellings)
        for index, node in enumerate(self.nodes):
            children = [node[side] for side in ("yes", "no") if side in node]
            if not all(index < child < len(self.nodes) for child in children):
                raise ValueError("its nodes are no tree")
        self.endings = [frozenset(node.get("endings", ())) for node in self.nodes]
        self.memory = {
            (lemma, cell): form for node in self.nodes for lemma, cell, form in reversed(node.get("stored", []))
        }

    @classmethod
    def learn(cls, examples: list[Example], description: Description, **options: Any) -> dict[str, Any]:
        return {"nodes": TreeGrower(examples, _folding(description)).grow()}

    def weights(self, lemma: str, cell: str) -> dict[str, float]:
        """The leaf's suffix counts, over which a memorised or guessed form prevails."""
        folded = self.fold(lemma)
        tags = cell.split(";")
        endings = [folded[-n:] for n in range(1, min(MAX_ENDING + 1, len(folded)))]
        at = 0
        while "yes" in (node := self.nodes[at]):
            at = node["yes" if node["tag"] in tags or not self.endings[at].isdisjoint(endings) else "no"]
        weights = {lemma + suffix: float(count) for suffix, count in node["counts"].items()}
        form = self.memory.get((lemma, cell))
        if not form and node["default"] is None:
            form = lemma + self.nearest_tail(at, folded)
        if form:
            weights[form] = weights.get(form, 0) + node["size"]
        return weights

    def nearest_tail(self, leaf: int, lemma: str) -> str:
        """What the nearest stored word adds to its length: right-aligned Hamming distance over the longer length."""
        letters, lengths = self.spellings(leaf)
        backwards = np.fromiter(map(ord, reversed(lemma)), int)[: letters.shape[1]]
        shared = (letters[:, : len(backwards)] == backwards).sum(1) / np.maximum(lengths, len(lemma))
        nearest, _, form = self.nodes[leaf]["stored"][shared.argmax()]
        return self.fold(form)[len(nearest) :]

    def _spellings(self, leaf: int) -> tuple[np.ndarray, np.ndarray]:
        backwards = np.array([self.fold(lemma)[::-1] for lemma, _, _ in self.nodes[leaf]["stored"]])
        return backwards.view(np.uint32).reshape(len(backwards), -1), np.char.str_len(backwards)

    def tree(self) -> pd.DataFrame:
        """The nodes in reading order, with the row of each one's parent (Dankers et al. 2021, Figure 18)."""
        records: list[tuple[int | None, int, str, bool]] = []
        waiting: list[tuple[int, int | None, int, str]] = [(0, None, 0, "")]
        while waiting:
            at, parent, depth, answer = waiting.pop()
            node = self.nodes[at]
            if "yes" in node:
                text = _question(node)
                waiting += [(node[side], len(records), depth + 1, f"{side}: ") for side in ("no", "yes")]
            else:
                text = f"{_rule(node['default'])} ({node['size']:,} words)"
            records.append((parent, depth, answer + self.description.packing.spell(text), "yes" not in node))
        return pd.DataFrame(records, columns=["parent", "depth", "text", "is_leaf"]).reset_index(names="row")


def _question(branch: dict[str, Any]) -> str:
    if branch["tag"]:
        return f"{branch['tag']}?"
    hidden = len(branch["endings"]) - SHOWN_ENDINGS
    more = f" or {hidden} more" if hidden > 0 else ""
    return f"ends in {', '.join(branch['endings'][:SHOWN_ENDINGS])}{more}?"


def _rule(suffix: str | None) -> str:
    if suffix is None:
        return "no productive rule"
    return f"-{suffix}" if suffix else "zero"
