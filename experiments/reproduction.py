"""`reproduce`: a paper's experiments, from training to a report with verdicts."""

import logging
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

from morpholens.cards.report import Section, Table
from morpholens.core.induction import choose_scheme
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.run_folder import RUN
from morpholens.core.models.settings import Settings
from morpholens.dataset_scripts.corpus import Corpus, load_corpus
from morpholens.experiments import verdicts
from morpholens.experiments.methods import methods_section
from morpholens.experiments.report_folder import ReportFolder
from morpholens.experiments.training import held_out_predictions, materials_of, train_or_reuse, write_cards
from morpholens.modeling.workers import available_cores
from morpholens.probes.activations import MAX_WORKERS
from morpholens.systems.checkpoints import load
from morpholens.systems.materials import Materials
from morpholens.systems.training import check_settings, estimated_seconds

logger = logging.getLogger(__name__)


class Paper(Protocol):
    """`analysis_seconds` is roughly what one core needs to analyse one seed."""

    name: str
    title: str
    data: str
    analysis_seconds: int
    method: str

    def plan(self, seeds: int, epochs: int | None) -> dict[str, Settings]: ...

    def analyse(
        self, models: Mapping[str, Inflector], materials: Materials
    ) -> tuple[list[Section], list[verdicts.Verdict]]: ...


def reproduce_paper(
    paper: Paper,
    out: Path,
    *,
    seeds: int,
    recipe: str,
    epochs: int | None,
    overwrite: bool,
    inputs: Sequence[Any] = (),
) -> dict[str, pd.DataFrame]:
    """The report's tables by title, the verdicts last."""
    corpus, plan = load_corpus(paper.data), paper.plan(seeds, epochs)
    for planned in plan.values():
        check_settings(planned)
    settings = {"paper": paper.name, "seeds": seeds, "recipe": recipe, "epochs": epochs, "data": corpus.fingerprint}
    with ReportFolder(out, settings, list(plan), resume=False, overwrite=overwrite, inputs=inputs) as folder:
        minutes = math.ceil(_seconds(paper, plan, corpus, out) / 60)
        logger.info("This takes about %d minutes on this machine's processor, and less with a GPU.", minutes)
        models = {name: _trained(corpus, planned, out / name, overwrite).raw() for name, planned in plan.items()}
        sections, judged = paper.analyse(models, materials_of(next(iter(models.values())), corpus))
        summary = verdicts.summary(judged, paper.method, paper=paper.name, words=len(corpus.split("all")), seeds=seeds)
        methods = methods_section(corpus, models, [paper.name, *(section.id for section in sections)])
        rendered = [folder.add(section.about(paper.title)) for section in [summary, *sections, methods]]
        record = {"data": corpus.record, "seeds": {name: model.seeds for name, model in models.items()}}
        folder.finish(f"{paper.title}, reproduced", rendered, record)
    return {
        f"{section.title}. {block.title}" + (f". {block.caption}" if block.caption else ""): block.rows
        for section in [*sections, summary]
        for block in section.blocks
        if isinstance(block, Table) and not block.folded
    }


def _trained(corpus: Corpus, settings: Settings, out: Path, overwrite: bool) -> Inflector:
    scheme = choose_scheme(corpus.split("train"), corpus.language, corpus.segmenter)
    train_or_reuse(corpus, scheme, settings, out, replace=overwrite)
    model = load(out, vectors=settings.vectors)
    if not (out / "README.md").exists():
        write_cards(out, model, corpus, held_out_predictions(model, corpus, ["validation"]))
    return model


def _seconds(paper: Paper, plan: Mapping[str, Settings], corpus: Corpus, out: Path) -> float:
    cores, seeds = available_cores(), max(settings.seeds for settings in plan.values())
    untrained = [settings for name, settings in plan.items() if not (out / name / RUN).exists()]
    training = sum(estimated_seconds(settings, corpus) * math.ceil(settings.seeds / cores) for settings in untrained)
    return training + paper.analysis_seconds * math.ceil(seeds / min(cores, MAX_WORKERS))
