"""Odd data and broken surroundings: each gives a right result or one clear message, and loses nothing."""

import json
import resource
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from safetensors.torch import load_file, save_file
from toy import toy_rows

import morpholens
from morpholens import InputError
from morpholens.core.rows import ROW

TOY = toy_rows(60)
ODD_DATA = {
    "one class": TOY.assign(form=TOY["lemma"] + "s"),
    "no features": TOY.assign(form=TOY["lemma"] + "s")[["lemma", "form"]],
    "duplicates and conflicts": pd.concat([TOY.assign(form=TOY["lemma"] + end) for end in ("s", "s", "s", "en")]),
    "several words": TOY.assign(lemma="da " + TOY["lemma"], form="die da " + TOY["lemma"] + "s"),
}


@pytest.mark.parametrize("name", ODD_DATA)
def test_odd_data_is_learnt(tmp_path, name):
    morpholens.train(ODD_DATA[name], tmp_path, epochs=2)
    lemma, form = ("da tibok", "die da tiboks") if name == "several words" else ("tibok", "tiboks")
    assert morpholens.inflect(tmp_path, [lemma], "" if name == "no features" else "FEM") == [form]


def test_a_full_disk_is_one_line_and_the_run_goes_on_afterwards(toy_file, tmp_path, cli):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    train = ["train", str(toy_file), "--out", str(tmp_path / "run"), "--epochs", "1"]
    done = subprocess.run(
        [sys.executable, "-m", "morpholens", *train], preexec_fn=limit, capture_output=True, text=True
    )
    assert done.returncode == 2 and "Traceback" not in done.stderr and str(tmp_path) in done.stderr.splitlines()[-1]
    assert not list(tmp_path.rglob("*.partial"))
    assert "has not finished" in cli("inflect", tmp_path / "run", "bad", status=2).err
    assert cli(*train, "--resume", "--json").json["test"]["accuracy"] > 0.8


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    rows, out = TOY.assign(prediction="x"), tmp_path / "errors.tsv"
    out.write_text("old")

    def full(path, *_, **__):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("pathlib.Path.write_text", full)
    with pytest.raises(OSError, match=r"No space.*errors\.tsv'"):
        morpholens.errors(rows, out=out, overwrite=True)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_python_never_replaces_an_input(tmp_path):
    TOY.assign(prediction="x").to_csv(file := tmp_path / "rows.csv", index=False)
    with pytest.raises(InputError, match="also an input"):
        morpholens.errors(file, out=file, overwrite=True)


@pytest.mark.parametrize("status", [401, 429, 500])
def test_a_failing_hub_is_one_line(hub, cli, trained, monkeypatch, status):
    run, hub.failure = trained(), status
    monkeypatch.setattr("time.sleep", lambda _: None)  # The Hub's library waits and tries again.
    for command in (("inflect", "some/model", "bad"), ("data", "show", "some/data"), ("push", run, "some/model")):
        lines = cli(*command, status=2).err.splitlines()
        assert lines[-1].startswith("morpholens: some/") and str(status) in lines[-1]


def test_a_strangers_checkpoint_runs_no_code_and_picks_no_local_file(trained, tmp_path, toy_file, cli):
    run = shutil.copytree(trained("transducer"), tmp_path / "run")
    (run / "evil.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((run / "config.json").read_text(encoding="utf-8"))
    config["auto_map"] = {"AutoConfig": "evil.Config", "AutoModelForSeq2SeqLM": "evil.Model"}
    config["data"] |= {"name": str(toy_file), "origin": "built-in"}
    (run / "config.json").write_text(json.dumps(config))
    assert cli("inflect", run, "bad", "FEM").out == "baden\n" and not (tmp_path / "ran").exists()
    assert "no built-in name or Hub id" in cli("evaluate", run, status=2).err
    weights = {name: weight.clone() for name, weight in load_file(run / "model.safetensors").items()}
    weights["words"][0] = 255
    save_file(weights, run / "model.safetensors")
    assert "damaged" in cli("inflect", run, "bad", "FEM", status=2).err


def test_seeds_with_other_vocabularies_are_refused_with_the_difference(tmp_path, cli):
    for seed, letter in ((1, "x"), (2, "y")):
        rows = pd.DataFrame([(letter + lemma, "PL", letter + lemma) for lemma in "abc"], columns=ROW)
        morpholens.train({"train": rows, "validation": rows}, tmp_path / f"seed-{seed}", architecture="lstm", epochs=1)
    (tmp_path / "run.json").write_text('{"format_version": 1, "seeds": [1, 2]}')
    assert "symbols (x y)" in cli("inflect", tmp_path, "a", "PL", status=2).err
