"""A folder with a report, its figures and tables as files, and a record of how they came about."""

import logging
import platform
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from morpholens.cards.exports import export, file_names
from morpholens.cards.report import Rendered, Section, write_report
from morpholens.core.errors import InputError
from morpholens.core.files import read_json, refuse_existing, write_json
from morpholens.core.models.description import FORMAT_VERSION
from morpholens.core.models.run_folder import check_same

logger = logging.getLogger(__name__)

REPORT, RECORD, PARTS = "report.html", "record.json", ".parts"
LIBRARIES = ("morpholens", "torch", "transformers", "numpy", "pandas", "scipy", "scikit-learn", "rapidfuzz")


class ReportFolder:
    """Finished sections wait in PARTS until the report is written. They are reused only under the same `settings`."""

    def __init__(
        self, path: Path, settings: Mapping[str, Any], runs: Sequence[str] = (), *, resume: bool, overwrite: bool
    ) -> None:
        """`runs` are the subfolders that the caller may replace."""
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file; --out names a folder")
        self.path, self.started, self.skipped = path, time.perf_counter(), list[str]()
        settings = {**settings, "version": version("morpholens")}
        earlier = read_json(path / RECORD) if (path / RECORD).exists() else {}
        self.record: dict[str, Any] = {"format_version": FORMAT_VERSION, "settings": settings, "files": []}
        if overwrite:
            self._clear(earlier)
        elif "settings" in earlier:
            check_same(path, earlier["settings"], settings, "pass --overwrite to start anew, or another --out")
            refuse_existing(path / REPORT, resume)
            self.record = earlier
        else:
            for name in (REPORT, RECORD, "figures", "tables", *runs):
                refuse_existing(path / name, False)
        write_json(path / RECORD, self.record)

    @property
    def finished(self) -> bool:
        return (self.path / REPORT).exists()

    def _clear(self, earlier: Mapping[str, Any]) -> None:
        """Remove an earlier report's files, and none of the user's."""
        (self.path / REPORT).unlink(missing_ok=True)
        shutil.rmtree(self.path / PARTS, ignore_errors=True)
        for file in [*self.path.glob("figures/*"), *self.path.glob("tables/*")]:
            if file.relative_to(self.path).as_posix() in earlier.get("files", []):
                file.unlink()

    def add(self, section: Section) -> Rendered:
        """Write the section's figures and tables."""
        names = file_names(section)
        self.record["files"] = sorted({*self.record["files"], *(name for own in names for name in own)})
        write_json(self.path / RECORD, self.record)
        export(section, self.path)
        return section.rendered(names)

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
        return kept["section"] and Rendered(**kept["section"])

    def finish(self, title: str, sections: Sequence[Rendered], facts: Mapping[str, Any]) -> Path:
        versions = {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
        seconds = round(time.perf_counter() - self.started, 1)
        write_json(self.path / RECORD, self.record | {**facts, "versions": versions, "seconds": seconds})
        skipped = [Section("skipped", "Skipped", self.skipped).rendered()] if self.skipped else []
        write_report(self.path / REPORT, title, [*sections, *skipped])
        shutil.rmtree(self.path / PARTS, ignore_errors=True)
        return self.path / REPORT
