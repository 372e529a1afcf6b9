"""The public functions as a notebook uses them."""

import dataclasses
import inspect
import json
import pickle
import sys
import unicodedata
from pathlib import Path

import nbformat
import numpy as np
import openpyxl
import pandas as pd
import pytest
from nbclient import NotebookClient
from projects import fieldwork_table
from toy import toy_rows

import morpholens
from morpholens import InputError

FUNCTIONS = [getattr(morpholens, name) for name in morpholens.__all__ if name.islower()]
ROWS = toy_rows(200)


def all_en(lemmas, features):
    return [lemma + "en" for lemma in lemmas]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return morpholens.train(ROWS, tmp_path_factory.mktemp("run"), architecture="analogy", language="de")


def test_help_has_a_line_for_every_option(run):
    model = morpholens.load(run)
    methods = [model.inflect, model.n_best, model.score, model.inflect_by_seed, morpholens.data_list().save]
    assert len(FUNCTIONS) == 21
    for function in [*FUNCTIONS, *methods]:
        for name, parameter in inspect.signature(function).parameters.items():
            assert parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL), function
            assert f"\n    {name}: " in inspect.getdoc(function), (function, name)


def test_what_train_returns_is_a_dict_and_a_model(run):
    assert json.loads(json.dumps(run))["test"]["correct"] == morpholens.evaluate(run, ROWS)["correct"][0]
    assert morpholens.inflect(run, ["bad"], "FEM") == ["baden"] and morpholens.wug(run)["lemma"].nunique() == 96
    assert pickle.loads(pickle.dumps(run)).path == run.path
    assert f"test accuracy: {run['test']['accuracy']:.1%} of 20 rows" in repr(run)
    assert "analogy" in repr(morpholens.load(run)) and "FEM, MASC, NEUT" in repr(morpholens.load(run))


def test_a_function_is_a_system():
    test = morpholens.load_data(ROWS)["test"].to_pandas()
    result = morpholens.evaluate(all_en, ROWS)
    assert (result["correct"][0], result.attrs["system"]) == ((test["features"] == "FEM").sum(), "all_en")
    assert result.attrs["trained_on"] is None
    assert morpholens.compare(all_en, lambda lemmas, _: [None] * len(lemmas), ROWS).attrs["second_accuracy"] == 0
    wugs = morpholens.wug(all_en, ROWS, language="de")
    assert set(wugs["class"]) == {"-(e)n"} and "most often chooses the class -(e)n" in str(wugs.findings[0])
    assert {row["measure"] for row in wugs.attrs["speakers"] if row["system"] == "all_en"} == {"top answer"}


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda lemmas, features: lemmas[1:], "19 forms for 20 lemmas"),
        (lambda lemmas, features: "x" * len(lemmas), "returned a str; it must return a list"),
        (lambda lemmas, features: [{"prediction": "x"}] * len(lemmas), "returned a dict for"),
        (42, "no model, function or table"),
    ],
)
def test_a_function_that_answers_otherwise_is_refused(function, message):
    with pytest.raises(InputError, match=message):
        morpholens.evaluate(function, ROWS)


def seeded_predictions():
    """Seed k is wrong on every k-th row."""
    parts = [ROWS.assign(seed=k, prediction=ROWS["form"].mask(ROWS.index % k == 0, "x")) for k in (2, 4, 5)]
    return pd.concat(parts).sort_index(kind="stable")


@pytest.mark.parametrize("with_data", [False, True])
def test_a_table_with_a_seed_column_is_one_system_with_several_seeds(with_data, tmp_path):
    table, data = seeded_predictions(), None
    if with_data:
        table, data = table.drop(columns="form"), {"train": toy_rows(30, 1), "test": ROWS}
    table.to_csv(tmp_path / "seeds.csv", index=False)
    for system in (table, tmp_path / "seeds.csv"):
        result = morpholens.evaluate(system, data)
        overall = result.query("by == 'all'")
        assert overall["seed"].tolist()[1:] == [2, 4, 5] and overall["accuracy"].tolist() == [0.7, 0.5, 0.75, 0.8]
        assert result.attrs["deviation"]["accuracy"] == pytest.approx(np.std([0.5, 0.75, 0.8], ddof=1))
    assert morpholens.errors(table, data)["seed"].value_counts().to_dict() == {2: 100, 4: 50, 5: 40}
    with pytest.raises(InputError, match="seed 5: ends early"):
        morpholens.evaluate(table[:-1], data)


def test_a_table_of_predictions_says_which_capability_it_lacks():
    with pytest.raises(morpholens.MissingCapability, match="'inflecting new words'"):
        morpholens.wug(seeded_predictions())


def test_a_dataframe_serves_wherever_a_file_does(run, tmp_path):
    words = pd.DataFrame({"Lemma": ["bad", "tok"], "Gender": ["f", "n"], "form": ["baden", "toks"]}, index=[7, 3])
    assert morpholens.inflect(run, words) == ["baden", "toks"]
    assert morpholens.score(run, words) == morpholens.score(run, ["bad", "tok"], ["FEM", "NEUT"], ["baden", "toks"])
    classes = pd.DataFrame({"class": ["nasal"], "lemma": "~", "form": "~*n"})
    assert morpholens.wug(run, input=words.drop(columns="form"), classes=classes)["class"].tolist() == [
        "nasal",
        "other",
    ]
    with pytest.raises(InputError, match="such as the table's column"):
        morpholens.load(run).inflect(words)
    whole, table = fieldwork_table()
    filled = morpholens.fill(table.replace("", None).set_index("lemma"), folds=2, epochs=2).tables["filled"]
    assert (filled == table)[table != ""].sum(axis=None) == (table != "").sum(axis=None)
    assert (filled == whole)[table == ""].sum(axis=None) > 30


def test_a_result_is_frozen_and_each_view_shows_the_same_finding(tmp_path, cli):
    ROWS.assign(prediction=ROWS["form"].mask(ROWS.index % 4 == 0, ROWS["lemma"])).to_csv(file := tmp_path / "p.csv")
    frame = morpholens.errors(file, language="de")
    (finding,) = frame.findings
    assert (finding.category, finding.estimate.value, finding.words) == ("unchanged", 1, len(frame))
    assert frame.tables[finding.table].set_index("category").loc["unchanged", "chance_share"] == finding.control.value
    with pytest.raises(dataclasses.FrozenInstanceError):
        frame.result.total = 0
    printed = cli("errors", file, "--language", "de", "--json").json
    assert printed == json.loads(frame.save(tmp_path / "errors.json").read_text(encoding="utf-8"))
    assert printed["findings"][0]["sentence"] == frame.attrs["findings"][0]["sentence"] == str(finding)
    assert str(finding) in cli("errors", file, "--language", "de").out and str(finding) in repr(frame)
    for page in (frame._repr_html_(), frame.save(tmp_path / "errors.html").read_text(encoding="utf-8")):
        assert str(finding).replace("'", "&#39;") in page and "Errors of p.csv" in page and "<svg" in page
    assert type(frame[frame["lemma"] > "h"]) is pd.DataFrame


def test_a_result_saves_in_each_format_and_replaces_nothing_unasked(tmp_path):
    ROWS.assign(prediction="=x").to_csv(file := tmp_path / "p.csv", index=False)
    frame = morpholens.errors(file)
    assert pd.read_csv(frame.save(tmp_path / "e.tsv"), sep="\t")["lemma"].tolist() == frame["lemma"].tolist()
    assert pd.read_csv(frame.save(tmp_path / "e.csv"))["lemma"].tolist() == frame["lemma"].tolist()
    assert openpyxl.load_workbook(frame.save(tmp_path / "e.xlsx")).active["D2"].data_type == "s"
    with pytest.raises(InputError, match="already exists"):
        frame.save(tmp_path / "e.tsv")
    with pytest.raises(InputError, match="also an input"):
        frame.save(file, overwrite=True)


def test_results_join_with_a_decomposed_table(tmp_path, cli):
    rows = ROWS.assign(lemma="ä" + ROWS["lemma"], form="ä" + ROWS["form"] + "é")
    rows = rows.map(lambda text: unicodedata.normalize("NFD", text))
    rows.to_csv(file := tmp_path / "rows.tsv", sep="\t", index=False)
    errors = morpholens.errors(all_en, file, split="all")
    assert len(errors.merge(rows)) == len(rows) and (errors["prediction"] == errors["lemma"] + "en").all()
    run = morpholens.train(
        rows.map(lambda text: unicodedata.normalize("NFC", text)), tmp_path / "run", architecture="analogy"
    )
    cli("inflect", run.path, "--input", file, "--out", tmp_path / "out.tsv")
    answers = pd.read_csv(tmp_path / "out.tsv", sep="\t")
    assert answers["lemma"].equals(rows["lemma"])
    assert (
        (answers["prediction"] == rows["form"]).mean()
        == morpholens.evaluate(run, file, split="all")["accuracy"][0]
        > 0.9
    )


def test_the_notebook_runs_and_draws_its_results(tmp_path):
    notebook = nbformat.read(Path(__file__).parents[2] / "docs/tour.ipynb", 4)
    client = NotebookClient(notebook, resources={"metadata": {"path": tmp_path}})
    client.km = client.create_kernel_manager()
    client.km.kernel_spec.argv[0] = sys.executable
    client.execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    pages = [output["data"].get("text/html", "") for output in outputs if "data" in output]
    for title in ("Accuracy of", "Errors of", "Wug test", "Comparison"):
        assert any(title in page and "<table" in page for page in pages), title
    assert sum("<svg" in page for page in pages) >= 3 and (tmp_path / "errors.html").exists()
