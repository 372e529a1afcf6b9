"""The layout of a run's folder, and the rules for starting, resuming and replacing one."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from morpholens.core.classes import INDUCED
from morpholens.core.errors import InputError
from morpholens.core.files import read_json, write_json
from morpholens.core.models.description import FORMAT_VERSION, MODEL_TYPE_PREFIX, our_part_of
from morpholens.core.ownership import OurFiles, contents, locked, peek, peek_json

RUN, HISTORY, RULES, CONFIG, CARD = "run.json", "history.json", "rules.json", "config.json", "README.md"
SPLIT, OUT_OF_FOLD = "split.tsv", "out-of-fold.tsv"  # They quote the data, and are never uploaded.
STATE = ".resume"
STARTED = f"{STATE}/{RUN}"  # The record of a run that has not finished.
NETWORK_FILES = (CONFIG, "generation_config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")
CHECKPOINT_FILES = (*NETWORK_FILES, RULES, HISTORY, RUN, CARD)
ROOT_FILES = (*CHECKPOINT_FILES, SPLIT, OUT_OF_FOLD)  # Whatever has such a name is read as the run's.
SUBFOLDER = re.compile(r"(seed|epoch|fold)-\d+")
STATE_FILE = re.compile(r"lock|seeds-\d+-\d+\.safetensors|\..+\.\d+\.partial")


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
    def fold_runs(self) -> list[RunFolder]:
        size = len(self.seeds) // max(1, self.folds)
        return [RunFolder(self.path / f"fold-{i + 1}", self.seeds[i * size :][:size]) for i in range(self.folds)]

    def of_seed(self, seed: int) -> Path:
        if self.folds:
            return next(fold for fold in self.fold_runs if seed in fold.seeds).of_seed(seed)
        return self.path if len(self.seeds) == 1 else self.path / f"seed-{seed}"

    def file_names(self, settings: Mapping[str, Any]) -> set[str]:
        """Every file that a run with these settings may write, during training or after it."""
        is_network = "recipe settings" in settings
        kept_epochs = (settings.get("epochs") or 0) if settings.get("keep_epochs") else 0
        files = [run.path / name for run in (self, *self.fold_runs) for name in (RUN, CARD, SPLIT)]
        if self.folds:
            files.append(self.path / OUT_OF_FOLD)
        checkpoint_files = (*NETWORK_FILES, HISTORY) if is_network else (CONFIG, RULES)
        for checkpoint in map(self.of_seed, self.seeds):
            files += [checkpoint / name for name in (*checkpoint_files, CARD, SPLIT)]
            for epoch in range(1, kept_epochs + 1):
                files += [checkpoint / f"epoch-{epoch}" / name for name in NETWORK_FILES]
        return {file.relative_to(self.path).as_posix() for file in files}

    @contextmanager
    def claimed(
        self, settings: dict[str, Any], *, resume: bool, overwrite: bool, inputs: Sequence[Any] = ()
    ) -> Iterator[None]:
        """Hold the folder for a run with these settings, against any other process. `inputs` are never replaced."""
        if resume and overwrite:
            raise InputError("--resume keeps what --overwrite would delete; pass one of them")
        with locked(self.path):
            earlier = run_record(self.path)
            if resume and earlier:
                check_same(self.path, earlier["settings"], settings, "--resume needs the same command")
            check_replaceable(self.path, self.file_names(settings), inputs)
            if contents(self.path) and not overwrite and not (resume and (earlier or self.state.exists())):
                options = "--resume to go on, or --overwrite to replace it" if earlier else "--overwrite to train there"
                raise InputError(f"{self.path} is not empty; pass {options}")
            if earlier and not resume:
                self._clear()
            write_json(self.path / STARTED, {"settings": settings})
            try:
                yield
            finally:
                if self.finished:
                    OurFiles(self.path, {STARTED, *_state_names(self.path)}).remove()

    def finish(self, summary: dict[str, Any]) -> None:
        settings = read_json(self.path / STARTED)["settings"]
        for run in [*self.fold_runs, self]:
            layout: dict[str, Any] = {"format_version": FORMAT_VERSION, "seeds": run.seeds}
            if run.folds:
                layout["folds"] = run.folds
            write_json(run.path / RUN, layout | summary | {"settings": settings})

    def _clear(self) -> None:
        """Remove the earlier run. Its record outlasts its files, so an interruption leaves none that is unlisted."""
        names = recorded_names(self.path)
        names |= _half_written(self.path, names) | _state_names(self.path)
        if self.finished:
            self.state.mkdir(exist_ok=True)
            (self.path / RUN).replace(self.path / STARTED)
        OurFiles(self.path, names - {STARTED}).remove()


def check_replaceable(path: Path, new_names: Iterable[str], inputs: Sequence[Any] = ()) -> None:
    """Stop unless a run can write `new_names` in `path`, and clear any earlier run, without loss to the user."""
    ours, new_names = recorded_names(path), sorted(new_names)
    new_subfolders = _subfolder_names(new_names) - _subfolder_names(ours)
    files = [*ROOT_FILES, STARTED, *new_names]
    OurFiles(path, ours).check(files=files, subfolders=sorted(new_subfolders), inputs=inputs)


def check_same(path: Path, before: dict[str, Any], now: dict[str, Any], advice: str) -> None:
    for name, value in now.items():
        old = before.get(name)
        # Induced classes follow from the data, which is compared too, and another version may induce others.
        is_induced = name == "classes" and all((scheme or {}).get("name") == INDUCED for scheme in (old, value))
        if old != value and not is_induced:
            detail = "" if isinstance(value, dict) or name == "model" else f" ({old} then, {value} now)"
            raise OtherSettings(f"{path} was started with other {name}{detail}; {advice}")


def keeps_split(origin: str, options: Mapping[str, Any]) -> bool:
    """Whether a run on such data has a split.tsv. Published data that is split as it came needs none."""
    return origin not in ("built-in", "hub") or bool(options)


def run_record(path: Path) -> dict[str, Any] | None:
    """The record of the run in `path`, finished or not. Another program's run.json is none."""
    for name in (RUN, STARTED):
        record = peek_json(path / name)
        settings = record.get("settings")
        if not isinstance(settings, dict) or not {"architecture", "data", "classes"} <= settings.keys():
            continue
        numbers = record.get("seeds", [settings.get("seed"), settings.get("seeds")])  # They name its folders.
        if numbers and isinstance(numbers, list) and all(isinstance(number, int) for number in numbers):
            return record
    return None


def recorded_run(path: Path, record: Mapping[str, Any]) -> RunFolder:
    if "seeds" in record:
        return RunFolder(path, record["seeds"], record.get("folds", 0))
    settings = record["settings"]
    folds = settings.get("folds") or 0
    first, count = settings["seed"], settings["seeds"] * max(1, folds)
    return RunFolder(path, list(range(first, first + count)), folds)


def recorded_names(path: Path) -> set[str]:
    """The files that belong to the run in `path`. Its record lists them by its seeds, folds and settings."""
    record = run_record(path)
    if record is None:
        return set()
    run = recorded_run(path, record)
    names = {name for name in run.file_names(record["settings"]) if _looks_ours(path / name, run)}
    return names | {STARTED}


def shareable_names(path: Path) -> set[str]:
    """Our checkpoints and cards in `path`, which may also be one seed of a run, or what transformers saved."""
    if run_record(path):
        return {name for name in recorded_names(path) - {STARTED} if Path(name).name in CHECKPOINT_FILES}
    files = [path / RUN] if {"format_version", "seeds"} <= peek_json(path / RUN).keys() else []
    for folder in filter(is_checkpoint, [path, *_subfolders(path)]):
        files += [folder / name for name in (*NETWORK_FILES, RULES, HISTORY)]
        if is_model_card(folder / CARD):
            files.append(folder / CARD)
    return {file.relative_to(path).as_posix() for file in files}


def _looks_ours(file: Path, run: RunFolder) -> bool:
    """A run may stop before it writes these files, or never write them, and a user's file may take the name."""
    if file.name == CARD:
        return is_model_card(file)
    if file.name == RUN:
        return {"format_version", "settings"} <= peek_json(file).keys()
    if file.name == CONFIG and not run.finished:
        return is_checkpoint(file.parent)
    if file.name in (SPLIT, OUT_OF_FOLD):
        headings = set(peek(file, 10_000).partition("\n")[0].split("\t"))
        data = our_part_of(peek_json(run.of_seed(run.seeds[0]) / CONFIG)).get("data") or {}
        is_expected = keeps_split(data.get("origin", "file"), data.get("options", {}))
        return is_expected and {"lemma", "features", "form"} <= headings and bool({"split", "fold"} & headings)
    return True


def is_model_card(file: Path) -> bool:
    return "\nlibrary_name: morpholens\n" in peek(file)


def is_checkpoint(folder: Path) -> bool:
    return str(our_part_of(peek_json(folder / CONFIG)).get("model_type")).startswith(MODEL_TYPE_PREFIX)


def _state_names(path: Path) -> set[str]:
    return {f"{STATE}/{file.name}" for file in contents(path / STATE) if STATE_FILE.fullmatch(file.name)}


def _half_written(path: Path, names: Collection[str]) -> set[str]:
    """What a killed process left of the files in `names`: a `.partial` file, or a checkpoint in such a folder."""
    scratch = []
    for subfolder in {"", *_subfolder_names(names)}:
        for partial in (path / subfolder).glob(".*partial"):
            if partial.name.startswith(tuple(f".{name}." for name in ROOT_FILES)):
                scratch.append(partial)
            scratch += [file for file in contents(partial) if file.name in NETWORK_FILES]
    return {file.relative_to(path).as_posix() for file in scratch}


def _subfolder_names(names: Iterable[str]) -> set[str]:
    return {name.rpartition("/")[0] for name in names} - {""}


def _subfolders(path: Path) -> Iterator[Path]:
    for child in contents(path):
        if SUBFOLDER.fullmatch(child.name) and child.is_dir() and not child.is_symlink():
            yield child
            yield from _subfolders(child)


def run_files(path: Path) -> list[Path]:
    """The files in `path` and its seeds, epochs and folds that are named like a checkpoint's."""
    folders = [path, *_subfolders(path)]
    return [folder / name for folder in folders for name in CHECKPOINT_FILES if (folder / name).is_file()]
