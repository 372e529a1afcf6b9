"""A new analysis, whole: its result, finding, figure, line for the study's list, and command."""

from __future__ import annotations

from dataclasses import dataclass

from morpholens.cards.figures import bars
from morpholens.cards.report import Figure, Table
from morpholens.cards.text import with_interval
from morpholens.cards.views import Presentable
from morpholens.core.results import Finding
from morpholens.core.rows import by_seed
from morpholens.core.uncertainty import share_estimate
from morpholens.experiments.study.analyses import Analysis
from morpholens.options import documented
from morpholens.result_frame import Output, ResultFrame
from morpholens.systems.materials import Materials
from morpholens.systems.opening import open_system
from morpholens.systems.options import AnalysisOptions


@dataclass(frozen=True, kw_only=True)
class CopiesLemma(Finding):
    def sentence(self, title=str):
        return f"In {with_interval(self.estimate)} of words, {title(self.system)} leaves the lemma as it is."


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Copying(Presentable):
    id, title = "copying", "Copying"
    words: int

    def blocks(self):
        return [Figure(bars(self.rows, "features", "share"), "Unchanged lemmas."), Table(self.rows, "The same.")]


def copying(system, materials):
    rows = materials.held_out("test").rows
    answered = system.predict(rows).assign(share=lambda table: table["lemma"] == table["prediction"])
    share = share_estimate(rows["lemma"], by_seed(answered, answered["share"]))
    finding = CopiesLemma(system=system.name, estimate=share, words=len(rows), seeds=len(system.seeds), table="rows")
    table = answered.groupby("features", as_index=False)["share"].mean()
    return Copying(rows=table, words=len(rows), findings=(finding,))


IN_A_STUDY = Analysis("copying", "copying", lambda system, study: copying(system, study.materials))


@documented
def copies(model, data, *, cell: str | None = None, out: str | None = None, overwrite: bool = False) -> ResultFrame:
    """Count the lemmas that come back unchanged."""
    options, output = AnalysisOptions.among(locals()), Output(out, overwrite, [model, data])
    system = open_system(model, options)
    return output.deliver(copying(system, Materials.for_system(system, data, options)))
