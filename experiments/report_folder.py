"""A folder with a report, its figures and tables as files, and a record of how they came about."""

import logging
import platform
import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from morpholens.cards.claims import with_evidence
from morpholens.cards.exports import export, file_names
from morpholens.cards.page import Rendered, write_report
from morpholens.cards.report import Section
from morpholens.core.files import read_json, refuse_existing, write_json
from morpholens.core.models.description import FORMAT_VERSION
from morpholens.core.models.run_folder import CONFIG, SUBFOLDER, check_replaceable, check_same, run_record
from morpholens.core.ownership import OurFiles, check_plain_folder, contents, locked, peek_json

logger = logging.getLogger(__name__)

REPORT, RECORD, PARTS = "report.html", "record.json", ".parts"
EXPORT_FOLDERS = ("figures", "tables")
EXPORTED = re.compile(r"figures/[^/]+-\d+(-[a-z0-9]+)*\.(pdf|png)|tables/[^/]+-\d+(-[a-z0-9]+)*\.(tsv|tex)")
LIBRARIES = ("morpholens", "torch", "transformers", "numpy", "pandas", "scipy", "scikit-learn", "rapidfuzz")


class ReportFolder:
    """A context manager, which holds the folder against any other command while it is open.

    Finished sections wait in PARTS until the report is written. They are reused only under the same `settings`.
    `runs` are the subfolders that the caller will train into, and `inputs` the paths that it reads.
    """

    def __init__(
        self,
        path: Path,
        settings: Mapping[str, Any],
        runs: Sequence[str] = (),
        *,
        resume: bool,
        overwrite: bool,
        inputs: Sequence[Any] = (),
    ) -> None:
        self.path, self.settings, self.runs, self.inputs = path, dict(settings), runs, inputs
        self.resume, self.overwrite = resume, overwrite
        self.started = time.perf_counter()
        self.skipped: list[str] = []
        self._lock = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(locked(self.path))
            self.record = self._open()
            self._lock = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.close()

    @property
    def finished(self) -> bool:
        return "versions" in self.record and (self.path / REPORT).exists()

    def add(self, section: Section) -> Rendered:
        """Write the section's figures and tables. The record lists them first, in case of an interruption."""
        section = with_evidence(section)
        names_by_block = file_names(section)
        names = [name for block_names in names_by_block for name in block_names]
        OurFiles(self.path, self.record["files"]).check(files=names)
        self.record["files"] = sorted({*self.record["files"], *names})
        write_json(self.path / RECORD, self.record)
        export(section, self.path)
        return Rendered.of(section, [{name: name for name in block_names} for block_names in names_by_block])

    def part(self, name: str, analyse: Callable[[list[str]], Section | None]) -> Rendered | None:
        """The analysis's section, made now or before an interruption. It adds to the list what it skips."""
        file = self.path / PARTS / f"{name}.json"
        if not file.exists():
            logger.info("Analysing: %s.", name.replace("_", " "))
            section = analyse(skipped := list[str]())
            write_json(file, {"section": section and asdict(self.add(section)), "skipped": skipped})
        kept = read_json(file)
        for reason in kept["skipped"]:
            logger.info(reason)
        self.skipped += kept["skipped"]
        return kept["section"] and Rendered.from_json(kept["section"])

    def finish(self, title: str, sections: Sequence[Rendered], facts: Mapping[str, Any]) -> Path:
        versions = {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
        seconds = round(time.perf_counter() - self.started, 1)
        self.record |= {**facts, "versions": versions, "seconds": seconds}
        write_json(self.path / RECORD, self.record)
        skipped = [Rendered.of(Section("skipped", "Skipped", self.skipped))] if self.skipped else []
        write_report(self.path / REPORT, title, [*sections, *skipped])
        self._parts().remove()
        return self.path / REPORT

    def _open(self) -> dict[str, Any]:
        """Check the whole folder before anything in it changes, and return the record to go on with."""
        earlier = _earlier_record(self.path)
        if earlier and not self.overwrite:
            advice = "pass --overwrite to start anew, or another --out"
            check_same(self.path, earlier["settings"], self.settings, advice)
            if "versions" in earlier and (self.path / REPORT).exists():
                refuse_existing(self.path / REPORT, self.resume)
                return earlier
        earlier_runs = _recorded_runs(self.path, earlier)
        outputs = OurFiles(self.path, self._output_names(earlier))
        self._check(outputs, earlier, earlier_runs)
        record: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "settings": self.settings | {"version": version("morpholens")},
            "files": [],
            "runs": sorted({*earlier_runs, *self.runs}),
        }
        if self.overwrite or earlier.get("settings") != record["settings"]:  # Another version's sections may differ.
            outputs.remove()
        else:
            record["files"] = earlier["files"]
        write_json(self.path / RECORD, record)
        return record

    def _check(self, outputs: OurFiles, earlier: Mapping[str, Any], earlier_runs: Sequence[str]) -> None:
        files = [REPORT, RECORD]
        subfolders = [name for name in self.runs if name not in earlier_runs]
        for name in (*EXPORT_FOLDERS, PARTS):
            if earlier and (self.path / name).is_dir() and not (self.path / name).is_symlink():
                # The user may keep other files among ours, but none under a name that a section could take.
                present = [f"{name}/{file.name}" for file in contents(self.path / name)]
                files += [file for file in present if EXPORTED.fullmatch(file) or re.match(r"\.parts/.*json$", file)]
            else:
                subfolders.append(name)
        ours = OurFiles(self.path, {*outputs.names, RECORD} if earlier else ())
        ours.check(files=files, subfolders=subfolders, inputs=self.inputs)
        for name in self.runs:
            check_plain_folder(self.path / name)
            checkpoints = [path.name for path in contents(self.path / name) if SUBFOLDER.fullmatch(path.name)]
            check_replaceable(self.path / name, [f"{folder}/{CONFIG}" for folder in checkpoints], self.inputs)

    def _output_names(self, earlier: Mapping[str, Any]) -> set[str]:
        """What an earlier report wrote, but for its record and its runs."""
        if not earlier:
            return set()
        names = {name for name in earlier["files"] if EXPORTED.fullmatch(str(name))}
        if "versions" in earlier:  # They are recorded just before the report is written.
            names.add(REPORT)
        return names | set(self._parts().names)

    def _parts(self) -> OurFiles:
        files = [file for file in contents(self.path / PARTS) if peek_json(file).keys() == {"section", "skipped"}]
        return OurFiles(self.path, {f"{PARTS}/{file.name}" for file in files})


def _earlier_record(path: Path) -> dict[str, Any]:
    """Empty if there is none. Another program's record.json is none."""
    record = peek_json(path / RECORD)
    settings = record.get("settings")
    has_our_fields = "format_version" in record and isinstance(record.get("files"), list)
    return record if has_our_fields and isinstance(settings, dict) and "version" in settings else {}


def _recorded_runs(path: Path, record: Mapping[str, Any]) -> list[str]:
    """The subfolders that the earlier report trained into. Where it does not list them, their records tell."""
    if not record or "runs" in record:
        return record.get("runs", [])
    names = []
    for folder in contents(path):
        settings = (run_record(folder) or {}).get("settings", {})
        is_given_network = record["settings"].get("model") and "recipe settings" in settings
        if settings and settings["data"] == record["settings"].get("data") and not is_given_network:
            names.append(folder.name)
    return names
