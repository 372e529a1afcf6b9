from morpholens.cards import figures
from morpholens.cards.report import Block, Figure, Table
from morpholens.core.models.sites import Site
from morpholens.probes.interventions.analysis import Interventions
from morpholens.probes.interventions.steering import OUTCOMES

METHOD = (
    "Test words with a well-formed prediction of the wrong class get one gradient step towards their gold class. If "
    "the model uses what the probe reads, that corrects more than the controls do. These words are fewer than the "
    "errors of class elsewhere: they are a sample, of the classes that the probes know, and never attested variants."
)
HARM = "Harm is the share of right answers that the same step makes wrong."
SWEPT = {"corrected_share": "Corrections", "ill_formed_share": "Ill-formed outputs"}


def blocks(result: Interventions) -> list[Block]:
    names = {f"{outcome}_share": outcome.replace("_", " ") for outcome in OUTCOMES}
    outcomes = list(names.values())
    long = result.means.rename(columns=names).melt(["direction", "class"], outcomes, "outcome", "share").dropna()
    long["condition"] = long["direction"] + ", " + long["class"]
    chart = figures.stacked(long, "condition", outcomes, by="outcome")
    place = Site(result.layer, result.position) if result.layer and result.position else "the encoder's final state"
    found: list[Block] = [
        METHOD,
        f"The step is taken in {place}.",
        result.notes.on_training_rows(),
        Figure(chart, "Outcomes of steering", "By the step's direction and the gold class."),
        Table(result.means, "Outcomes of steering", HARM, folded=True),
    ]
    if result.sweep is not None:
        sweep = result.sweep[result.sweep["class"] != "all"].dropna(subset="corrected_share")
        for column, what in SWEPT.items():
            chart = figures.curves(sweep, "alpha", column, by="class", order=result.classes, panels="direction")
            caption = "On the validation words on which alpha was chosen."
            found.append(Figure(chart, f"{what} by the step's size", caption, folded=True))
    return found
