"""Faults that users of OpenNMT-py, fairseq, yoyodyne, UniMorph and the shared tasks have reported, each as a test.

Two more are in test_training.py (a resumed run equals an unbroken one) and test_failures.py (differing vocabularies).
"""

import pandas as pd
import pytest
from safetensors.torch import load_file
from toy import toy_rows

import morpholens
from morpholens import InputError
from morpholens.core.rows import ROW
from morpholens.dataset_scripts.tables import read_rows
from morpholens.modeling.architectures import ARCHITECTURES
from morpholens.systems.rule_learners import RULE_LEARNERS

LEMMAS = ["bad", "a", "tikalobudamikat", "hol", "bad", "k"]


@pytest.fixture(scope="module", params=[*ARCHITECTURES, *RULE_LEARNERS])
def model(request, trained):
    return morpholens.load(trained(request.param, **({} if request.param in ARCHITECTURES else {"epochs": None})))


def test_each_input_gets_one_form_in_order_whatever_its_batch_or_length(model):
    forms = model.inflect(LEMMAS, "FEM")
    assert all(forms) and forms == [model.inflect([lemma], "FEM")[0] for lemma in LEMMAS]


def test_the_beam_gives_distinct_forms_one_top_answer_and_the_scores_of_score(model):
    for lemma, two, five in zip(LEMMAS, model.n_best(LEMMAS, "FEM", 2), model.n_best(LEMMAS, "FEM", 5), strict=True):
        forms, scores = zip(*five, strict=True)
        assert len(set(forms)) == len(forms) and two[0].form == forms[0]
        assert model.score([lemma] * len(forms), "FEM", forms) == pytest.approx(scores, abs=1e-3)


def test_too_many_best_forms_an_unseen_tag_and_a_long_lemma_are_refused_by_name(model):
    with pytest.raises(InputError, match=r"--n-best 7 .* 3"):
        model.n_best(LEMMAS, "FEM", 7, beam=3)
    with pytest.raises(InputError, match="unknown tag 'DU'"):
        model.inflect(LEMMAS, "DU")
    with pytest.raises(InputError, match=r"lemma 2 .* 300 characters; the limit is 256"):
        model.inflect(["a", "b" * 300], "FEM")


def test_an_unseen_character_is_copied(model):
    assert "ж" in model.inflect(["baжd"], "FEM")[0]


def test_a_feature_is_never_taken_for_a_character(tmp_path):
    rows = pd.DataFrame(
        [(a + b, tag, a + b + {"A": "x", "B": "y"}[tag]) for a in "AB" for b in "AB" for tag in "AB"], columns=ROW
    )
    morpholens.train({"train": rows, "validation": rows}, tmp_path, epochs=10)
    assert morpholens.inflect(tmp_path, ["BAB", "ABA"], ["A", "B"]) == ["BABx", "ABAy"]


def test_accuracy_is_counted_over_items(trained, toy_file):
    result = morpholens.evaluate(trained(), toy_file, split="all").iloc[0]
    rows = read_rows(toy_file)
    right = sum(rows["form"] == morpholens.inflect(trained(), rows["lemma"], rows["features"]))
    assert (result["correct"], result["accuracy"]) == (right, right / len(rows))


def test_one_seed_fixes_weights_shuffling_and_dropout(tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        morpholens.train(toy_rows(30), tmp_path / name, epochs=1, seed=seed)
    a, b, c = (load_file(tmp_path / name / "model.safetensors")["output.weight"] for name in "abc")
    assert a.equal(b) and not a.equal(c)


def test_a_row_without_a_lemma_is_named_and_quotes_null_and_nan_are_text(tmp_path):
    (file := tmp_path / "rows.tsv").write_text('lemma\tform\nnull\tnan\n"a\ta"s\n')
    assert read_rows(file)[["lemma", "form"]].values.tolist() == [["null", "nan"], ['"a', 'a"s']]
    file.write_text("lemma\tform\na\tas\n\tbs\n")
    with pytest.raises(InputError, match=r"rows\.tsv, line 3: the lemma is empty"):
        read_rows(file)


def test_an_empty_last_column_and_inner_spaces_stay_and_outer_spaces_go(tmp_path):
    text = "lemma\tform\tprediction\na b\ta bs \t a bs\na c\ta cs\tacs\nd\tds\t\n"
    (tmp_path / "rows.tsv").write_text(text)
    assert morpholens.errors(tmp_path / "rows.tsv")["prediction"].tolist() == ["acs", ""]


def test_duplicates_and_overlap_between_splits_are_reported():
    rows = toy_rows(20)
    facts = morpholens.data_show(
        {"train": pd.concat([rows[:10], rows[:2]]), "dev": rows[10:], "test": rows[9:10]}
    ).attrs
    assert (facts["duplicate_rows"], facts["seen_in_training"]["test"]["lemma_and_cell"]) == (3, 1)
