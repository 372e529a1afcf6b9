from morpholens.cards import figures
from morpholens.cards.report import Block, Figure, Table
from morpholens.probes.sites.analysis import SiteProbing
from morpholens.probes.sites.findings import BASELINE, CLASS, CONTROL, UNTRAINED

METHOD = (
    "Linear probes read a label from each layer: by default, the class that the model will predict. The control task "
    "has random labels, and the untrained network has random weights. Half of the validation lemmas choose the best "
    "place, and these figures are from the other half."
)


def blocks(result: SiteProbing) -> list[Block]:
    is_baseline = result.rows["task"] == BASELINE
    at_sites = result.rows.loc[~is_baseline, ["position", "layer", "task", "macro_f1"]]
    chart = figures.steps(
        at_sites, "layer", "macro_f1", by="task", order=[CLASS, CONTROL, UNTRAINED], panels="position"
    )
    baselines = result.rows[is_baseline].groupby("baseline", sort=False, as_index=False)["macro_f1"].mean()
    return [
        METHOD,
        str(result.notes),
        Figure(
            chart,
            "Macro F1 of probes by layer",
            "At the tags, at the lemma's last piece and at the point of answering.",
        ),
        Table(result.by_site(), "Macro F1 of probes by layer", folded=True),
        Table(baselines, "Macro F1 of guesses that need no network", "On the same words.", folded=True),
    ]
