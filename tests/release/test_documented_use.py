"""A program that follows the docs of release 0.1.0 keeps working. Later versions may add, but not take away."""

import importlib
import inspect
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from release import usage
from release.usage import read_json
from typer.main import get_command

import morpholens
from morpholens.cli import app

DOCS, INTERFACE = (read_json(usage.HERE / f"recorded/{name}.json") for name in ("docs", "interface"))


def parse(line):
    command, words = get_command(app), shlex.split(line, comments=True)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    command.make_context("morpholens", words)


def assert_takes(function, recorded):
    signature = inspect.signature(function)
    assert list(signature.parameters)[: len(recorded["positional"])] == recorded["positional"]
    signature.bind(*recorded["positional"], **dict.fromkeys(recorded["keywords"]))
    signature.bind(**dict.fromkeys(recorded["required"]))


@pytest.mark.parametrize("page", DOCS["python"])
def test_the_python_examples_run(page):
    shutil.copytree("models/lstm", "runs/lstm")
    shutil.copytree("models/transducer", "runs/model")
    for block in DOCS["python"][page]:
        exec("\n".join(block), {})


@pytest.mark.parametrize("page", DOCS["sh"])
def test_the_shell_examples_parse(page):
    text = "\n".join(line for block in DOCS["sh"][page] for line in block)
    lines = re.findall(r"(?:^|[/ ])morpholens (.*)", text, re.MULTILINE)
    assert lines
    for line in lines:
        parse(line)


@pytest.mark.parametrize("line", INTERFACE["command_lines"], ids=lambda line: line[:24])
def test_every_option_is_still_taken_and_no_new_one_is_required(line):
    parse(line)


@pytest.mark.parametrize("name", INTERFACE["functions"])
def test_a_function_takes_the_same_arguments(name):
    assert_takes(getattr(morpholens, name), INTERFACE["functions"][name])


@pytest.mark.parametrize("model", ["models/lstm", "models/analogy"])
def test_an_inflector_takes_the_same_arguments(model):
    inflector = morpholens.load(model)
    for name, recorded in INTERFACE["methods"].items():
        assert_takes(getattr(inflector, name), recorded)
    form, log_probability = inflector.n_best(["dal"], ["FEM"], 2)[0][0]
    assert inflector.score(["dal"], ["FEM"], [form]) == pytest.approx([log_probability], abs=1e-3)


@pytest.mark.parametrize("name", INTERFACE["calls"])
def test_a_result_has_the_same_type_columns_and_attrs(name):
    assert set(INTERFACE["calls"][name]) - usage.shape(usage.CALLS[name]()) == set()


@pytest.mark.parametrize("command", INTERFACE["commands"], ids=lambda command: command[:32])
def test_json_has_the_same_keys(command):
    assert set(INTERFACE["commands"][command]) - usage.shape(json.loads(usage.printed(command))) == set()


def test_the_metric_gives_the_same_figures():
    import evaluate

    from morpholens.error_analysis import METRIC

    found = evaluate.load(METRIC).compute(
        predictions=["Hunde", "Buche"], references=["Hunde", "Bücher"], lemmas=["Hund", "Buch"]
    )
    assert (found["accuracy"], found["last_letter_accuracy"], found["edit_distance"]) == (0.5, 0.5, 1)


def test_a_mistake_is_an_input_error_or_one_line_with_status_2(cli):
    with pytest.raises(morpholens.InputError):
        morpholens.inflect("models/lstm", ["dal"], ["ODD"])
    with pytest.raises(morpholens.InputError):
        morpholens.reproduce("no-such-paper", "new")
    for arguments in (["inflect", "models/lstm", "dal", "ODD"], ["inflect", "--no-such-option"]):
        assert len(cli(*arguments, status=2).err.splitlines()) == 1


def test_a_mirror_stands_in_for_a_download(monkeypatch):
    Path("mirror/unimorph/deu").mkdir(parents=True)
    Path("mirror/unimorph/deu/deu").write_text("".join(f"{a}al\t{a}ale\tN;NOM;PL\n" for a in "bdfghklmnp"))
    monkeypatch.setenv("MORPHOLENS_MIRROR", str(Path("mirror").resolve()))
    assert morpholens.load_data("unimorph/deu").num_rows == {"train": 8, "validation": 1, "test": 1}


def test_the_documented_modules_are_there():
    importlib.import_module("morpholens.experiments.make_shipped")
    command = [sys.executable, "-m", "morpholens", "data", "list"]  # As `accelerate launch -m morpholens` starts it.
    assert b"german-nouns" in subprocess.run(command, capture_output=True, check=True).stdout
