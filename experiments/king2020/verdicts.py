"""How our tables are held against what King et al. 2020 found."""

from collections.abc import Iterator, Mapping

import pandas as pd

from morpholens.experiments.verdicts import Verdict, figure, finding, null_finding


def king_verdicts(tables: Mapping[str, pd.DataFrame]) -> Iterator[Verdict]:
    """`tables` are by their section's id."""
    for row in tables["kinds"].itertuples():
        yield figure("Table 6", f"share of {row.kind} among errors", row.paper_share, row.share, row.interval)
    for row in tables["accuracy"].itertuples():
        where = "Table 8" if row.models == "single" else "Table 9"
        gain = row.paper_second_accuracy - row.paper_first_accuracy
        yield figure(where, f"{row.models}, {row.split}, without vectors", row.paper_first_accuracy, row.first_accuracy)
        yield figure(where, f"{row.models}, {row.split}, with vectors", row.paper_second_accuracy, row.second_accuracy)
        yield finding(where, f"vectors help ({row.models}, {row.split})", gain, row.difference, row.interval)
    for row in tables["controls"].itertuples():
        yield null_finding(
            "Section 6", f"{row.second} does no differently from {row.first}", row.difference, row.interval
        )
    for row in tables["categories"].query("split == 'validation'").dropna(subset="paper_reduction").itertuples():
        yield figure("Table 10", f"fewer errors of {row.category}", row.paper_reduction, row.reduction, row.interval)
        yield finding(
            "Table 10", f"vectors reduce errors of {row.category}", row.paper_reduction, row.reduction, row.interval
        )
    for where, name in (("Table 11", "verbs"), ("Table 12", "nouns")):
        for row in tables[name].itertuples():
            yield figure(where, f"errors in class {row.group}, without vectors", row.paper_error_rate, row.error_rate)
            if (paper := 1 - row.paper_with_vectors_rate / row.paper_error_rate) > 0:
                yield finding(where, f"vectors reduce errors in class {row.group}", paper, row.reduction, row.interval)
    for row in tables["classifiers"].itertuples():
        lead, interval = row.accuracy - row.majority_accuracy, [end - row.majority_accuracy for end in row.interval]
        yield figure("Section 7", f"{row.label} from vectors", row.paper_accuracy, row.accuracy, row.interval)
        yield finding(
            "Section 7", f"vectors reveal {row.label}", row.paper_accuracy - row.paper_majority_accuracy, lead, interval
        )
    for row in tables["aspect"].itertuples():
        yield null_finding("Footnote 9", "conjugation is unrelated to aspect", row.difference, row.interval)
