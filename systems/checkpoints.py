"""Finds a model by shipped name, folder or Hub id, and makes it an inflector."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from morpholens.core.errors import InputError
from morpholens.core.files import read_json
from morpholens.core.models.description import MODEL_TYPE_PREFIX, Description, check_format
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.run_folder import CHECKPOINT_FILES, HISTORY, RULES, RUN, SPLIT, STATE
from morpholens.dataset_scripts import hub
from morpholens.dataset_scripts.saving import read_own_table
from morpholens.languages import get_language
from morpholens.modeling.architectures import MODELS
from morpholens.modeling.checkpoints import read_weights, weight_shapes
from morpholens.modeling.networks.network import as_computed
from morpholens.modeling.neural_inflector import NeuralInflector
from morpholens.modeling.vectors import reopen_vectors
from morpholens.systems.rule_learners import RULE_LEARNERS

Model = str | Path | Inflector
SHARED_BY_SEEDS = ("model_type", "symbols", "tags", "lowercase", "vectors", "input_feeding", "segmenter", "memory_size")
SHIPPED = Path(__file__).with_name("shipped")


@dataclass(frozen=True)
class Source:
    """Where a loaded model's seeds lie, and how to fetch more of it."""

    name: str | Path
    folders: list[Path]
    vectors: str | None

    def history(self) -> pd.DataFrame:
        """Loss and validation accuracy (greedy), by seed and epoch."""
        rows = [row for f in self.folders if (f / HISTORY).exists() for row in read_json(f / HISTORY)["epochs"]]
        table = pd.DataFrame(rows, columns=["seed", "epoch", "loss", "correct", "total"])
        return table.assign(accuracy=table["correct"] / table["total"])

    def split(self) -> pd.DataFrame | None:
        """The rows of its data with their `split`, if the run recorded them."""
        folders = [self.folders[0], *([self.folders[0].parent] if len(self.folders) > 1 else [])]
        return next((read_own_table(folder / SPLIT) for folder in folders if (folder / SPLIT).exists()), None)

    def kept_epochs(self) -> list[int]:
        """The epochs that every seed kept."""
        kept = [
            {int(path.parent.name[6:]) for path in folder.glob("epoch-[0-9]*/config.json")}
            for folder in seed_folders(locate(self.name, "epoch-*/config.json"))
        ]
        return sorted(set.intersection(*kept))

    def at_epoch(self, epoch: int) -> Inflector:
        return load(self.name, epoch=epoch, vectors=self.vectors)


def locate(name: str | Path, also: str | None = None) -> Path:
    """The model's folder. From the Hub, it fetches the final checkpoints and the files that match `also`."""
    path, shipped = Path(name).expanduser(), sorted(own.parent.name for own in SHIPPED.glob("*/config.json"))
    if name in shipped and not any((path / file).exists() for file in ("config.json", RUN, SPLIT, STATE)):
        return SHIPPED / name
    if path.is_dir():
        return path
    if not hub.may_be_id(name):
        raise InputError(
            f"{name}: no such model folder, and not a Hub id such as user/model or one of {', '.join(shipped)}"
        )
    from huggingface_hub import snapshot_download

    def fetch(patterns: list[str]) -> Path:
        return Path(snapshot_download(str(name), allow_patterns=patterns))

    with hub.explained(str(name)):
        folders = seed_folders(root := fetch(["config.json", RUN]), name)
        if folders == [root]:
            _read_config(root, name)  # Before somebody else's gigabytes are fetched.
        wanted = [*CHECKPOINT_FILES, *([also] if also else [])]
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


def load(model: Model, *, epoch: int | None = None, vectors: str | None = None) -> Inflector:
    """A shipped name, folder or Hub id as an inflector; several seeds make an ensemble.

    `epoch` picks one that `keep_epochs` saved. `vectors` is the path of the vector file it was trained with.
    """
    if isinstance(model, Inflector):
        return model if epoch is None else model.at_epoch(epoch)
    folders = seed_folders(locate(model, None if epoch is None else f"epoch-{epoch}/*"))
    chosen = folders if epoch is None else [folder / f"epoch-{epoch}" for folder in folders]
    if epoch is not None and not all((folder / "config.json").exists() for folder in chosen):
        raise InputError(f"{model} has no epoch {epoch}; train with --keep-epochs to keep every epoch")
    inflector = load_seeds(chosen, vectors)
    inflector.source = Source(model, folders, vectors)
    return inflector


def source_of(inflector: Inflector) -> Source:
    if inflector.source is None:
        raise InputError("this needs a model that was loaded from a folder or the Hub")
    return inflector.source


def load_seeds(folders: list[Path], vectors: str | None = None) -> Inflector:
    configs = [_read_config(folder, folder) for folder in folders]
    for folder, config in zip(folders, configs, strict=True):
        if differing := [key for key in SHARED_BY_SEEDS if config.get(key) != configs[0].get(key)]:
            details = ", ".join(_difference(key, config.get(key), configs[0].get(key)) for key in differing)
            raise InputError(f"{folder} and {folders[0]} differ in {details}, so they are no ensemble")
    seeds = [config.get("seed") or 0 for config in configs]
    architecture = configs[0]["model_type"].removeprefix(MODEL_TYPE_PREFIX)
    if architecture in RULE_LEARNERS:
        try:
            return RULE_LEARNERS[architecture](
                Description.from_config(configs[0], get_language(configs[0].get("language"))),
                read_json(folders[0] / RULES),
            )
        except (KeyError, TypeError, ValueError, FileNotFoundError):
            raise InputError(f"{folders[0] / RULES} is missing or damaged") from None
    model_class: Any = MODELS[architecture]
    try:
        config = model_class.config_class(**configs[0])
        shapes = weight_shapes(model_class, config)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{folders[0] / 'config.json'} is damaged: {error}") from None
    loaded, device = (
        [read_weights(folder, shapes, config.vocab_size) for folder in folders],
        "cuda" if torch.cuda.is_available() else "cpu",
    )
    weights = {name: as_computed(torch.stack([own[name] for own in loaded])).to(device) for name in shapes}
    if "words" in weights and (weights["words"] != weights["words"][0]).any():
        raise InputError(f"{folders[0].parent}: its seeds remember different words, so they are no ensemble")
    lemma_vectors = reopen_vectors(config.vectors, vectors) if config.vectors else None
    seeds = seeds if len(set(seeds)) == len(seeds) else list(range(1, len(seeds) + 1))
    inflector = NeuralInflector.of_network(model_class.network_class(config, weights), seeds, lemma_vectors)
    inflector.epochs = [own.get("epoch") for own in configs]
    return inflector


def _difference(key: str, first: Any, second: Any) -> str:
    if isinstance(first, list) and isinstance(second, list):
        return f"{key} ({' '.join(sorted(set(map(str, first)) ^ set(map(str, second)))[:20]) or 'their order'})"
    return key


def _read_config(folder: Path, name: str | Path) -> dict[str, Any]:
    if not (folder / "config.json").exists():
        raise InputError(f"{name}: config.json is missing")
    config = read_json(folder / "config.json")
    if config.get("model_type") not in [MODEL_TYPE_PREFIX + architecture for architecture in MODELS | RULE_LEARNERS]:
        raise InputError(f"{name}: a {config.get('model_type')!r} model, which this morpholens cannot run")
    check_format(config.get("format_version", 0))
    return config
