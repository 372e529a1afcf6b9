"""Times the default model beside that of an earlier commit, one after the other, and prints a Markdown table.

python benchmarks/versions.py COMMIT [WORK ...]

Each version first runs a small job, so that neither is timed while it compiles anything.
"""

import io
import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from commands import write_inputs
from measuring import best_of, measure, row

ROOT = Path(__file__).parents[1]
SPEED = """
import json, sys, time, pandas, morpholens
rows = pandas.read_csv(sys.argv[2], sep="\\t", keep_default_na=False)[: int(sys.argv[3])]
model, seconds = morpholens.load(sys.argv[1]), {}
for name, columns in (("inflect", ["lemma", "features"]), ("score", ["lemma", "features", "form"])):
    for part in (rows[-300:], rows):
        start = time.perf_counter()
        getattr(model, name)(*(part[column].tolist() for column in columns))
        seconds[name] = time.perf_counter() - start
print(json.dumps(seconds))
"""
WORDS = 6000


def installed(commit: str, work: Path) -> Path:
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(work / "source", filter="data")
    measure(sys.executable, "-m", "pip", "install", "--no-deps", "--target", work / "installed", work / "source")
    return work / "installed"


def timings(python: list[object], work: Path, name: str) -> dict[str, float]:
    command, out = [*python, "-m", "morpholens"], ["--overwrite", "--out"]
    if name == "word":
        return {
            "One word, from a cold start": best_of(
                lambda: measure(*command, "inflect", "german-plurals", "Hund", "MASC")
            )
        }
    if name == "words":
        seconds = json.loads(measure(*python, "-c", SPEED, "russian", work / "rows.tsv", WORDS).output)
        return {f"`{call}`, {WORDS:,} Russian words, model loaded": value for call, value in seconds.items()}
    if name == "fill":
        return {
            "`fill`, 480 cells": measure(*command, "fill", work / "small/wide.tsv", *out, work / "filled.tsv").seconds
        }
    return {"`train`, 13,000 German nouns": measure(*command, "train", work / "nouns.tsv", *out, work / "run").seconds}


def main(commit: str, *chosen: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        (work / "small").mkdir()
        write_inputs(work / "small", "small"), write_inputs(work, "large")
        lines = (work / "german.tsv").read_text(encoding="utf-8").splitlines(keepends=True)
        (work / "nouns.tsv").write_text("".join(lines[:13_001]), encoding="utf-8")
        versions = [["env", f"PYTHONPATH={installed(commit, work)}", sys.executable], [sys.executable]]
        for python in versions:
            measure(*python, "-m", "morpholens", "fill", work / "small/wide.tsv", "--epochs", 1, "--folds", 2)
        row("Seconds for", commit, "Now", "Speed")
        for name in chosen or ("word", "words", "fill", "train"):
            before, now = (timings(python, work, name) for python in versions)
            for title in now:
                row(title, before[title], now[title], f"{before[title] / now[title]:.1f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
