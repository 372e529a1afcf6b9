"""How our tables are held against what King et al. 2020 found."""

from collections.abc import Iterator, Mapping

import pandas as pd

from morpholens.core.results import Estimate
from morpholens.experiments.verdicts import Verdict, figure, finding, null_finding


def king_verdicts(tables: Mapping[str, pd.DataFrame]) -> Iterator[Verdict]:
    """`tables` are by their section's id."""
    for row in tables["kinds"].itertuples():
        yield figure("Table 6", f"share of {row.kind} among errors", row.paper_share, row.share, row.interval)
    yield from _accuracy(tables["accuracy"])
    for row in tables["controls"].itertuples():
        what = f"{row.second} does no differently from {row.first}"
        yield null_finding("Section 6", what, Estimate.of(row.difference, row.interval))
    for row in tables["categories"].query("split == 'validation'").dropna(subset="paper_reduction").itertuples():
        yield figure("Table 10", f"fewer errors of {row.category}", row.paper_reduction, row.reduction, row.interval)
        effect = Estimate.of(row.reduction, row.interval)
        yield finding("Table 10", f"vectors reduce errors of {row.category}", row.paper_reduction, effect)
    yield from _error_rates("Table 11", tables["verbs"])
    yield from _error_rates("Table 12", tables["nouns"])
    for row in tables["classifiers"].itertuples():
        yield figure("Section 7", f"{row.label} from vectors", row.paper_accuracy, row.accuracy, row.interval)
        paper, lead = row.paper_accuracy - row.paper_majority_accuracy, Estimate.of(row.difference, row.lead_interval)
        yield finding("Section 7", f"vectors reveal {row.label}", paper, lead)
    for row in tables["aspect"].itertuples():
        yield null_finding(
            "Footnote 9", "conjugation is unrelated to aspect", Estimate.of(row.difference, row.interval)
        )


def _accuracy(table: pd.DataFrame) -> Iterator[Verdict]:
    for row in table.itertuples():
        where, models = "Table 8" if row.models == "single" else "Table 9", f"{row.models}, {row.split}"
        yield figure(where, f"{models}, without vectors", row.paper_first_accuracy, row.first_accuracy)
        yield figure(where, f"{models}, with vectors", row.paper_second_accuracy, row.second_accuracy)
        gain = row.paper_second_accuracy - row.paper_first_accuracy
        yield finding(where, f"vectors help ({models})", gain, Estimate.of(row.difference, row.interval))


def _error_rates(where: str, table: pd.DataFrame) -> Iterator[Verdict]:
    for row in table.itertuples():
        what = f"errors in class {row.group}"
        yield figure(where, f"{what}, without vectors", row.paper_error_rate, row.error_rate, row.error_interval)
        if (paper := 1 - row.paper_with_vectors_rate / row.paper_error_rate) > 0:
            yield finding(where, f"vectors reduce {what}", paper, Estimate.of(row.reduction, row.interval))
