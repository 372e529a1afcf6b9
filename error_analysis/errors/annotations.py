"""King et al.'s annotations: `+d` and `+i` are erroneous deletions and insertions, `-d` and `-i` missing ones."""

from collections.abc import Iterator
from itertools import groupby

from morpholens.core.edits import Edit, EditRule, edit_rule


def annotate(lemma: str, gold: EditRule, predicted: EditRule) -> list[str]:
    """Compare the rule from the lemma to the gold form with the one to the prediction, site by site."""
    found = []
    for site in _sites(gold, predicted):
        deleted = [{position for edit in edits for position in range(edit.start, edit.end)} for edits in site]
        found += [f"-d {run}" for run in _runs(lemma, deleted[0] - deleted[1])]
        found += [f"+d {run}" for run in _runs(lemma, deleted[1] - deleted[0])]
        for edit in edit_rule(*("".join(edit.inserted for edit in edits) for edits in site)):
            found += [f"{label} {text}" for label, text in (("-i", edit.deleted), ("+i", edit.inserted)) if text]
    return found


def _sites(gold: EditRule, predicted: EditRule) -> Iterator[tuple[list[Edit], list[Edit]]]:
    """The two rules' edits, grouped where they overlap or touch in the lemma."""
    site: tuple[list[Edit], list[Edit]] = ([], [])
    end = -1
    for edit, side in sorted([*((edit, 0) for edit in gold), *((edit, 1) for edit in predicted)]):
        if edit.start > end and any(site):
            yield site
            site = ([], [])
        site[side].append(edit)
        end = max(end, edit.end)
    yield site


def _runs(lemma: str, positions: set[int]) -> list[str]:
    runs = groupby(enumerate(sorted(positions)), lambda pair: pair[1] - pair[0])
    return ["".join(lemma[position] for _, position in run) for _, run in runs]
