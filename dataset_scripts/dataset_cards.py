"""Reads the metadata at the top of a data set's README.md: its language, and the files of its configs."""

import glob
import posixpath
from pathlib import Path
from typing import Any

import yaml

from morpholens.core.errors import InputError
from morpholens.core.ownership import peek


class _Loader(yaml.SafeLoader):
    """Reads truth values as the Hub does, by YAML 1.2, in which `no` is Norwegian."""

    def construct_truth_value(self, node: yaml.ScalarNode) -> bool | str:
        return {"true": True, "false": False}.get(node.value.lower(), node.value)


_Loader.add_constructor("tag:yaml.org,2002:bool", _Loader.construct_truth_value)


def card_metadata(card: Path) -> dict[str, Any]:
    """Empty for a README that has none: it may be in any encoding, and its `---` may be a mere rule."""
    from huggingface_hub.repocard import REGEX_YAML_BLOCK

    block = REGEX_YAML_BLOCK.search(peek(card).removeprefix("\ufeff"))
    try:
        metadata = yaml.load(block[2], _Loader) if block else None
    except yaml.YAMLError, ValueError:
        return {}
    return metadata if isinstance(metadata, dict) else {}


def choose_config(metadata: dict[str, Any], wanted: str | None, repository: str) -> dict[str, Any]:
    """The config that is wanted, or else the default one. Empty if the card has none."""
    configs = {str(config.get("config_name", "default")): config for config in metadata.get("configs") or []}
    configs = configs or {"default": {}}
    defaults = [name for name, config in configs.items() if config.get("default") or name == "default"]
    candidates = [wanted] if wanted else defaults or list(configs)
    if len(candidates) == 1 and candidates[0] in configs:
        return configs[candidates[0]]
    cause = f"has no config {wanted!r}" if wanted else "has several configs"
    raise InputError(f"{repository} {cause}; choose from {', '.join(configs)}, as in {repository}:CONFIG")


def config_patterns(config: dict[str, Any], source: str) -> dict[str, list[str]]:
    """For each split that the config names, the patterns of its files, from the repository's root."""
    entries = _as_list(config.get("data_files") or [])
    patterns: dict[str, list[str]] = {}
    for entry in entries:
        split, paths = (entry["split"], entry["path"]) if isinstance(entry, dict) else ("train", entry)
        patterns.setdefault(str(split), []).extend(in_data_dir(config, path, source) for path in _as_list(paths))
    return patterns


def in_data_dir(config: dict[str, Any], pattern: str, source: str) -> str:
    """A stranger's card must not name a file of this machine."""
    path = posixpath.normpath(posixpath.join(config.get("data_dir") or "", pattern))
    if path.startswith("/") or ".." in path.split("/") or ":" in path or "\\" in path:
        raise InputError(f"{source}: its card names {pattern}, which is outside the repository")
    return path


def matching_files(folder: Path, pattern: str) -> list[Path]:
    names = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207, since Path's `**` finds no files.
    return [folder / name for name in sorted(names) if (folder / name).is_file()]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
