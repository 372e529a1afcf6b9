from morpholens.cards import figures
from morpholens.cards.report import Block, Figure, Table
from morpholens.core.models.sites import POSITIONS, Site
from morpholens.probes.replacements.analysis import Replacements
from morpholens.probes.replacements.trials import ERASURE, INTERCHANGE

EXAMPLES = 10
METHODS = {
    INTERCHANGE: (
        "Each word gets the activation of a donor, a word to which the model gives another class. The effect is the "
        "share of words that then take the donor's class. The controls are a donor of the word's own class, and a "
        "random step of the same length."
    ),
    ERASURE: (
        "LEACE removes from an activation all that a linear probe could read of a label. The effect is the accuracy "
        "that is lost. The controls erase shuffled labels, and take a random step of the same length."
    ),
}
GROUPS = {INTERCHANGE: "donor's class"}


def blocks(result: Replacements) -> list[Block]:
    chart = figures.curves(result.sweep, "layer", "effect_share", by="position", order=POSITIONS)
    group, site = GROUPS.get(result.method, result.concept), Site(result.layer, result.position)
    changed = result.words[result.words["counts"] & (result.words["effect"] > 0)].head(EXAMPLES)
    found: list[Block] = [
        METHODS[result.method],
        str(result.notes),
        Figure(chart, f"The effect of {result.method} at each place", "On the validation words that chose the place."),
        Table(
            result.rows,
            f"Effects of {result.method} on test words",
            f"In {site}.",
            folded=True,
            headings={"group": group},
        ),
    ]
    if len(changed):
        found.append(
            Table(changed[["lemma", "features", "before", "after"]], "Some words that it changes", folded=True)
        )
    return found
