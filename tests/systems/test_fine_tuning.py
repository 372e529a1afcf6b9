import json
import os
import subprocess

import pandas as pd
import pytest
import transformers
from tiny_language_models import saved
from toy import launcher, toy_rows

import morpholens
from morpholens import InputError

ROWS = toy_rows(8)
DATA = {"train": pd.concat([ROWS] * 4), "validation": ROWS[:1], "test": toy_rows(5, seed=3)}


@pytest.mark.parametrize(("kind", "auto_class"), [("chat", "AutoModelForCausalLM"), ("t5", "AutoModelForSeq2SeqLM")])
def test_a_fine_tuned_model_is_an_ordinary_run_and_an_ordinary_checkpoint(kind, auto_class, tmp_path, hub):
    base, out = saved(kind, tmp_path / "private/base"), tmp_path / "run"
    run = morpholens.train(DATA, out, from_=base, epochs=80, config={"learning_rate": 0.01}, language="de")
    model, (lemmas, cells, forms) = morpholens.load(run), ROWS.T.to_numpy().tolist()
    assert model.inflect(lemmas, cells) == forms
    assert model.inflect([lemmas[0].capitalize()], cells[0]) == [forms[0].capitalize()]
    (ranked,) = model.n_best(lemmas[:1], cells[0], 2)
    assert ranked[0] == (forms[0], pytest.approx(model.score(lemmas[:1], cells[0], forms[:1])[0], abs=1e-4))
    assert morpholens.evaluate(run, {"test": ROWS}, split="all").attrs["trained_on"] == len(ROWS)
    assert len(model.read_sites(ROWS)) == 6
    assert "It is base, fine-tuned" in (out / "README.md").read_text()
    assert all(b"private" not in file.read_bytes() for file in out.iterdir() if file.suffix != ".md")

    tokenizer = transformers.AutoTokenizer.from_pretrained(out)
    ids = tokenizer(f"{cells[0]}: {lemmas[0]} =", return_tensors="pt")["input_ids"]
    generated = getattr(transformers, auto_class).from_pretrained(out).generate(ids, max_new_tokens=12)
    assert tokenizer.decode(generated[0]).endswith(forms[0] + "</s>")
    morpholens.push(out, f"me/tuned-{kind}")
    assert morpholens.load(f"me/tuned-{kind}").inflect(lemmas, cells) == forms


def test_seeds_differ_and_an_interrupted_run_keeps_those_that_finished(tmp_path, monkeypatch):
    from morpholens.modeling.pretrained.fine_tuning import FineTuning

    options, run = {"from_": saved("gpt2", tmp_path / "base"), "seeds": 2, "epochs": 1}, FineTuning.run
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(FineTuning, "run", lambda self, *given: run(self, *given) if self.seed == 1 else 1 / 0)
        morpholens.train(DATA, tmp_path / "run", **options)
    first = tmp_path / "run/seed-1/model.safetensors"
    written = first.stat().st_mtime_ns
    assert morpholens.train(DATA, tmp_path / "run", resume=True, **options)["seeds"] == [1, 2]
    assert first.stat().st_mtime_ns == written
    assert first.read_bytes() != (tmp_path / "run/seed-2/model.safetensors").read_bytes()
    morpholens.train(DATA, tmp_path / "run", architecture="analogy", overwrite=True)
    assert not first.parent.exists()


def test_options_that_do_not_apply_and_the_loss_of_the_base_are_refused(tmp_path):
    base = saved("gpt2", tmp_path / "base")
    for options in ({"architecture": "lstm"}, {"folds": 2}, {"config": {"hidden_size": 3}}):
        with pytest.raises(InputError, match=r"does not go with|no setting"):
            morpholens.train(DATA, tmp_path / "run", from_=base, **options)
    with pytest.raises(InputError, match="would replace"):
        morpholens.train(DATA, base, from_=base, overwrite=True)


def test_t5_small_is_fine_tuned_on_letters_that_it_can_write(downloaded, tmp_path, cli):
    folder = downloaded("google-t5/t5-small")
    toy_rows(24).to_csv(tmp_path / "latin.tsv", sep="\t", index=False)
    ROWS.assign(form=ROWS["form"] + "ɨʰ").to_csv(tmp_path / "ipa.tsv", sep="\t", index=False)
    assert (
        "cannot write ɨ ʰ"
        in cli("train", tmp_path / "ipa.tsv", "--from", folder, "--out", tmp_path / "run", status=2).err
    )
    assert not (tmp_path / "run").exists()
    cli("train", tmp_path / "latin.tsv", "--from", folder, "--epochs", 2, "--out", tmp_path / "run")
    first, *_, last = json.loads((tmp_path / "run/history.json").read_text())["epochs"]
    assert last["loss"] < first["loss"]


def test_two_launched_processes_fine_tune_one_model(tmp_path):
    toy_rows(100).to_csv(data := tmp_path / "toy.tsv", sep="\t", index=False)
    options = ["--from", saved("t5", tmp_path / "base"), "--epochs", "3", "--out", tmp_path / "run", "--json"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    done = subprocess.run([*launcher(2), "train", data, *options], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    first, *_, last = json.loads((tmp_path / "run/history.json").read_text())["epochs"]
    assert json.loads(done.stdout)["seeds"] == [1] and last["loss"] < first["loss"]
