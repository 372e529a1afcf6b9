"""Held-out figures leave out the rows that a system was trained on, and say how many."""

import json
import shutil

import pandas as pd
import pytest
from toy import toy_rows

import morpholens
from morpholens import InputError
from morpholens.experiments.study import command
from morpholens.experiments.study.analyses import ANALYSES


@pytest.fixture(scope="module")
def other(toy_file):
    """Other data, in which 30 validation and 40 test rows are the toy runs' training rows, some spelt otherwise."""
    splits = {name: rows.to_pandas() for name, rows in morpholens.load_data(toy_file).items()}
    known = splits["train"][:70].copy()
    known.loc[60:, ["lemma", "form"]] = known.loc[60:, ["lemma", "form"]].map(str.capitalize)
    known.loc[50:55, "form"] = "wrong"
    new = toy_rows(3000, 7)
    new = new[~new["lemma"].isin(pd.concat(splits.values())["lemma"])]
    new = new.assign(form=new["form"].mask(new.index % 4 == 0, new["lemma"] + "s"))
    return {
        "train": new[200:900],
        "dev": pd.concat([known[:30], new[100:200]]),
        "test": pd.concat([known[30:], new[:100]]),
    }


@pytest.mark.parametrize("architecture", ["lstm", "transducer", "analogy", "atp"])
def test_evaluate_and_errors_count_only_new_rows(trained, other, architecture):
    run = trained(architecture, **({"epochs": None} if architecture in ("analogy", "atp") else {}))
    new = other["test"][40:]
    right = (new["form"] == morpholens.inflect(run, new)).sum()
    result, errors = morpholens.evaluate(run, other), morpholens.errors(run, other)
    assert (result["correct"][0], result["total"][0], result.attrs["trained_on"]) == (right, 100, 40)
    assert (len(errors), errors.attrs["total"], errors.attrs["trained_on"]) == (100 - right, 100, 40)
    everything = morpholens.evaluate(run, other, split="all")
    assert (everything["total"][0], everything.attrs["trained_on"], everything.attrs["left_out"]) == (970, 70, 0)


@pytest.mark.parametrize(("architecture", "expected"), [("transducer", 40), ("analogy", 40), ("lstm", None)])
def test_without_its_split_a_model_tells_by_the_words_that_it_stores(trained, other, tmp_path, architecture, expected):
    run = trained(architecture, **({"epochs": None} if architecture == "analogy" else {}))
    shared = shutil.copytree(run, tmp_path / "run", ignore=shutil.ignore_patterns("split.tsv"))
    assert morpholens.evaluate(shared, other).attrs["trained_on"] == expected


def test_the_training_split_is_scored_when_it_is_asked_for(trained, toy_file, cli):
    run = trained("analogy", epochs=None)
    result = cli("evaluate", run, toy_file, "--split", "train", "--json").json
    assert (result["total"], result["trained_on"], result["accuracy"]) == (800, 800, 1)
    assert "say nothing of new words: 800" in cli("evaluate", run, toy_file, "--split", "train").out
    assert cli("evaluate", run, toy_file, "--json").json["trained_on"] == 0
    with pytest.raises(InputError, match=r"all 800 test rows .* are training rows"):
        morpholens.evaluate(run, {"test": morpholens.load_data(toy_file)["train"].to_pandas()})


def test_compare_leaves_out_what_either_system_was_trained_on(trained, other):
    run, table = trained("analogy", epochs=None), other["test"].rename(columns={"form": "prediction"})
    for pair in ((run, table), (table, run), (lambda lemmas, _: lemmas, run)):
        facts = morpholens.compare(*pair, other).attrs
        assert (facts["total"], facts["trained_on"]) == (100, 40)
    assert morpholens.compare(table, run, other).attrs["first_accuracy"] == 1


def test_the_other_analyses_leave_them_out_too(trained, other):
    assert morpholens.wug(trained(), other, swap="FEM,NEUT").result.enforced.rows.shape[0] == 100
    assert morpholens.wug(trained(), other, swap="FEM,NEUT").attrs["trained_on"] == 30
    probed = morpholens.probe(trained("med"), other)
    assert (probed.attrs["trained_on"], probed.findings[0].words) == (30, 100)
    assert morpholens.intervene(trained(), other, alpha=2).attrs["trained_on"] == 40


def test_a_study_of_a_given_model_ranks_it_on_new_rows(trained, other, tmp_path, monkeypatch):
    monkeypatch.setattr(command, "ANALYSES", ANALYSES[:1])
    report = morpholens.study(other, tmp_path, model=trained("transducer"))
    record = json.loads((tmp_path / "record.json").read_text(encoding="utf-8"))
    assert (record["trained_on"], record["finding_data"][0]["words"]) == (40, 100)
    assert "training rows: 40 of the test rows" in report.read_text(encoding="utf-8")


def test_train_leaves_out_repeated_rows_and_keeps_homonyms(tmp_path):
    rows = toy_rows(100)
    test = pd.concat([rows[:5], rows[5:8].assign(form="other"), rows[80:]])
    run = morpholens.train({"train": rows[:80], "dev": rows[:10], "test": test}, tmp_path, architecture="analogy")
    assert (run["test"]["total"], run["test"]["trained_on"], "validation" in run) == (23, 5, False)
    assert "Another 5 test rows repeat training rows" in (tmp_path / "README.md").read_text(encoding="utf-8")


def test_the_shipped_german_model_knows_most_of_dankers_test_nouns(shared):
    test = morpholens.load_data("dankers2021")["test"].to_pandas().query("form.str.isalpha()")[:300]
    training = morpholens.load_data("german-nouns")["train"].to_pandas()
    known = set(zip(training["lemma"].str.lower(), training["features"], strict=True))
    expected = sum(question in known for question in zip(test["lemma"], test["features"], strict=True))
    result = morpholens.evaluate("german-plurals", {"test": test})
    assert (result.attrs["trained_on"], result["total"][0]) == (expected, 300 - expected) and expected > 200
