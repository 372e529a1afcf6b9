"""`reproduce`: a paper's experiments, from training to a report with verdicts."""

import logging
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
import torch

from morpholens.cards.report import Table
from morpholens.core.classes import choose_scheme
from morpholens.core.errors import InputError
from morpholens.core.files import refuse_existing
from morpholens.core.models.run_folder import RUN
from morpholens.core.models.settings import Settings
from morpholens.dataset_scripts.corpus import Corpus, load_corpus
from morpholens.experiments import verdicts
from morpholens.experiments.dankers2021 import Dankers2021
from morpholens.experiments.king2020 import King2020
from morpholens.experiments.probe_tests import MAX_WORKERS
from morpholens.experiments.report_folder import REPORT, ReportFolder
from morpholens.experiments.training import held_out_predictions, trained, write_cards
from morpholens.modeling.architectures import choose_recipe
from morpholens.modeling.training.learner import compute_dtype
from morpholens.modeling.workers import available_cores as forkable_cores
from morpholens.systems.training import check_settings

logger = logging.getLogger(__name__)

PAPERS = ("dankers2021", "king2020")
# One core's seconds for a thousand words of one seed, with bfloat16, by the fast and the paper's recipe.
PACE = {"lstm": (0.2, 0.22), "bilstm-attention": (0.3, 0.85), "med": (0.33, 0.6)}
WITHOUT_BFLOAT16 = 1.8


def reproduce(
    paper: str,
    out: str | Path | None = None,
    *,
    seeds: int = 5,
    recipe: str | None = None,
    epochs: int | None = None,
    vectors: str = "navec",
    stemmed_vectors: str | None = None,
    treebank: Sequence[str | Path] = (),
    overwrite: bool = False,
) -> dict[str, pd.DataFrame]:
    """Write `out`/report.html with its figures and tables, and return the tables by title, the verdicts last.

    Models in `out` that were trained with the same settings are reused, so an interrupted run goes on.
    """
    if paper not in PAPERS:
        raise InputError(f"no paper {paper!r}; choose from {', '.join(PAPERS)}")
    out = Path(out or Path("runs", paper)).expanduser()
    refuse_existing(out / REPORT, overwrite)
    experiments = (
        Dankers2021(recipe)
        if paper == "dankers2021"
        else King2020(recipe or "fast", vectors, stemmed_vectors, treebank)
    )
    corpus, plan = load_corpus(experiments.data), experiments.plan(seeds, epochs)
    minutes = _minutes(plan, corpus, out, experiments.analysis_seconds)
    logger.info("This takes about %d minutes on this machine's processor, and less with a GPU.", minutes)
    settings = {"paper": paper, "seeds": seeds, "recipe": recipe, "epochs": epochs, "data": corpus.fingerprint}
    folder = ReportFolder(out, settings, resume=False, overwrite=overwrite)
    scheme, models = choose_scheme(corpus.split("train"), corpus.language, corpus.segmenter), {}
    for name, own in plan.items():
        models[name] = trained(corpus, scheme, own, out / name, replace=overwrite)
        if not (out / name / "README.md").exists():
            write_cards(out / name, models[name], corpus, held_out_predictions(models[name], corpus, ["validation"]))
    sections, judged = experiments.analyse({name: model.raw() for name, model in models.items()}, corpus)
    summary = verdicts.summary(judged, experiments.method)
    record = {"data": corpus.record, "seeds": {name: model.seeds for name, model in models.items()}}
    folder.finish(f"{experiments.title}, reproduced", list(map(folder.add, [summary, *sections])), record)
    return {
        f"{section.title}. {block.caption}": block.rows
        for section in [*sections, summary]
        for block in section.blocks
        if isinstance(block, Table) and not block.folded
    }


def _minutes(plan: Mapping[str, Settings], corpus: Corpus, out: Path, analysis_seconds: float) -> int:
    cores, rows = forkable_cores(), len(corpus.examples)
    seconds = analysis_seconds * math.ceil(max(own.seeds for own in plan.values()) / min(cores, MAX_WORKERS))
    for name, own in plan.items():
        check_settings(own)
        if own.architecture in PACE:
            recipe = choose_recipe(own.architecture, own.recipe, rows, epochs=own.epochs, vectors=bool(own.vectors))
            per_seed = PACE[own.architecture][own.recipe == "paper"] * rows * recipe.epochs / 1000
            seconds += per_seed * math.ceil(own.seeds / cores) * (not (out / name / RUN).exists())
    return math.ceil(seconds / 60 * (1 if compute_dtype(torch.device("cpu")) == torch.bfloat16 else WITHOUT_BFLOAT16))
