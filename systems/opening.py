"""Turns whatever a user passes as a system into one."""

import logging
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeGuard

import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.run_folder import OUT_OF_FOLD
from morpholens.dataset_scripts.corpus import Data
from morpholens.systems.functions import FunctionSystem, InflectingFunction
from morpholens.systems.loading import is_from_transformers, open_model
from morpholens.systems.materials import GoldRows, Materials
from morpholens.systems.options import AnalysisOptions
from morpholens.systems.prediction_tables import open_cross_validation, open_predictions
from morpholens.systems.protocol import Inflects, KeepsEpochs, MissingCapability, System, require

logger = logging.getLogger(__name__)

# A name, Hub id or path; what `train` or `load` returns; a function; a table of predictions; any System;
# or a model from transformers, perhaps in a pair with its tokenizer.
type SystemLike = str | os.PathLike | System | InflectingFunction | pd.DataFrame | tuple
TABLE_SUFFIXES = (".tsv", ".csv", ".txt", ".xlsx")


def listed_systems(systems: Any) -> list[SystemLike]:
    """Of none, one or several."""
    if isinstance(systems, list | tuple) and not is_from_transformers(systems):
        return list(systems)
    return [] if systems is None else [systems]


def named_apart(systems: list[System], taken: Collection[str] = ()) -> list[System]:
    """Systems with one name are numbered."""
    names = [f"your {system.name}" if system.name in taken else system.name for system in systems]
    apart = []
    for number, (system, name) in enumerate(zip(systems, names, strict=True), 1):
        name = f"{name} ({number})" if names.count(name) > 1 else name
        if name != system.name and not hasattr(system, "named"):
            raise InputError(f"two systems are called {system.name}; give yours another name")
        apart.append(system.named(name) if hasattr(system, "named") else system)
    return apart


def is_table(system: SystemLike) -> TypeGuard[str | Path | pd.DataFrame]:
    if not isinstance(system, str | os.PathLike):
        return isinstance(system, pd.DataFrame)
    path = Path(system).expanduser()
    return not path.is_dir() and (path.exists() or path.suffix.lower() in TABLE_SUFFIXES)


def is_cross_validation(system: SystemLike) -> TypeGuard[str | os.PathLike]:
    return isinstance(system, str | os.PathLike) and Path(system, OUT_OF_FOLD).expanduser().is_file()


def open_system(system: SystemLike, options: AnalysisOptions, data: Data | None = None) -> System:
    """For an analysis that chooses its own words, which a table cannot answer. `data` gives a prompt's examples."""
    if is_table(system):
        if not isinstance(system, pd.DataFrame) and not Path(system).expanduser().exists():
            raise InputError(f"{system}: no such file or model")
        raise MissingCapability("a table of predictions", Inflects)
    if isinstance(system, str | os.PathLike | Inflector) or is_from_transformers(system):
        model = open_model(system, options.prompting, data, options.reading, options.epoch, options.vectors)
        if not isinstance(model, Inflector):
            return model
        _check_unprompted(model.name, options)
        return model.with_beam(options.beam)
    if not isinstance(system, System):
        if not callable(system):
            raise InputError(f"a {type(system).__name__} is no model, function or table of predictions")
        system = FunctionSystem(system)
    _check_unprompted(system.name, options)
    return system if options.epoch is None else require(system, KeepsEpochs).at_epoch(options.epoch)


def _check_unprompted(name: str, options: AnalysisOptions) -> None:
    if not options.has_several_systems:
        options.prompting.check_unused(name)


def open_with_gold(system: SystemLike, data: Data | None, options: AnalysisOptions) -> tuple[System, GoldRows]:
    """The system, and all the gold rows that it is to be judged on."""
    if is_table(system) or is_cross_validation(system):
        _check_unprompted("a table of predictions", options)
        if options.epoch is not None:
            raise MissingCapability("a table of predictions", KeepsEpochs)
    if is_table(system):
        return open_predictions(system, data, options)
    if is_cross_validation(system):
        return open_cross_validation(Path(system).expanduser(), options)
    opened = open_system(system, options, data)
    materials = Materials.for_system(opened, data, options)
    if materials.corpus.origin == "file" and options.split is None:
        name = materials.corpus.name
        logger.info("%s is one file, so only its test split counts. To use all its rows, pass --split all.", name)
    return opened, materials.gold(options.split or materials.corpus.default_split)
