"""`study`: trains systems, analyses them and writes one report."""

import hashlib
import logging
import uuid
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import torch

from morpholens.cards.model_card import Remarks
from morpholens.core.classes import ClassScheme, choose_scheme
from morpholens.core.errors import InputError
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.run_folder import run_files
from morpholens.core.models.settings import Settings
from morpholens.dataset_scripts.corpus import Corpus, Data, load_corpus
from morpholens.dataset_scripts.reading import ReadOptions
from morpholens.dataset_scripts.schemes import read_scheme
from morpholens.experiments.model_data import data_for, scheme_for
from morpholens.experiments.report_folder import REPORT, ReportFolder
from morpholens.experiments.study_sections import ANALYSES, Study, Subject
from morpholens.experiments.training import trained, write_cards
from morpholens.modeling.architectures import choose_recipe
from morpholens.modeling.vectors import open_vectors
from morpholens.modeling.workers import available_cores as forkable_cores
from morpholens.modeling.workers import in_shares
from morpholens.systems.checkpoints import Model, load
from morpholens.systems.rule_learners import RULE_LEARNERS
from morpholens.systems.training import check_settings

logger = logging.getLogger(__name__)

SAMPLE_ROWS = 20_000


def study(
    data: Data,
    out: str | Path | None = None,
    *,
    model: Model | None = None,
    full: bool = False,
    recipe: str = "fast",
    seeds: int = 1,
    epochs: int | None = None,
    vectors: str | None = None,
    classes: str | Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
    **reading: Unpack[ReadOptions],
) -> Path:
    """Train the LSTM, the transducer and the rule learners into `out`, and return the path of its report.html.

    With `model`, that takes the place of the two networks. An unfinished study with the same settings goes on.
    """
    plan = _plan(model is None, recipe, seeds, epochs, vectors)
    given = None if model is None else load(model, vectors=vectors)
    corpus, scheme, note = _data(data, given, full, classes, reading)
    out = Path(out or Path("runs", f"study-{corpus.name.replace('/', '-')}")).expanduser()
    if given and given.source and Path(given.source.name).resolve() in [(out / name).resolve() for name in plan]:
        raise InputError(f"the study would replace {model} with its own rule learner; choose another --out")
    settings: dict[str, Any] = {
        "data": corpus.fingerprint,
        "classes": scheme.to_json(),
        "model": given and _checksum(given),
    }
    settings |= {"recipe": recipe, "seeds": seeds, "epochs": epochs, "vectors": vectors and Path(vectors).name}
    folder = ReportFolder(out, settings, list(plan), resume=resume, overwrite=overwrite)
    if folder.finished:
        return out / REPORT
    systems = _train_all(plan, corpus, scheme, out)
    focus = ["lstm", "transducer"]
    if given:
        focus = [name if (name := given.description.architecture) not in systems else f"your {name}"]
        systems = {focus[0]: given} | systems
    subjects = {name: Subject(name, inflector, corpus, scheme) for name, inflector in systems.items()}
    whole = Study(corpus, scheme, subjects, focus, note)
    parts = [part for own in ANALYSES if (part := folder.part(own.__name__, partial(own, whole)))]
    findings = [finding for part in parts for finding in part.findings]
    for name in plan:
        write_cards(out / name, systems[name], corpus, {"test": subjects[name].predictions}, Remarks(findings=findings))
    record = {"data": corpus.record, "seeds": {name: inflector.seeds for name, inflector in systems.items()}}
    return folder.finish(f"A study of {corpus.name}", parts, record | {"findings": findings})


def _plan(networks: bool, recipe: str, seeds: int, epochs: int | None, vectors: str | None) -> dict[str, Settings]:
    """What to train. A wrong option is refused here, before any folder is made."""
    rules = {name: Settings(name) for name in RULE_LEARNERS}
    if not networks:
        if (recipe, seeds, epochs) != ("fast", 1, None):
            raise InputError("--model is already trained; leave out --recipe, --seeds and --epochs")
        return rules
    transducer = Settings("transducer", seeds=seeds, epochs=epochs, vectors=vectors)
    check_settings(transducer)
    choose_recipe("lstm", recipe, 1, epochs=epochs)
    if vectors:
        open_vectors(vectors)
    return {"lstm": Settings("lstm", recipe, seeds, epochs=epochs, keep_epochs=True), "transducer": transducer} | rules


def _train_all(plan: dict[str, Settings], corpus: Corpus, scheme: ClassScheme, out: Path) -> dict[str, Inflector]:
    def train(name: str) -> Inflector:
        return trained(corpus, scheme, plan[name], out / name, replace=True)

    # With two cores, one for each network is quicker than both for one after the other.
    if (
        "transducer" in plan
        and plan["transducer"].seeds == 1
        and forkable_cores() == 2
        and not torch.cuda.is_available()
    ):
        shares = [["transducer"], [name for name in plan if name != "transducer"]]
        in_shares(2, 2, lambda own: [train(name).seeds for name in shares[own[0]]])
    return {name: train(name) for name in plan}


def _data(
    data: Data, given: Inflector | None, full: bool, classes: str | Path | None, reading: ReadOptions
) -> tuple[Corpus, ClassScheme, str]:
    """The rows to study, their classes, and a sentence on any sampling."""
    corpus = data_for(given, data, reading) if given else load_corpus(data, ReadOptions(**reading))
    corpus.split("test")  # Refuses data that has none.
    corpus, note = (corpus, "") if full else _sampled(corpus, has_model=bool(given))
    if note:
        logger.info(note)
    if given:
        return corpus, scheme_for(given, corpus, {"classes": classes}), note
    return corpus, choose_scheme(corpus.split("train"), corpus.language, corpus.segmenter, read_scheme(classes)), note


def _sampled(corpus: Corpus, *, has_model: bool) -> tuple[Corpus, str]:
    """A given model has seen all its training rows, so its rivals get them too."""
    sample = corpus.sample(SAMPLE_ROWS)
    if has_model:
        sample = replace(sample, splits=sample.splits | {"train": corpus.splits["train"]})
    cuts = [
        f"{len(rows):,} of the {len(corpus.splits[name]):,} {name.replace('train', 'training')} rows"
        for name, rows in sample.splits.items()
        if len(rows) < len(corpus.splits[name])
    ]
    note = f"All systems have the same sample: {', '.join(cuts)}. --full uses all."
    return (sample, note) if cuts else (corpus, "")


def _checksum(inflector: Inflector) -> str:
    """Of the model's files. One that has none is never taken for an earlier one."""
    if inflector.source is None:
        return uuid.uuid4().hex
    digest = hashlib.sha256(repr(getattr(inflector, "epochs", None)).encode())
    for file in (file for folder in inflector.source.folders for file in run_files(folder) if file.parent == folder):
        digest.update(file.read_bytes())
    return digest.hexdigest()
