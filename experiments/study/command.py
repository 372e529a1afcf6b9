"""`study`."""

import hashlib
import logging
import uuid
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from morpholens.cards.model_card import Remarks
from morpholens.core.errors import InputError
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.run_folder import run_files
from morpholens.core.rows import ROW
from morpholens.dataset_scripts.corpus import Data
from morpholens.experiments.data_overview import Sampled
from morpholens.experiments.report_folder import REPORT, ReportFolder
from morpholens.experiments.study.analyses import ANALYSES
from morpholens.experiments.study.plan import NETWORKS, Plan, plan_of, sampled, train_all
from morpholens.experiments.study.state import Study
from morpholens.experiments.training import write_cards
from morpholens.systems.materials import Materials, scheme_for
from morpholens.systems.opening import SystemLike, open_system
from morpholens.systems.options import AnalysisOptions
from morpholens.systems.protocol import System
from morpholens.systems.training_rows import TrainingRows

logger = logging.getLogger(__name__)


def run_study(
    data: Data,
    out: str | Path | None,
    model: SystemLike | None,
    options: AnalysisOptions,
    *,
    full: bool,
    recipe: str,
    seeds: int,
    epochs: int | None,
    resume: bool,
    overwrite: bool,
) -> Path:
    """`model` takes the place of the networks. An unfinished study with the same settings goes on."""
    if model is None and options.epoch is not None:
        raise InputError("--epoch chooses among the kept epochs of a --model; to train for fewer, use --epochs")
    plan = plan_of(model is not None, recipe, seeds, epochs, options.vectors)
    given = None if model is None else _named_apart(open_system(model, options), plan)
    materials, sample = _materials(data, given, options, full)
    corpus, source = materials.corpus, getattr(given, "source", None)
    out = Path(out or Path("runs", "study-" + corpus.name.translate(str.maketrans("/:", "--")))).expanduser()
    if source and Path(source.name).resolve() in [(out / name).resolve() for name in plan]:
        raise InputError(f"the study would replace {source.name} with its own rule learner; choose another --out")
    settings: dict[str, Any] = {
        "data": corpus.fingerprint,
        "classes": materials.scheme.to_json(),
        "model": _checksum(given) if given else None,
        "recipe": recipe,
        "seeds": seeds,
        "epochs": epochs,
        "vectors": options.vectors and Path(options.vectors).name,
        "cell": options.cell,
    }
    inputs = [*corpus.files, *options.files, source and source.name]
    with ReportFolder(out, settings, list(plan), resume=resume, overwrite=overwrite, inputs=inputs) as folder:
        if folder.finished:
            return out / REPORT
        trained = train_all(plan, corpus, scheme_for(given, corpus, replace(options, cell=None)), out)
        systems: dict[str, System] = {**({given.name: given} if given else {}), **trained}
        study = Study(materials, systems, [given.name] if given else list(NETWORKS), NETWORKS, sample)
        return _report(study, trained, folder)


def _report(study: Study, trained: dict[str, Inflector], folder: ReportFolder) -> Path:
    corpus = study.materials.corpus
    parts = [folder.part(analysis.name, partial(analysis.section, study)) for analysis in ANALYSES]
    sections = [part for part in parts if part]
    sentences = [sentence for section in sections for sentence in section.findings]
    for name, model in trained.items():
        write_cards(folder.path / name, model, corpus, {"test": study.predictions[name]}, Remarks(findings=sentences))
    record = {
        "data": corpus.record,
        "seeds": {name: system.seeds for name, system in study.systems.items()},
        "trained_on": next(iter(study.predictions.values())).notes.trained_on,
        "findings": sentences,
        "finding_data": [finding for section in sections for finding in section.finding_data],
    }
    return folder.finish(f"A study of {corpus.name}", sections, record)


def _materials(
    data: Data, given: System | None, options: AnalysisOptions, full: bool
) -> tuple[Materials, Sampled | None]:
    """Held-out rows are those that no system of the study is trained on."""
    materials = Materials.for_system(given, data, options) if given else Materials.of_data(data, options)
    materials.corpus.split("test")  # Refuses data that has none.
    materials, sample = (materials, None) if full else sampled(materials, has_model=bool(given))
    corpus = materials.corpus
    if sample:
        logger.info(sample)
    if sample and not given:
        materials = Materials.of_data(corpus, options)  # Classes are induced from the sample.
    materials = replace(materials, trained_on=(*materials.trained_on, TrainingRows(corpus.split("train"), ROW, None)))
    materials.held_out("test")  # Refuses, before any training, data whose test rows all are training rows.
    return materials, sample


def _named_apart(system: System, plan: Plan) -> System:
    """A model goes by its architecture, as the study's own do."""
    if isinstance(system, Inflector):
        name = system.description.architecture
        return system.named(f"your {name}" if name in plan else name)
    if system.name in plan:
        raise InputError(f"the study has a rule learner called {system.name}; give your system another name")
    return system


def _checksum(system: System) -> str:
    """Of a model's files. A system that has none is never taken for an earlier one."""
    source = getattr(system, "source", None)
    if source is None:
        return uuid.uuid4().hex
    digest = hashlib.sha256(repr(getattr(system, "epochs", None)).encode())
    for folder in source.folders:
        for file in run_files(folder):
            if file.parent == folder:
                digest.update(file.read_bytes())
    return digest.hexdigest()
