from morpholens.cards import figures
from morpholens.cards.report import Block, Figure, Table
from morpholens.probes.growth.analysis import Growth

METHOD = (
    "Each learner is trained anew on each vocabulary, and a vocabulary holds all smaller ones. Lemmas come {}. "
    "Accuracy is on test words. Over-regularised is a share of the irregular ones, and over-irregularised of the "
    "regular ones. The first irregulars are those of the smallest vocabulary."
)


def blocks(result: Growth) -> list[Block]:
    systems = result.rows["system"].unique().tolist()
    chart = figures.curves(result.by_sample, "size", "share", by="system", order=systems, panels="measure")
    return [
        METHOD.format(result.order),
        Figure(chart, "Learning as the vocabulary grows", "Size is the number of lemmas. A band spans the samples."),
        Table(result.rows, "Learning as the vocabulary grows", "Intervals allow for words and samples.", folded=True),
    ]
