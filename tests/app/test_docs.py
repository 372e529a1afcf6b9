import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

from morpholens.cli import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_the_python_examples_run(page, trained, tmp_path, monkeypatch):
    shutil.copytree(trained(), tmp_path / "runs/lstm")
    shutil.copytree(trained("transducer"), tmp_path / "runs/model")
    monkeypatch.chdir(tmp_path)
    for block in blocks(page, "python"):
        exec(block, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_parse_and_the_links_lead_somewhere(page):
    for line in re.findall(r"(?:^|[/ ])morpholens (.*)", "".join(blocks(page, "sh")), re.MULTILINE):
        command, words = get_command(app), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("morpholens", words)
    for link in re.findall(r"\]\(([^):#]+)[)#]", page.read_text(encoding="utf-8")):
        assert (page.parent / link).exists(), link


def test_ci_runs_the_readmes_test_command():
    (command,) = [line for block in blocks(ROOT / "README.md", "sh") for line in block.splitlines() if "pytest" in line]
    assert command in (ROOT / ".ci/run").read_text()
