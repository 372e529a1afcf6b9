"""What adding an architecture takes, and what training decides before its first step."""

import importlib
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from toy import toy_rows
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import morpholens
from morpholens import InputError
from morpholens.core.models.settings import Settings
from morpholens.dataset_scripts.corpus import load_corpus
from morpholens.dataset_scripts.reading import ReadOptions
from morpholens.modeling.architectures import ARCHITECTURES
from morpholens.modeling.huggingface.registration import register
from morpholens.modeling.training.run import recipe_for
from morpholens.systems.training import check_settings, estimated_seconds


def test_one_file_and_one_entry_add_an_architecture(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    monkeypatch.setitem(ARCHITECTURES, "elman", importlib.import_module("toy_architecture").ELMAN)
    register()  # As importing the package does.
    rows = pd.DataFrame(
        [("ox", "PL", "oxen"), ("ox", "SG", "ox"), ("cat", "PL", "cats")] * 50, columns=["lemma", "features", "form"]
    )
    morpholens.train({"train": rows, "validation": rows, "test": rows}, tmp_path, architecture="elman", epochs=9)
    lemmas, cells, forms = rows[:3].T.to_numpy().tolist()
    assert morpholens.load(tmp_path).inflect(lemmas, cells) == forms
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)
    batch = tokenizer(lemmas, cells, padding=True, return_tensors="pt")
    ids = AutoModelForSeq2SeqLM.from_pretrained(tmp_path).generate(**batch)
    assert tokenizer.batch_decode(ids, skip_special_tokens=True) == forms


def test_a_few_words_need_neither_transformers_nor_numba_and_registering_waits_for_the_first():
    program = """
import sys, morpholens.modeling
model = morpholens.load("german-plurals")
print(*model.inflect(["Hund"], "MASC"), *{"transformers", "numba", "torch._dynamo"} & set(sys.modules))
from transformers import pipeline
inflect = pipeline("inflection", model=str(model.source.folders[0]))
print(inflect({"lemma": "Maus", "features": "FEM"})["prediction"])
"""
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, encoding="utf-8", check=True).stdout
    assert printed.split() == ["Hunde", "Mäuse"]


def test_no_shared_file_knows_the_transducer():
    root = Path(__file__).parents[2]
    files = [*root.glob("modeling/*.py"), *root.glob("modeling/networks/*.py"), *root.glob("modeling/training/*.py")]
    files += [root / f"systems/{name}.py" for name in ("checkpoints", "training", "cross_validation")]
    telltale = re.compile(r'transducer|"words"|sharpness|paradigm_hiding|memory_size|neighbours', re.IGNORECASE)
    assert [file.name for file in files if telltale.search(file.read_text(encoding="utf-8"))] == ["architectures.py"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recipe": "slow"}, "'slow' is not one of fast"),
        ({"recipe": "paper"}, "no paper recipe; pass --architecture lstm, bilstm-attention, med or transformer"),
        ({"architecture": "lstm", "epochs": 0}, "at least 1"),
        ({"architecture": "lstm", "vectors": "navec"}, "pass --architecture transducer or med"),
        ({"architecture": "analogy", "recipe": "slow"}, "'slow' is not one of fast, paper"),
        ({"architecture": "majority", "config": {"by": "vowels"}}, "--majority-by"),
    ],
)
def test_wrong_settings_are_refused_without_any_data(options, message):
    with pytest.raises(InputError, match=message):
        check_settings(Settings(**options))


def test_the_estimate_grows_with_the_epochs_and_is_zero_for_rules():
    corpus = load_corpus(toy_rows(100))
    short, long = (estimated_seconds(Settings(epochs=epochs), corpus) for epochs in (1, 3))
    assert long == pytest.approx(3 * short)
    assert short > estimated_seconds(Settings("analogy"), corpus) == 0


@pytest.mark.parametrize(("split_by", "hiding"), [("lemma", 0.7), ("row", 0.15)])
def test_a_folds_test_rows_do_not_choose_its_recipe(split_by, hiding):
    rows = pd.concat([toy_rows(40).assign(features=cell) for cell in ("NOM", "ACC", "GEN")], ignore_index=True)
    fold = load_corpus(rows, ReadOptions(split_by=split_by)).folds(4)[0]
    for test_rows in (fold.splits["train"], fold.splits["test"].assign(lemma="new")):
        fold.splits["test"] = test_rows
        assert recipe_for(Settings(), fold).config["paradigm_hiding"] == hiding


def test_validation_leaves_out_rows_that_repeat_a_training_row(tmp_path):
    rows = toy_rows(60)
    other_form = rows[:1].assign(form="x")
    data = {"train": rows[:50], "validation": pd.concat([rows[40:], other_form]), "test": rows[50:]}
    morpholens.train(data, tmp_path, architecture="lstm", epochs=1)
    assert morpholens.load(tmp_path).history()["total"].tolist() == [11]
