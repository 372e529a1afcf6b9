"""The layout of a run's folder, and the rules for starting, resuming and replacing one."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from morpholens.core.errors import InputError
from morpholens.core.files import read_json, write_json
from morpholens.core.models.description import FORMAT_VERSION

RUN, HISTORY, STATE, RULES = "run.json", "history.json", ".resume", "rules.json"
CHECKPOINT_FILES = (
    "config.json", "generation_config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json",
    RULES, HISTORY, RUN, "README.md",
)  # fmt: skip
SUBFOLDER = re.compile(r"(seed|epoch|fold)-\d+")
SPLIT, OUT_OF_FOLD = "split.tsv", "out-of-fold.tsv"  # They quote the data, and are never uploaded.


class OtherSettings(InputError):
    pass


@dataclass(frozen=True)
class RunFolder:
    """One seed's checkpoint is the folder itself, and several are its `seed-K`. run.json is written last.

    With `folds`, the seeds are shared out in order, and each `fold-K` is laid out as a run.
    """

    path: Path
    seeds: list[int]
    folds: int = 0

    @property
    def state(self) -> Path:
        return self.path / STATE

    @property
    def finished(self) -> bool:
        return (self.path / RUN).exists()

    @property
    def fold_runs(self) -> list["RunFolder"]:
        size = len(self.seeds) // max(1, self.folds)
        return [RunFolder(self.path / f"fold-{i + 1}", self.seeds[i * size :][:size]) for i in range(self.folds)]

    def of_seed(self, seed: int) -> Path:
        if self.folds:
            return next(fold for fold in self.fold_runs if seed in fold.seeds).of_seed(seed)
        return self.path if len(self.seeds) == 1 else self.path / f"seed-{seed}"

    @contextmanager
    def claimed(self, settings: dict[str, Any], *, resume: bool, overwrite: bool) -> Iterator[None]:
        """Hold the folder for a run with these settings, against any other process."""
        check_target(self.path, resume=resume, overwrite=overwrite)
        self.state.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.state / "lock")
        try:
            lock.acquire(timeout=2)
        except Timeout:
            raise InputError(f"{self.path}: another process is training there") from None
        try:
            earlier = next((p for p in (self.path / RUN, self.state / RUN) if p.exists()), None)
            if resume and earlier:
                check_same(self.path, read_json(earlier)["settings"], settings, "--resume needs the same command")
            else:
                self._clear()
            write_json(self.state / RUN, {"settings": settings})
            yield
        finally:
            lock.release()
            if self.finished:
                shutil.rmtree(self.state)

    def finish(self, summary: dict[str, Any]) -> None:
        settings = read_json(self.state / RUN)["settings"]
        for run in [*self.fold_runs, self]:
            layout = {"format_version": FORMAT_VERSION, "seeds": run.seeds} | (
                {"folds": run.folds} if run.folds else {}
            )
            write_json(run.path / RUN, layout | summary | {"settings": settings})

    def _clear(self) -> None:
        """Remove an earlier run's files, and none of the user's."""
        quoting = [own / SPLIT for own in (self.path, *_subfolders(self.path))] + [self.path / OUT_OF_FOLD]
        for file in [
            self.path / RUN,
            *quoting * self.finished,
            *self.state.glob("*.safetensors"),
            *run_files(self.path),
        ]:
            file.unlink(missing_ok=True)
        for folder in reversed(list(_subfolders(self.path))):
            if not any(folder.iterdir()):
                folder.rmdir()


def check_target(path: Path, *, resume: bool, overwrite: bool) -> None:
    if resume and overwrite:
        raise InputError("--resume keeps what --overwrite would delete; pass one of them")
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file; --out names a folder")
    is_run = (path / RUN).exists() or (path / STATE).exists()
    if path.exists() and any(path.iterdir()) and not overwrite and not (resume and is_run):
        raise InputError(f"{path} is not empty; pass {'--resume to go on, or ' * is_run}--overwrite to replace it")


def check_same(path: Path, before: dict[str, Any], now: dict[str, Any], advice: str) -> None:
    for name, value in now.items():
        old = before.get(name)
        if old != value:
            detail = "" if isinstance(value, dict) or name == "model" else f" ({old} then, {value} now)"
            raise OtherSettings(f"{path} was started with other {name}{detail}; {advice}")


def _subfolders(path: Path) -> Iterator[Path]:
    for child in sorted(path.iterdir()):
        if SUBFOLDER.fullmatch(child.name) and child.is_dir() and not child.is_symlink():
            yield child
            yield from _subfolders(child)


def run_files(path: Path) -> list[Path]:
    """The files that belong to the run in `path`."""
    return [
        file for folder in (path, *_subfolders(path)) for name in CHECKPOINT_FILES if (file := folder / name).is_file()
    ]
