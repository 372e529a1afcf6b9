"""Runs a command and measures it."""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

MORPHOLENS = [sys.executable, "-m", "morpholens"]


class Measurement(NamedTuple):
    seconds: float
    megabytes: float
    output: str

    @property
    def json(self) -> dict:
        return json.loads(self.output.splitlines()[-1])


def measure(*command: object, cwd: Path | None = None) -> Measurement:
    """Wall time, and the peak memory of the process and its children, with shared pages counted once."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=log, cwd=cwd)
        while not _ends_within(process, 1.0):
            with contextlib.suppress(psutil.Error):
                family = [member.memory_full_info() for member in (process, *process.children(recursive=True))]
                peak = max(peak, sum(getattr(memory, "pss", memory.rss) for memory in family))
        seconds = time.perf_counter() - start
        output.seek(0), log.seek(0)
        if process.returncode:
            sys.exit(f"{command} failed:\n{log.read()[-3000:]}")
        return Measurement(seconds, peak / 1e6, output.read())


def _ends_within(process: psutil.Popen, seconds: float) -> bool:
    with contextlib.suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
        return process.wait(seconds) is not None
    return False


def best_of(function, times: int = 3) -> float:
    """The shortest time of a few calls, in seconds."""

    def once() -> float:
        start = time.perf_counter()
        function()
        return time.perf_counter() - start

    return min(once() for _ in range(times))


def row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)
