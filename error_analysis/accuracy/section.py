import pandas as pd

from morpholens.cards import figures
from morpholens.cards.report import Block, Figure, Table
from morpholens.cards.text import commonest_classes, joined, percent, shown
from morpholens.error_analysis.accuracy.analysis import Evaluation
from morpholens.error_analysis.accuracy.calibration import CALIBRATION_ROWS

MAX_OPEN_ROWS = 8
FURTHER_ACCURACIES = {"any_variant_accuracy": "With any attested variant", "token_accuracy": "By token"}


def blocks(result: Evaluation) -> list[Block]:
    found: list[Block] = [_paragraph(result), str(result.notes)]
    for by, groups in result.means.iloc[1:].groupby("by", sort=False):
        if by == "class" and "f1" in groups:
            found += _by_class(groups, result.scheme.classes)
        else:
            table = groups[["group", "correct", "total", "accuracy", "interval"]]
            found.append(
                Table(table, f"Accuracy by {by}", folded=len(table) > MAX_OPEN_ROWS, headings={"group": str(by)})
            )
    if result.reliability is not None:
        answers, whose = result.reliability["total"].sum(), "ensemble" if result.mean else "model"
        caption = (
            f"Answers are grouped by the probability that the {whose} gives them. The table covers {answers:,} of the "
            f"{result.means['total'].iloc[0]:,} rows. It takes a sample of at most {CALIBRATION_ROWS:,}."
        )
        headings = {"confidence_share": "confidence"}
        found.append(Table(result.reliability, "Calibration", caption, folded=True, headings=headings))
    return found


def _paragraph(result: Evaluation) -> str:
    """Like the rest of a report, it goes by the mean of the seeds."""
    whole, ensemble = result.means.to_dict("records")[0], ""
    accuracy = f"{percent(whole['accuracy'])} (95% interval {shown(whole['interval'], 'interval')})"
    opening = f"The system gets {whole['correct']:,} of {whole['total']:,} forms right: {accuracy}."
    if result.deviation:
        opening = (
            f"On average, a seed gets {accuracy} of {whole['total']:,} forms right. Seeds deviate by "
            f"{100 * result.deviation['accuracy']:.1f} points."
        )
        together = percent(result.overall["accuracy"].iloc[0])
        ensemble = f"This section gives means of the seeds. As an ensemble, they score {together}."
    return joined(
        opening,
        f"The last letter is right in {percent(whole['last_letter_accuracy'])}, and the class in "
        f"{percent(whole['class_accuracy'])}.",
        *(f"{text}, it is {percent(whole[key])}." for key, text in FURTHER_ACCURACIES.items() if key in whole),
        ensemble,
    )


def _by_class(groups: pd.DataFrame, order: list[str]) -> list[Block]:
    classes, note = commonest_classes(groups, "total")
    classes = classes.rename(columns={"group": "class"})[["class", "correct", "total", "accuracy", "interval", "f1"]]
    caption = joined("The share of whole forms that are right. Whiskers are 95% intervals.", note)
    return [
        Figure(figures.bars(classes, "class", "accuracy", order), "Accuracy by gold class", caption),
        Table(
            classes,
            "Accuracy by gold class",
            "F1 compares the predicted form's class with the gold form's.",
            folded=True,
        ),
    ]
