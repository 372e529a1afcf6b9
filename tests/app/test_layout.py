"""The rules of docs/development.md that can be read off the source."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = [
    "app", "experiments", "probes", "error_analysis", "systems", "modeling", "cards", "dataset_scripts", "languages",
    "core",
]  # fmt: skip


def nodes(*layers):
    for layer in layers:
        files = list((ROOT / layer).rglob("*.py"))
        assert files, layer
        for file in files:
            for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
                yield file.relative_to(ROOT).as_posix(), node


def imports(*layers):
    for file, node in nodes(*layers):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, file
            yield from ((file, f"{node.module}.{alias.name}") for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from ((file, alias.name) for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_imports_point_down(layer):
    allowed = LAYERS[LAYERS.index(layer) :]
    for file, name in imports(layer):
        package, folder, *_ = [*name.split("."), "app"]
        assert package != "morpholens" or folder in allowed, f"{file} imports {name}"


def test_the_folders_without_networks_import_no_torch():
    layers = "error_analysis", "cards", "dataset_scripts", "languages", "core"
    assert not [pair for pair in imports(*layers) if re.match(r"torch|transformers|morpholens\.modeling", pair[1])]


def test_no_analysis_or_view_names_an_architecture():
    names = {"transducer", "lstm", "bilstm-attention", "med", "analogy", "atp", "majority"}
    for file, node in nodes("probes", "error_analysis", "cards"):
        assert not (isinstance(node, ast.Constant) and node.value in names), f"{file}:{node.lineno}"
    for file, name in imports("probes", "error_analysis", "cards"):
        assert not re.match(r"morpholens\.(modeling\.(?!workers)|systems\.rule_learners)", name), file


def test_attrs_is_only_ever_written():
    uses = [(file, type(node.ctx)) for file, node in nodes(*LAYERS) if getattr(node, "attr", None) == "attrs"]
    of_results = [use for use in uses if use[0] != "dataset_scripts/review.py"]  # That has a filled table's guesses.
    assert of_results == [("app/result_frame.py", ast.Store)]


def test_in_ci_a_test_that_would_skip_fails(tmp_path):
    for name in ("conftest.py", "stand_in_hub.py"):
        shutil.copy(ROOT / "tests" / name, tmp_path)
    (tmp_path / "test_package.py").write_text("import pytest\npytest.importorskip('no_such_package')\n")
    (tmp_path / "test_data.py").write_text("import pytest\ndef test_it():\n    pytest.skip('no data')\n")
    command = [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors", "-p", "no:cacheprovider"]
    for switch, summary in (("", "2 skipped"), ("1", "1 failed, 1 error")):
        environment = os.environ | {"MORPHOLENS_NO_SKIPS": switch}
        assert summary in subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout
    assert "export MORPHOLENS_NO_SKIPS=1" in (ROOT / ".ci/run").read_text()
