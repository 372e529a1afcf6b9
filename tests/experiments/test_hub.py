import gzip
import io
import re
import shutil
import zipfile

import datasets
import pandas as pd
import pytest
from huggingface_hub import ModelCard
from toy import toy_rows
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, pipeline

import morpholens
from morpholens import InputError
from morpholens.dataset_scripts.corpus import load_corpus
from morpholens.dataset_scripts.hub import PUSH_RECORD, dataset_type
from morpholens.modeling.architectures import ARCHITECTURES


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


@pytest.mark.parametrize("architecture", ARCHITECTURES)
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


def nouns(count):
    lemmas = ["null", "007", *(f"w{number}" for number in range(count - 2))]
    return pd.DataFrame({"lemma": lemmas, "features": "N;PL", "form": [lemma + "s" for lemma in lemmas]})


def stored(name, rows):
    """The content of a file of that name. A number stands for so many nouns."""
    if isinstance(rows, bytes | str):
        return rows.encode() if isinstance(rows, str) else rows
    rows = nouns(rows) if isinstance(rows, int) else rows
    if name.endswith(".gz"):
        return gzip.compress(stored(name[:-3], rows))
    if name.endswith(".zip"):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.writestr("rows.csv", stored("rows.csv", rows))
        return packed.getvalue()
    if name.endswith(".parquet"):
        return rows.to_parquet(index=False)
    if name.endswith(".jsonl"):
        return rows.to_json(orient="records", lines=True).encode()
    return rows.to_csv(index=False, sep="," if name.endswith(".csv") else "\t").encode()


@pytest.fixture
def publish(hub):
    def put(files, kind="dataset", **revisions):
        name = f"them/set{len(hub.repos)}"
        contents = [{path: stored(path, rows) for path, rows in tree.items()} for tree in (files, *revisions.values())]
        hub.repos[kind, name] = {"private": True, "files": contents[0]}
        hub.repos[kind, name]["revisions"] = dict(zip(revisions, contents[1:], strict=True))
        return name

    return put


def card(metadata):
    return f"---\n{metadata}\n---\n# Nouns\n"


def row_count(name):
    rows = load_corpus(name).split("all")
    assert {"null", "007"} <= set(rows["lemma"])
    return len(rows)


@pytest.mark.parametrize(
    "files",
    [
        {"data/train-00000-of-00001.parquet": 200, "sample.csv": 20},
        {"nouns.parquet": 200, "sample.csv": 20, "test_sample.csv": 20},
        {"train.parquet": 200, "train.csv": 20},
        {"train.jsonl": 200, "docs/sample.tsv": 20},
        {"train.csv": 200, "sample.csv": 20, "scores.parquet": 20},
        {"train.csv.gz": 200, "sample.csv": 20},
        {"train.zip": 200},
        {"train.csv": 200, "old/train.csv": 20},
        {"all.tsv": 200, "train.csv": 20, "README.md": card("configs: [{config_name: a, data_files: all.tsv}]")},
        {"a/train.csv": 200, "b/train.csv": 20, "README.md": card("configs: [{config_name: a, data_dir: a}]")},
        {"a/b/1.csv": 150, "a/2.csv": 50, "README.md": card("configs: [{config_name: a, data_files: a/**/*.csv}]")},
        {"train.csv": 200, "README.md": "---\nW\xf6rter: [\n---\n".encode("latin-1")},
    ],
    ids=" ".join,
)
def test_a_stray_file_never_replaces_a_data_sets_rows(publish, files):
    assert row_count(publish(files)) == 200


def test_a_config_and_a_revision_can_be_named(publish):
    configs = card(
        "language: [de, no]\nconfigs:\n"
        "- {config_name: de, data_files: [{split: train, path: de.parquet}]}\n"
        "- {config_name: no, data_files: [{split: train, path: [no.csv]}]}"
    )
    files = {"README.md": configs, "de.parquet": 30, "no.csv": 40}
    name = publish(files, **{"v1.0": files | {"no.csv": 50}})
    assert [row_count(name + suffix) for suffix in (":de", ":no", ":no@v1.0", "@v1.0:no")] == [30, 40, 50, 50]
    assert load_corpus(f"{name}:de").language.code == "de"
    for suffix, message in (("", "several configs; choose from de, no"), (":fr", "no config 'fr'"), (":de@v2", "404")):
        with pytest.raises(InputError, match=message):
            load_corpus(name + suffix)


@pytest.mark.parametrize("file", ["train.parquet", "train.csv"])
def test_a_data_set_that_was_read_once_needs_no_network(publish, monkeypatch, file):
    name = publish({file: 20})
    row_count(name)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert row_count(name) == 20


def test_a_further_split_is_left_out_and_named(publish, caplog):
    sizes = {"train": 30, "dev": 5, "test": 7, "test_wug": 9}
    name = publish({f"data/{split}-00000-of-00001.parquet": size for split, size in sizes.items()})
    assert [len(rows) for rows in load_corpus(name).splits.values()] == [30, 5, 7]
    assert "left out the split(s) test_wug" in caplog.text


@pytest.mark.parametrize("file", ["train.parquet", "train.csv"])
def test_class_numbers_take_the_names_that_the_card_gives(publish, file):
    labels = "{name: features, dtype: {class_label: {names: {'0': MASC, '1': FEM}}}}"
    info = card(f"dataset_info: {{features: [{{name: lemma, dtype: string}}, {labels}]}}")
    rows = load_corpus(publish({file: nouns(20).assign(features=1), "README.md": info})).split("all")
    assert set(rows["features"]) == {"FEM"} and "007" in set(rows["lemma"])


def test_a_card_names_no_file_of_this_machine_and_no_missing_one(publish, toy_file):
    for path, message in ((toy_file, "outside the repository"), ("../x.csv", "outside"), ("x.csv", "no such file")):
        with pytest.raises(InputError, match=message):
            load_corpus(publish({"train.csv": 20, "README.md": card(f"configs: [{{data_files: '{path}'}}]")}))
    with pytest.raises(InputError, match=r"both train\.csv and train_sample\.csv"):
        load_corpus(publish({"train.csv": 200, "train_sample.csv": 20}))


@pytest.mark.parametrize(
    ("readme", "language"),
    [
        (card("language: [no]").encode(), "no"),
        (card("language: de").encode("utf-8-sig").replace(b"\n", b"\r\n"), "de"),
        ((card("language: de") + "W\xf6rter").encode("latin-1"), "de"),
        (b"---\nMy nouns\n---\n", None),
        (b"---\nNote: a: b\n---\n", None),
        (card("language: 7").encode(), None),
    ],
)
def test_any_readme_may_lie_in_a_data_folder(tmp_path, readme, language):
    nouns(20).to_csv(tmp_path / "train.csv", index=False)
    (tmp_path / "README.md").write_bytes(readme)
    assert load_corpus(tmp_path).language.code == language


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    toy_rows(60).to_csv(folder / "my nouns ä.tsv", sep="\t", index=False)
    morpholens.train(folder / "my nouns ä.tsv", folder / "run", architecture="analogy")
    return folder / "run"


def test_a_model_of_any_file_name_is_pushed(rules, hub, cli):
    cli("push", rules, "me/spaces")
    assert "rules.json" in hub.repos["model", "me/spaces"]["files"]
    names = ["my nouns.tsv", "unimorph/deu", "me/set:de@v1", "名詞"]
    assert list(map(dataset_type, names)) == ["my-nouns.tsv", "unimorph/deu", "me/set", "data"]


@pytest.mark.parametrize("recorded", [True, False])
def test_overwrite_removes_the_earlier_push_and_nothing_else(trained, hub, cli, recorded):
    name = f"me/shared-{recorded}"
    cli("push", trained(seeds=3, epochs=5, keep_epochs=True), name)
    files = hub.repos["model", name]["files"]
    if not recorded:
        del files[PUSH_RECORD]
    theirs = {"results.json": b"{}", "seed-1/notes.json": b"{}", "probe.safetensors": b"x", "scores.parquet": b"x"}
    files |= theirs
    cli("push", trained(), name, "--overwrite")
    ours = {file.name for file in trained().iterdir()} - {"split.tsv"}
    assert files.keys() == {*ours, *theirs, PUSH_RECORD}


@pytest.mark.parametrize("file", ["README.md", "config.json", "run.json", "model.safetensors"])
def test_a_strangers_file_in_the_way_stops_the_push(trained, publish, hub, cli, file):
    name = publish({file: "{}"}, "model")
    assert f"holds {file}" in cli("push", trained(), name, "--overwrite", status=2).err
    assert hub.repos["model", name]["files"] == {file: b"{}"}


@pytest.mark.parametrize("recorded", [True, False])
def test_no_old_file_hides_pushed_data(publish, hub, cli, tmp_path, recorded):
    name = publish({"train.csv": 20, "notes.json": "{}"})
    files = hub.repos["dataset", name]["files"]
    morpholens.push(morpholens.data_export(nouns(50), tmp_path), name, overwrite=True)
    if not recorded:
        del files[PUSH_RECORD]
    morpholens.data_export({"train": nouns(70), "validation": nouns(5)}, tmp_path, overwrite=True)
    morpholens.push(tmp_path, name, overwrite=True)
    assert files.keys() == {"train.csv", "notes.json", "README.md", "train.parquet", "validation.parquet", PUSH_RECORD}
    assert row_count(name) == 75


def test_a_private_repository_takes_no_public_push(trained, publish, hub, cli):
    name = publish({}, "model")
    said = cli("push", trained(), name, "--public", status=2).err
    assert "is private" in said and "Uploading" not in said and not hub.repos["model", name]["files"]


def test_a_users_files_beside_a_run_are_not_pushed(trained, hub, cli, tmp_path):
    run = shutil.copytree(trained(), tmp_path / "run")
    (run / "seed-9").mkdir()
    for name in ("train.parquet", "rules.json", "seed-9/config.json"):
        (run / name).write_text("private")
    cli("push", run, "me/tidy")
    assert ("dataset", "me/tidy") not in hub.repos
    assert b"private" not in hub.repos["model", "me/tidy"]["files"].values()
