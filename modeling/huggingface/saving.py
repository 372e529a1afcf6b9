"""Writes one seed's checkpoint: safetensors and JSON, with no pickle, code or local path."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors.torch import save
from torch import Tensor

from morpholens.modeling.checkpoints import WEIGHTS
from morpholens.modeling.huggingface.classes import for_transformers, model_class_of
from morpholens.modeling.huggingface.tokenization import InflectionTokenizer
from morpholens.modeling.networks.configuration import InflectionConfig
from morpholens.modeling.networks.layers import Layers


def save_checkpoint(
    folder: Path,
    layers_class: type[Layers],
    config: InflectionConfig,
    weights: dict[str, Tensor],
    **facts: Any,
) -> None:
    model_class, saved_config = model_class_of(layers_class), for_transformers(config, layers_class)
    saved_config.update(facts | {"architectures": [model_class.__name__], "dtype": "float32"})
    tokenizer = InflectionTokenizer.of_model(saved_config.description)
    by_key = {layers_class.saved_keys.get(name, name): weight for name, weight in weights.items()}
    with staged(folder) as scratch:
        (scratch / WEIGHTS).write_bytes(save(by_key, {"format": "pt"}))
        for part in (saved_config, model_class.default_generation(config), tokenizer):
            part.save_pretrained(scratch)


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Where to write a checkpoint. Each file then appears whole, and config.json last, as the sign that all have."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".", suffix=".partial") as scratch:
        try:
            yield Path(scratch)
            for file in sorted(Path(scratch).iterdir(), key=lambda file: file.name == "config.json"):
                file.replace(folder / file.name)
        except Exception as error:  # The tokenizer reports a full disk as a bare Exception.
            raise OSError(f"could not write the checkpoint in {folder}: {error}") from error
