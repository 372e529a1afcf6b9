import re
import shutil

import datasets
import pytest
from huggingface_hub import ModelCard
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, pipeline

import morpholens
from morpholens.modeling.architectures import MODELS


def test_the_card_has_results_a_working_snippet_and_no_local_path(trained, toy_file, monkeypatch, capsys):
    run = trained()
    card = ModelCard.load(run / "README.md")
    results = {(r.dataset_split, r.metric_type): r.metric_value for r in card.data.eval_results}
    assert results["test", "accuracy"] == morpholens.evaluate(run, toy_file)["accuracy"][0]
    for file in run.iterdir():
        assert str(run.parent).encode() not in file.read_bytes()
    monkeypatch.chdir(run)
    exec(re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1])
    assert re.fullmatch(r"\['\w+'\]\n", capsys.readouterr().out)


def test_a_run_is_pushed_privately_without_the_users_files_and_loads_by_id(trained, hub, cli, tmp_path):
    run = shutil.copytree(trained(seeds=3, epochs=5, keep_epochs=True), tmp_path / "run")
    (run / "notes.json").write_text("{}")
    cli("push", run, "me/three")
    repo = hub.repos["model", "me/three"]
    assert repo["private"]
    assert "notes.json" not in repo["files"]
    assert cli("inflect", "me/three", "bad", "FEM").out == cli("inflect", run, "bad", "FEM").out
    assert morpholens.load("me/three").source.kept_epochs() == [1, 2, 3, 4, 5]
    assert morpholens.load("me/three", epoch=2).score(["bad"], "FEM", ["b"]) == morpholens.load(run, epoch=2).score(
        ["bad"], "FEM", ["b"]
    )
    assert "--overwrite" in cli("push", trained(), "me/three", status=2).err
    cli("push", trained(), "me/three", "--overwrite")
    assert morpholens.load("me/three").seeds == [1]


def test_a_public_repository_takes_no_private_push(trained, hub, cli):
    cli("push", trained(), "me/open", "--public")
    assert not hub.repos["model", "me/open"]["private"]
    assert "is public" in cli("push", trained(), "me/open", "--overwrite", status=2).err


@pytest.mark.parametrize("architecture", MODELS)
def test_push_to_hub_and_the_auto_classes(trained, hub, architecture):
    run, name = trained(architecture), f"me/{architecture}"
    AutoModelForSeq2SeqLM.from_pretrained(run).push_to_hub(name)
    AutoTokenizer.from_pretrained(run).push_to_hub(name)
    expected = morpholens.inflect(run, ["Bad"], "FEM")
    assert [pipeline("inflection", model=name)({"lemma": "Bad", "features": "FEM"})["prediction"]] == expected
    assert morpholens.inflect(name, ["Bad"], "FEM") == expected


def test_an_exported_data_set_loads_from_its_folder_and_from_the_hub(inputs, hub, cli, tmp_path):
    cli("data", "export", inputs / "awkward.tsv", "--out", tmp_path, "--language", "de")
    cli("push", tmp_path, "me/awkward")
    assert hub.repos["dataset", "me/awkward"]["private"]
    original = morpholens.load_data(inputs / "awkward.tsv")
    for loaded in (
        datasets.load_dataset(str(tmp_path)),
        morpholens.load_data(tmp_path),
        morpholens.load_data("me/awkward"),
    ):
        assert {name: rows.to_dict() for name, rows in loaded.items()} == {
            name: rows.to_dict() for name, rows in original.items()
        }
    assert cli("data", "show", "me/awkward", "--json").json["language"] == "de"


def test_text_files_on_the_hub_stay_text(inputs, hub):
    hub.repos["dataset", "me/text"] = {
        "private": False,
        "files": {"train.tsv": (inputs / "awkward.tsv").read_bytes()},
    }
    assert {"null", "NA", "007"} <= {
        lemma for rows in morpholens.load_data("me/text").values() for lemma in rows["lemma"]
    }


@pytest.mark.parametrize("status", [None, 401])
def test_a_hub_failure_is_one_line(hub, cli, status):
    hub.failure = status
    for command in (("inflect", "me/absent", "bad"), ("data", "show", "me/absent")):
        assert re.fullmatch(r"morpholens: me/absent: .*\n", cli(*command, status=2).err)
