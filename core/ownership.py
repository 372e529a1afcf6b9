"""The one rule for writing into a folder: we replace only what a record of ours lists, and never an input."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from filelock import FileLock, Timeout

from morpholens.core.errors import InputError

LOCK = ".morpholens.lock"
LOCK_PATIENCE = 1.0  # Seconds, in which the workers of a killed process notice and let go.
SPLIT_FILE = re.compile(r"(^|[^a-z])(train|dev|val|test|trn|tst|gold)", re.IGNORECASE)
MODEL_FILE = re.compile(r"(\w*config|tokenizer|rules|history|run)\.json|.*\.safetensors|(split|out-of-fold)\.tsv")


@dataclass(frozen=True)
class OurFiles:
    """The files in `folder` that a record of ours lists. All names are relative to it, with forward slashes."""

    folder: Path
    names: Collection[str]

    def check(self, *, files: Iterable[str] = (), subfolders: Iterable[str] = (), inputs: Iterable[Any] = ()) -> None:
        """Stop if one of ours is an input, or if something of the user's stands where we would write.

        We would write `files`, and take over `subfolders`, which must therefore hold nothing yet.
        """
        refuse_inputs(self.paths(), inputs)
        files, subfolders = list(files), list(subfolders)
        parents = {parent.as_posix() for name in files for parent in PurePosixPath(name).parents[:-1]}
        for name in sorted({*parents, *subfolders}):
            check_plain_folder(self.folder / name)
        for name in files:
            path = self.folder / name
            if os.path.lexists(path) and not self._holds(name):
                refuse_inputs([path], inputs)
                raise in_the_way(path)
        for name in subfolders:
            if held := contents(self.folder / name):
                raise in_the_way(self.folder / name, held[0])

    def paths(self) -> list[Path]:
        """Those that exist."""
        return [self.folder / name for name in sorted(self.names) if self._holds(name)]

    def remove(self) -> None:
        """Delete them, and the subfolders that this empties."""
        for path in self.paths():
            path.unlink()
        parents = {parent for name in self.names for parent in PurePosixPath(name).parents[:-1]}
        for parent in sorted(parents, reverse=True):
            if is_inside(self.folder, parent.as_posix()):
                with suppress(OSError):  # It holds something else, or is gone.
                    (self.folder / parent).rmdir()

    def _holds(self, name: str) -> bool:
        return name in self.names and (self.folder / name).is_file() and is_inside(self.folder, name)


def is_inside(folder: Path, name: str) -> bool:
    """Whether `name` leads straight down from `folder`, through no link."""
    path = Path(name)
    return not path.anchor and os.path.realpath(folder / path) == str(folder.resolve() / path)


def check_plain_folder(path: Path) -> None:
    """Stop if a file or a link stands where we need a subfolder."""
    if path.is_symlink() or path.is_file():
        raise in_the_way(path)


def in_the_way(path: Path, content: Path | None = None) -> InputError:
    holding = f" with {content}" if content else ""
    return InputError(f"{path} already exists{holding}, and is not this command's to replace; move it, or change --out")


def contents(folder: Path) -> list[Path]:
    """What a folder holds, but for our lock."""
    return sorted(path for path in folder.iterdir() if path.name != LOCK) if folder.is_dir() else []


def refuse_inputs(targets: Iterable[Path], inputs: Iterable[Any]) -> None:
    """Inputs that are no paths are passed over."""
    read = []
    for path in (Path(name).expanduser() for name in inputs if isinstance(name, str | Path)):
        read += _files_read_in(path) if path.is_dir() else [path]
    read = [file for file in read if file.exists()]
    for target in targets:
        if target.exists() and any(map(target.samefile, read)):
            raise InputError(f"{target} is also an input; choose another --out")


def _files_read_in(folder: Path) -> list[Path]:
    """Of a folder that is an input: a model's files, or the splits, or else its one table."""
    files = [file for file in folder.glob("*") if MODEL_FILE.fullmatch(file.name)]
    if files:
        files += [file for file in folder.glob("*-[0-9]*/**/*") if MODEL_FILE.fullmatch(file.name)]  # As in seed-1/.
    files += [file for file in (*folder.glob("*"), *folder.glob("data/*")) if SPLIT_FILE.search(file.name)]
    return files or list(folder.glob("*.[ct]sv"))


def peek(path: Path, size: int = -1) -> str:
    """The text of a file that may be anybody's, or missing."""
    if not path.is_file():
        return ""
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.read(size)


def peek_json(path: Path) -> dict[str, Any]:
    """The object in a file that may be anybody's, or missing. Anything else counts as an empty one."""
    try:
        content = json.loads(peek(path))
    except ValueError:
        return {}
    return content if isinstance(content, dict) else {}


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make `folder`, and hold it against any other command that would write there."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; --out names a folder")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(timeout=LOCK_PATIENCE)
    except Timeout:
        raise InputError(f"{folder}: another process is training or writing there; choose another --out") from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows refuses this, and there filelock removes the file itself.
            (folder / LOCK).unlink()
        lock.release()
