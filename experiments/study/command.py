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
from morpholens.experiments.methods import methods_section
from morpholens.experiments.report_folder import REPORT, ReportFolder
from morpholens.experiments.study.analyses import ANALYSES
from morpholens.experiments.study.plan import (
    DEFAULT_NETWORKS,
    TITLES,
    Plan,
    is_architecture,
    plan_of,
    sampled,
    train_all,
)
from morpholens.experiments.study.state import Study
from morpholens.experiments.training import write_cards
from morpholens.systems.materials import Materials, scheme_for
from morpholens.systems.opening import SystemLike, is_table, named_apart, open_system, open_with_gold
from morpholens.systems.options import AnalysisOptions
from morpholens.systems.protocol import Described, System
from morpholens.systems.training_rows import TrainingRows, training_rows

logger = logging.getLogger(__name__)


def run_study(
    data: Data,
    out: str | Path | None,
    models: list[SystemLike],
    options: AnalysisOptions,
    *,
    full: bool,
    recipe: str,
    seeds: int,
    epochs: int | None,
    resume: bool,
    overwrite: bool,
) -> Path:
    """`models` are systems, or architectures to train. An unfinished study with the same settings goes on."""
    architectures = [str(model) for model in models or DEFAULT_NETWORKS if not models or is_architecture(model)]
    others = [model for model in models if not is_architecture(model)]
    if not others and options.epoch is not None:
        raise InputError("--epoch chooses among the kept epochs of a --model; to train for fewer, use --epochs")
    plan = plan_of(architectures, recipe, seeds, epochs, options.vectors)
    given = _named_apart([_opened(model, data, options) for model in others], plan)
    if not any(hasattr(system, "template") for system in given):
        options.prompting.check_unused("any system of this study")
    materials, sample = _materials(data, given, options, full)
    corpus, sources = materials.corpus, [source.name for system in given if (source := getattr(system, "source", None))]
    out = Path(out or Path("runs", "study-" + corpus.name.translate(str.maketrans("/:", "--")))).expanduser()
    for folder_name in sources:
        if Path(folder_name).resolve() in [(out / name).resolve() for name in plan]:
            raise InputError(f"the study would replace {folder_name} with a model of its own; choose another --out")
    settings: dict[str, Any] = {
        "data": corpus.fingerprint,
        "classes": materials.scheme.to_json(),
        "model": " ".join(map(_checksum, given)) or None,
        "architectures": architectures if models and architectures else None,
        "recipe": recipe,
        "seeds": seeds,
        "epochs": epochs,
        "vectors": options.vectors and Path(options.vectors).name,
        "cell": options.cell,
    }
    inputs = [*corpus.files, *options.files, *sources, *others]
    with ReportFolder(out, settings, list(plan), resume=resume, overwrite=overwrite, inputs=inputs) as folder:
        if folder.finished:
            return out / REPORT
        trained = train_all(plan, corpus, scheme_for(_leading(given), corpus, replace(options, cell=None)), out)
        systems: dict[str, System] = {**{system.name: system for system in given}, **trained}
        focus = [*(system.name for system in given), *dict.fromkeys(architectures)]
        study = Study(materials, systems, focus, TITLES, sample)
        return _report(study, trained, folder)


def _report(study: Study, trained: dict[str, Inflector], folder: ReportFolder) -> Path:
    corpus = study.materials.corpus
    parts = [folder.part(analysis.name, partial(analysis.section, study)) for analysis in ANALYSES]
    sections = [part for part in parts if part]
    sentences = [claim.sentence for section in sections for claim in section.claims]
    for name, model in trained.items():
        write_cards(folder.path / name, model, corpus, {"test": study.predictions[name]}, Remarks(findings=sentences))
    record = {
        "data": corpus.record,
        "seeds": {name: system.seeds for name, system in study.systems.items()},
        "trained_on": next(iter(study.predictions.values())).notes.trained_on,
        "findings": sentences,
        "finding_data": [finding for section in sections for finding in section.finding_data],
    }
    methods = folder.add(methods_section(corpus, study.systems, [section.id for section in sections]))
    return folder.finish(f"A study of {corpus.name}", [*sections, methods], record)


def _materials(
    data: Data, given: list[System], options: AnalysisOptions, full: bool
) -> tuple[Materials, Sampled | None]:
    """Held-out rows are those that no system of the study is trained on."""
    leading = _leading(given)
    materials = Materials.for_system(leading, data, options) if leading else Materials.of_data(data, options)
    known = (training_rows(system, materials.corpus) for system in given if system is not leading)
    materials = replace(materials, trained_on=(*materials.trained_on, *filter(None, known)))
    materials.corpus.split("test")  # Refuses data that has none.
    whole = materials.corpus
    materials, sample = (materials, None) if full else sampled(materials, has_model=bool(given))
    corpus = materials.corpus
    if sample:
        logger.info(sample)
    if sample and not given:
        materials = Materials.of_data(corpus, options)  # Classes are induced from the sample.
    trained_on = (*materials.trained_on, TrainingRows(corpus.split("train"), ROW, None))
    materials = replace(materials, trained_on=trained_on, whole=whole)
    materials.held_out("test")  # Refuses, before any training, data whose test rows all are training rows.
    return materials, sample


def _opened(model: SystemLike, data: Data, options: AnalysisOptions) -> System:
    options = replace(options, has_several_systems=True)
    return open_with_gold(model, data, options)[0] if is_table(model) else open_system(model, options, data)


def _leading(given: list[System]) -> System | None:
    """The data is read, and its classes are named, as this system's were."""
    return next((system for system in given if isinstance(system, Described)), None)


def _named_apart(systems: list[System], plan: Plan) -> list[System]:
    """A single model goes by its architecture, as the study's own do."""
    if len(systems) == 1 and isinstance(systems[0], Inflector):
        systems = [systems[0].named(systems[0].description.architecture)]
    return named_apart(systems, plan)


def _checksum(system: System) -> str:
    """Of a model's files, or of a prompted model's name and prompt. Any other is never taken for an earlier one."""
    if identity := getattr(system, "identity", None):
        return hashlib.sha256(identity.encode()).hexdigest()
    source = getattr(system, "source", None)
    if source is None:
        return uuid.uuid4().hex
    digest = hashlib.sha256(repr(getattr(system, "epochs", None)).encode())
    for folder in source.folders:
        for file in run_files(folder):
            if file.parent == folder:
                digest.update(file.read_bytes())
    return digest.hexdigest()
