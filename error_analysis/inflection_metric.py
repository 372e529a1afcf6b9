"""The metrics as a module for `evaluate.load(morpholens.error_analysis.METRIC)`."""

from typing import Any

import datasets
import evaluate
import pandas as pd

from morpholens.core.classes import ClassScheme
from morpholens.error_analysis.metrics import class_f1, judge, summarise


class Inflection(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Whole-word, last-letter and class accuracy, edit distance and F1 of inflected forms.",
            citation="",
            inputs_description=(
                "predictions, references: forms. lemmas: lets the interval count lemmas, and not rows. "
                "scheme: a ClassScheme, which adds class accuracy and F1; it needs lemmas, and cells if induced."
            ),
            features=datasets.Features(
                {"predictions": datasets.Value("string"), "references": datasets.Value("string")}
            ),
        )

    def _compute(
        self,
        predictions: list[str],
        references: list[str],
        lemmas: list[str] | None = None,
        cells: list[str] | None = None,
        scheme: ClassScheme | None = None,
    ) -> dict[str, Any]:
        if scheme and lemmas is None:
            raise ValueError("a class scheme needs the lemmas")
        rows = pd.DataFrame({"form": list(references), "prediction": list(predictions)})
        rows = rows.assign(lemma=rows.index if lemmas is None else list(lemmas))
        judged = judge(rows if cells is None else rows.assign(features=list(cells)), scheme)
        return summarise(judged) | ({"f1": class_f1(judged, scheme.classes)} if scheme else {})
