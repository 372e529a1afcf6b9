"""Finds a model by shipped name, folder or Hub id, and makes it an inflector. Only a network imports `modeling`."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.files import read_json
from morpholens.core.models.description import FINE_TUNED, MODEL_TYPE_PREFIX, Description, check_format, our_part_of
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.run_folder import CHECKPOINT_FILES, HISTORY, RULES, RUN, SPLIT, STATE
from morpholens.dataset_scripts import hub
from morpholens.dataset_scripts.builtin import load_builtin_and_spelling
from morpholens.dataset_scripts.saving import read_own_table
from morpholens.languages import get_language
from morpholens.systems.rule_learners import RULE_LEARNERS

Model = str | os.PathLike[str] | Inflector
SHARED_BY_SEEDS = ("model_type", "symbols", "tags", "lowercase", "vectors", "segmenter")
SHIPPED = Path(__file__).with_name("shipped")


class ForeignModel(InputError):
    """It was not trained with morpholens."""


@dataclass(frozen=True)
class Source:
    """Where a loaded model's seeds lie, and how to fetch more of it."""

    name: str | Path
    folders: list[Path]
    vectors: str | None
    device: str | None

    def history(self) -> pd.DataFrame:
        """Loss and validation accuracy (greedy), by seed and epoch."""
        files = [folder / HISTORY for folder in self.folders]
        rows = [row for file in files if file.exists() for row in read_json(file)["epochs"]]
        table = pd.DataFrame(rows, columns=["seed", "epoch", "loss", "correct", "total"])
        return table.assign(accuracy=table["correct"] / table["total"])

    def split(self) -> pd.DataFrame | None:
        """The rows of its data with their `split`, if the run recorded them."""
        folders = [self.folders[0]]
        if len(self.folders) > 1:
            folders.append(self.folders[0].parent)
        return next((read_own_table(folder / SPLIT) for folder in folders if (folder / SPLIT).exists()), None)

    def kept_epochs(self) -> list[int]:
        """The epochs that every seed kept."""
        kept = [
            {int(path.parent.name.removeprefix("epoch-")) for path in folder.glob("epoch-[0-9]*/config.json")}
            for folder in seed_folders(locate(self.name, "epoch-*/config.json"))
        ]
        return sorted(set.intersection(*kept))

    def at_epoch(self, epoch: int) -> Inflector:
        return load(self.name, epoch=epoch, vectors=self.vectors, device=self.device)


def locate(name: str | Path, also: str | None = None) -> Path:
    """The model's folder. From the Hub, it fetches the final checkpoints and the files that match `also`."""
    path = Path(name).expanduser()
    shipped = sorted(config.parent.name for config in SHIPPED.glob("*/config.json"))
    if name in shipped and not any((path / file).exists() for file in ("config.json", RUN, SPLIT, STATE)):
        return SHIPPED / name
    if path.is_dir():
        return path
    if not hub.may_be_id(name):
        raise InputError(
            f"{name}: no such model folder, and not a Hub id such as user/model or one of {', '.join(shipped)}"
        )
    fetch = hub.HubId.parse(str(name)).fetch
    with hub.explained(str(name)):
        root = fetch(["config.json", RUN])
        folders = seed_folders(root, name)
        if folders == [root]:
            _read_config(root, name)  # Before somebody else's gigabytes are fetched.
        wanted = [*CHECKPOINT_FILES, also] if also else CHECKPOINT_FILES
        return fetch([(folder.relative_to(root) / file).as_posix() for folder in folders for file in wanted])


def seed_folders(root: Path, name: str | Path | None = None) -> list[Path]:
    if (root / "config.json").exists():
        return [root]
    if (root / RUN).exists():
        run = read_json(root / RUN)
        check_format(run.get("format_version", 0))
        if run.get("folds"):
            raise InputError(
                f"{name or root} is a cross-validation; evaluate it, or name one model, as in {root}/fold-1"
            )
        if run.get("seeds") and all(isinstance(seed, int) for seed in run["seeds"]):
            return [root / f"seed-{seed}" for seed in run["seeds"]]
    if (root / STATE).exists():
        raise InputError(f"{root}: its training has not finished; repeat the train command with --resume")
    raise InputError(f"{name or root}: holds no morpholens model")


def load(
    model: Model, *, epoch: int | None = None, vectors: str | os.PathLike[str] | None = None, device: str | None = None
) -> Inflector:
    """Several seeds make an ensemble."""
    if isinstance(model, Inflector):
        return model if epoch is None else model.at_epoch(epoch)
    vectors = vectors or getattr(model, "vectors", None)
    vector_file = os.fspath(vectors) if vectors else None
    name = model if isinstance(model, str) else Path(model)
    folders = seed_folders(locate(name, None if epoch is None else f"epoch-{epoch}/*"))
    chosen = folders if epoch is None else [folder / f"epoch-{epoch}" for folder in folders]
    if epoch is not None and not all((folder / "config.json").exists() for folder in chosen):
        raise InputError(f"{name} has no epoch {epoch}; train with --keep-epochs to keep every epoch")
    inflector = _load_seeds(chosen, vector_file, device)
    inflector.source = Source(name, folders, vector_file, device)
    return inflector


def shipped_words(language: str | None) -> set[str]:
    """The lemmas and forms of this language that come with the package."""
    rows = None
    if language == "de":
        rows = pd.concat(load_builtin_and_spelling("german-nouns")[0].values())
    elif language == "ru":
        rows = _load_seeds([SHIPPED / "russian"], None, "cpu").stored_rows()
    return set() if rows is None else {*rows["lemma"].tolist(), *rows["form"].tolist()}


def _load_seeds(folders: list[Path], vectors: str | None, device: str | None) -> Inflector:
    configs = [_read_config(folder, folder) for folder in folders]
    _check_alike(folders, configs, SHARED_BY_SEEDS)
    architecture = configs[0]["model_type"].removeprefix(MODEL_TYPE_PREFIX)
    if architecture in RULE_LEARNERS:
        return _load_rules(architecture, folders[0], configs[0])
    if architecture == FINE_TUNED:
        return _load_fine_tuned(folders, configs, device)
    return _load_networks(architecture, folders, configs, vectors, device)


def _load_fine_tuned(folders: list[Path], configs: list[dict[str, Any]], device: str | None) -> Inflector:
    from morpholens.modeling.pretrained.inflector import FineTunedInflector
    from morpholens.modeling.pretrained.loading import open_pretrained

    description = Description.from_config(configs[0], get_language(configs[0].get("language")))
    return FineTunedInflector([open_pretrained(folder, device) for folder in folders], description, _seeds(configs))


def _seeds(configs: list[dict[str, Any]]) -> list[int]:
    seeds = [config.get("seed") or 0 for config in configs]
    return seeds if len(set(seeds)) == len(seeds) else list(range(1, len(seeds) + 1))


def _load_rules(architecture: str, folder: Path, config: dict[str, Any]) -> Inflector:
    try:
        description = Description.from_config(config, get_language(config.get("language")))
        return RULE_LEARNERS[architecture](description, read_json(folder / RULES))
    except KeyError, TypeError, ValueError, FileNotFoundError:
        raise InputError(f"{folder / RULES} is missing or damaged") from None


def _load_networks(
    name: str, folders: list[Path], configs: list[dict[str, Any]], vectors: str | None, device: str | None
) -> Inflector:
    from morpholens.modeling.architectures import ARCHITECTURES
    from morpholens.modeling.checkpoints import read_network
    from morpholens.modeling.devices import device_named
    from morpholens.modeling.neural_inflector import NeuralInflector
    from morpholens.modeling.vectors import reopen_vectors

    architecture = ARCHITECTURES[name]
    _check_alike(folders, configs, architecture.config_class.shared_by_seeds)
    network = read_network(architecture.layers_class, configs[0], folders, device_named(device))
    lemma_vectors = reopen_vectors(network.config.vectors, vectors) if network.config.vectors else None
    inflector = NeuralInflector.of_network(network, _seeds(configs), lemma_vectors)
    inflector.epochs = [config.get("epoch") for config in configs]
    return inflector


def _check_alike(folders: list[Path], configs: list[dict[str, Any]], keys: Iterable[str]) -> None:
    first = configs[0]
    for folder, config in zip(folders, configs, strict=True):
        if differing := [key for key in keys if config.get(key) != first.get(key)]:
            details = ", ".join(_difference(key, config.get(key), first.get(key)) for key in differing)
            raise InputError(f"{folder} and {folders[0]} differ in {details}, so they are no ensemble")


def _difference(key: str, first: Any, second: Any) -> str:
    if isinstance(first, list) and isinstance(second, list):
        unshared = sorted(set(map(str, first)) ^ set(map(str, second)))
        return f"{key} ({' '.join(unshared[:20]) or 'their order'})"
    return key


def _read_config(folder: Path, name: str | Path) -> dict[str, Any]:
    if not (folder / "config.json").exists():
        raise InputError(f"{name}: config.json is missing")
    config = our_part_of(read_json(folder / "config.json"))
    if not str(config.get("model_type")).startswith(MODEL_TYPE_PREFIX):
        raise ForeignModel(f"{name}: a {config.get('model_type')!r} model, which was not trained with morpholens")
    if not _is_known(config["model_type"].removeprefix(MODEL_TYPE_PREFIX)):
        raise InputError(f"{name}: a {config.get('model_type')!r} model, which this morpholens cannot run")
    check_format(config.get("format_version", 0))
    return config


def _is_known(architecture: str) -> bool:
    if architecture in (*RULE_LEARNERS, FINE_TUNED):
        return True
    from morpholens.modeling.architectures import ARCHITECTURES

    return architecture in ARCHITECTURES
