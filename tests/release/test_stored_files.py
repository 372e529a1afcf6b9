"""What users stored with release 0.1.0 opens, whole, and gives the answers that it gave then."""

import json
import os
import re
import shutil
from pathlib import Path

import datasets
import pandas as pd
import pytest
from release import usage
from release.usage import read_json
from safetensors import safe_open
from safetensors.torch import save

import morpholens

ANSWERS = read_json(usage.HERE / "recorded/answers.json")
# Of a loss or a log probability after training. bfloat16 moves one by under 0.02, a lost optimiser state by over 0.1.
TRAINING_TOLERANCE = 0.04


def approximately(value, tolerance=1e-3):
    if isinstance(value, dict):
        return {key: approximately(item, tolerance) for key, item in value.items()}
    if isinstance(value, list):
        return [approximately(item, tolerance) for item in value]
    return pytest.approx(value, abs=tolerance) if isinstance(value, float) else value


def without_additions(found, recorded):
    """A later version may add keys."""
    if isinstance(found, dict) and isinstance(recorded, dict):
        return {key: without_additions(item, recorded[key]) for key, item in found.items() if key in recorded}
    if isinstance(found, list) and isinstance(recorded, list) and len(found) == len(recorded):
        return list(map(without_additions, found, recorded, strict=False))
    return found


def assert_as_recorded(found, recorded, tolerance=1e-3):
    assert without_additions(found, recorded) == approximately(recorded, tolerance)


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


@pytest.mark.parametrize("name", ANSWERS["models"])
def test_a_model_gives_the_same_forms_scores_and_figures(name):
    before = contents("models")
    assert_as_recorded(usage.answers(name), ANSWERS["models"][name])
    assert contents("models") == before


@pytest.mark.parametrize("name", ANSWERS["transformers"])
def test_a_checkpoint_gives_the_same_through_transformers(name):
    assert_as_recorded(usage.transformers_answers(name), ANSWERS["transformers"][name])


@pytest.mark.parametrize("name", ANSWERS["evaluations"])
def test_an_evaluation_gives_the_same_figures(name):
    assert_as_recorded(usage.figures(*usage.EVALUATIONS[name]), ANSWERS["evaluations"][name])


@pytest.mark.parametrize("command", ANSWERS["printed"])
def test_a_command_prints_the_same_table(command):
    assert_as_recorded(usage.printed_cells(command), ANSWERS["printed"][command])


@pytest.mark.parametrize("name", ANSWERS["splits"])
def test_a_file_gets_the_same_split_and_checksum(name):
    assert_as_recorded(usage.split_of(name, "new"), ANSWERS["splits"][name])


def test_a_model_still_recognises_its_built_in_data():
    """Without DATA, a checksum other than the stored one is refused."""
    assert morpholens.evaluate("models/built-in-data", cell="NEUT")["total"].iloc[0] > 1000


def test_a_vector_file_is_found_in_the_current_folder_and_only_if_unchanged():
    lemmas, features, forms = usage.columns_of("vectors")
    file = Path(shutil.copy("vectors/lemmas.vec", "lemmas.vec"))
    scores = morpholens.score("models/vectors", lemmas, features, forms)
    assert_as_recorded(scores, ANSWERS["models"]["vectors"]["score"])
    file.write_bytes(file.read_bytes().replace(b"hund", b"hand"))
    with pytest.raises(morpholens.InputError):
        morpholens.load("models/vectors")


def test_an_export_holds_the_same_rows(tmp_path):
    assert usage.rows_by_split(morpholens.load_data("export")) == ANSWERS["export"]
    assert usage.rows_by_split(datasets.load_dataset("export", cache_dir=tmp_path / "cache")) == ANSWERS["export"]


def test_a_run_and_an_export_are_pushed_and_load_by_id(hub):
    address = morpholens.push("models/seeds", "release/seeds", public=False, overwrite=False)
    assert isinstance(address, str) and address.endswith("release/seeds")
    scores = morpholens.load("release/seeds", epoch=1).score(*usage.columns_of("kept-epoch"))
    assert_as_recorded(scores, ANSWERS["models"]["kept-epoch"]["score"])
    morpholens.push("export", "release/nouns")
    assert usage.rows_by_split(morpholens.load_data("release/nouns")) == ANSWERS["export"]


@pytest.mark.parametrize("run", ["models/lstm", "models/seeds", "models/folds", "models/atp", "interrupted/transducer"])
def test_overwrite_replaces_a_run_and_spares_the_users_files(run):
    Path(run, "notes.txt").write_text("mine")
    with pytest.raises(morpholens.InputError):
        morpholens.train("verbs.tsv", run, architecture="analogy")
    for out in (run, "fresh"):
        morpholens.train("verbs.tsv", out, architecture="analogy", overwrite=True)
    assert set(os.listdir(run)) == {*os.listdir("fresh"), "notes.txt"}  # noqa: PTH208
    assert morpholens.inflect(run, ["mim"], ["V;PST"]) == ["mimt͡ʃi"]


def test_overwrite_replaces_an_export_and_spares_the_users_files():
    Path("export/notes.md").write_text("mine")
    with pytest.raises(morpholens.InputError):
        morpholens.data_export("few.tsv", "export")
    morpholens.data_export("few.tsv", "export", overwrite=True)
    found, wanted = (usage.rows_by_split(morpholens.load_data(data)) for data in ("export", "few.tsv"))
    assert found == wanted and Path("export/notes.md").read_text() == "mine"


def mark_first_epoch(run, loss):
    """Training anew would reach the same weights. Only a run that reads the state can report this loss."""
    (path,) = run.glob(".resume/*.safetensors")
    with safe_open(path, "pt") as file:
        tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        progress = json.loads(file.metadata()["progress"])
    for row in progress["history"]:
        row["loss"] = loss
    path.write_bytes(save(tensors, {"progress": json.dumps(progress)}))


@pytest.mark.parametrize("name", ANSWERS["unbroken"])
def test_an_interrupted_run_goes_on_to_where_the_unbroken_one_ended(name):
    run, mark = Path("interrupted", name), 123.0
    mark_first_epoch(run, mark)
    morpholens.train(out=run, resume=True, **usage.INTERRUPTED[name])
    wanted = [seed | {"losses": [mark, *seed["losses"][1:]]} for seed in ANSWERS["unbroken"][name]]
    assert_as_recorded(usage.training_outcome(run), wanted, TRAINING_TOLERANCE)
    assert not (run / ".resume").exists()


def test_resuming_a_finished_run_leaves_its_weights():
    before = Path("models/few/rules.json").stat().st_mtime_ns
    morpholens.train("few.tsv", "models/few", architecture="analogy", language="de", resume=True)
    assert Path("models/few/rules.json").stat().st_mtime_ns == before


def test_repeating_the_command_finishes_an_interrupted_study():
    folder = Path(usage.STUDY["out"])
    trained = {file: file.stat().st_mtime_ns for file in folder.glob("*/rules.json")}
    defaults = {"full": False, "recipe": "fast", "seeds": 1, "epochs": None, "vectors": None, "classes": None}
    report = morpholens.study(**usage.STUDY, **defaults, **usage.READING, resume=False, overwrite=False)
    assert isinstance(report, Path) and report.samefile(folder / "report.html")
    page = report.read_text(encoding="utf-8")
    assert set(ANSWERS["sections"]) - {"skipped"} <= set(re.findall(r'\bid="([^"]+)"', page))
    links = re.findall(r'href="((?:figures|tables)/[^"]+)"', page)
    assert {Path(link).suffix for link in links} >= {".pdf", ".png", ".tsv", ".tex"}
    assert all((folder / link).is_file() for link in links)
    assert len(trained) == 3 and trained == {file: file.stat().st_mtime_ns for file in trained}
    keys = read_json(usage.HERE / "recorded/interface.json")["record.json"]
    assert set(keys) <= set(read_json(folder / "record.json")) and not (folder / ".parts").exists()


def test_each_fold_still_gives_its_out_of_fold_predictions():
    pooled = pd.read_csv("models/folds/out-of-fold.tsv", sep="\t", keep_default_na=False)
    assert set(pooled["fold"]) == {1, 2}
    for fold, rows in pooled.groupby("fold"):
        forms = morpholens.inflect(f"models/folds/fold-{fold}", rows["lemma"].tolist(), rows["features"].tolist())
        assert forms == rows["prediction"].tolist()
