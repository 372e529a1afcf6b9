"""Makes, runs and shares models."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from morpholens.core.errors import InputError
from morpholens.core.models import DEFAULT_ARCHITECTURE, DEFAULT_BEAM
from morpholens.options import documented

if TYPE_CHECKING:
    import os

    import pandas as pd

    from morpholens.core.models.queries import Features
    from morpholens.dataset_scripts.corpus import Data
    from morpholens.experiments.training import TrainingRun
    from morpholens.systems.opening import SystemLike
    from morpholens.systems.options import Table


@documented
def train(
    data: Data,
    out: str | Path,
    *,
    architecture: str = DEFAULT_ARCHITECTURE,
    from_: str | Path | None = None,
    recipe: str = "fast",
    seeds: int = 1,
    seed: int = 1,
    epochs: int | None = None,
    keep_epochs: bool = False,
    vectors: str | None = None,
    config: dict[str, Any] | None = None,
    folds: int | None = None,
    device: str | None = None,
    majority_by: str | None = None,
    final_letters: int | None = None,
    classes: Table | None = None,
    resume: bool = False,
    overwrite: bool = False,
    language: str | None = None,
    columns: str | None = None,
    encoding: str = "utf-8",
    cells: str | Sequence[str] | None = None,
    segments: str | Table | None = None,
    vowels: str | None = None,
    variants: str | None = None,
    weight: str | None = None,
    log_weight: bool = False,
    split_by: str | None = None,
    split_seed: int | None = None,
) -> TrainingRun:
    """Train one model, or many seeds at once.

    What it returns is a dict of timings and final figures, which also serves wherever a model is taken. Under
    `accelerate launch` it is empty, except in the main process.

    Args:
        out: The run's folder.
        architecture: transducer, transformer, lstm, bilstm-attention, med, analogy, atp, majority, mgl or gcm.
        from_: Fine-tune this pretrained model, by Hub id or folder, such as google/byt5-small.
        seed: The first seed.
        keep_epochs: Also save every epoch, as epoch-N/.
        vectors: Lemma vectors: navec, a file, or an encoder's Hub id.
        config: Fields of the architecture's config to override, as in {"hidden_size": 256}.
        folds: Cross-validate over all rows, in this many folds; `test` then has the pooled figures.
        device: Where a network trains: cpu, cuda or cuda:N. By default, on a GPU if there is one.
        majority_by: For majority: features, letters or both (the default).
        final_letters: For majority: how many; by default 2.
    """
    from morpholens.core.models.description import FINE_TUNED
    from morpholens.core.models.settings import Settings
    from morpholens.experiments.training import train_model
    from morpholens.systems.options import AnalysisOptions

    options = AnalysisOptions.among(locals())
    of_majority = {
        name: value for name, value in (("by", majority_by), ("letters", final_letters)) if value is not None
    }
    settings = Settings(
        architecture=FINE_TUNED if from_ and architecture == DEFAULT_ARCHITECTURE else architecture,
        base=str(from_) if from_ else None,
        recipe=recipe,
        seeds=seeds,
        seed=seed,
        epochs=epochs,
        keep_epochs=keep_epochs,
        vectors=str(vectors) if vectors else None,
        config=(config or {}) | of_majority or config,
        folds=folds,
        device=device,
    )
    return train_model(data, Path(out).expanduser(), settings, options, resume=resume, overwrite=overwrite)


@documented
def inflect(
    model: SystemLike,
    lemmas: Iterable[str] | pd.DataFrame,
    features: Features = None,
    *,
    beam: int = DEFAULT_BEAM,
    ignore_unseen_tags: bool = False,
    prompt: str | None = None,
    shots: int = 0,
    draws: int | None = None,
    examples: Data | None = None,
) -> list[str]:
    """The best form of each lemma, in order."""
    from morpholens.batches import words_of
    from morpholens.core.models.inflector import Inflector
    from morpholens.systems.opening import open_system
    from morpholens.systems.options import AnalysisOptions
    from morpholens.systems.protocol import Inflects, require

    system = require(open_system(model, AnalysisOptions(prompt=prompt, shots=shots, draws=draws), examples), Inflects)
    words = words_of(system, lemmas, features)
    if not isinstance(system, Inflector):
        return system.inflect(words.lemmas, words.features)
    return system.inflect(words.lemmas, words.features, beam=beam, ignore_unseen_tags=ignore_unseen_tags)


@documented
def score(
    model: SystemLike,
    lemmas: Iterable[str] | pd.DataFrame,
    features: Features = None,
    forms: Iterable[str] | None = None,
    *,
    ignore_unseen_tags: bool = False,
    prompt: str | None = None,
    shots: int = 0,
    draws: int | None = None,
    examples: Data | None = None,
) -> list[float]:
    """The natural logarithm of each form's probability, in order.

    Args:
        model: A shipped model's name, a run's folder, a Hub id or a loaded model.
        lemmas: The words, or a table with the columns lemma, features and form.
        forms: A form for each word, unless the table has them.
    """
    from morpholens.batches import words_of
    from morpholens.core.models.inflector import Inflector
    from morpholens.systems.opening import open_system
    from morpholens.systems.options import AnalysisOptions
    from morpholens.systems.protocol import MissingCapability, Scores

    system: Any = open_system(model, AnalysisOptions(prompt=prompt, shots=shots, draws=draws), examples)
    if not hasattr(system, "score"):
        raise MissingCapability(system.name, Scores)
    words = words_of(system, lemmas, features, forms)
    if words.forms is None:
        raise InputError("pass the forms to score, or a table with a form column")
    options = {"ignore_unseen_tags": ignore_unseen_tags} if isinstance(system, Inflector) else {}
    return system.score(words.lemmas, words.features, words.forms, **options)


@documented
def push(folder: str | os.PathLike, hub_id: str, *, public: bool = False, overwrite: bool = False) -> str:
    """Upload a run or a data set to the Hub, privately by default.

    Only the files that morpholens wrote are sent. It returns the repository's address.

    Args:
        folder: A run, or an exported data set.
        hub_id: The repository, as in me/plurals.
        public: Let anyone see it.
        overwrite: Replace what an earlier push put there.
    """
    from morpholens.experiments.sharing import push_folder

    return push_folder(Path(folder), hub_id, public=public, overwrite=overwrite)
