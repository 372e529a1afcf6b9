"""Writes files so that a crash leaves the old one or the new one, and nothing is replaced unasked."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from morpholens.core.errors import InputError
from morpholens.core.ownership import contents, refuse_inputs


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A scratch path that takes the place of `path` when the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:  # A full disk names no file, and any other failure the scratch one.
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_path(path) as scratch:
        scratch.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, content: Any, indent: int | None = 1) -> None:
    write_text(path, json.dumps(content, ensure_ascii=False, indent=indent) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    try:
        return {**json.loads(path.read_text(encoding="utf-8"))}
    except ValueError, TypeError:
        raise InputError(f"{path}: damaged; it is not a JSON object") from None


def refuse_existing(path: Path, overwrite: bool) -> None:
    taken = bool(contents(path)) if path.is_dir() else path.exists()
    if taken and not overwrite:
        raise InputError(f"{path} already exists; pass --overwrite to replace it")


def check_out(out: str | Path | None, overwrite: bool, *inputs: Any) -> None:
    """Refuse the file `out` before any work is done. An input is never replaced."""
    if out is None:
        return
    if (out := Path(out).expanduser()).is_dir():
        raise InputError(f"{out} is a folder; --out names a file")
    refuse_inputs([out], inputs)
    refuse_existing(out, overwrite)
