import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import toy_rows

import morpholens
from morpholens.core.edits import anchored_rule, transfer
from morpholens.core.text import strip_diacritics
from morpholens.systems.rule_learners import RULE_LEARNERS
from morpholens.systems.rule_learners.atp import tolerated


@pytest.mark.parametrize("name", RULE_LEARNERS)
def test_a_rule_learner_is_an_inflector_that_loads_from_the_hub(name, trained, hub, cli):
    run, words = trained(name, epochs=None), toy_rows(80, seed=5)
    assert "training data" in cli("push", run, f"me/{name}").err
    assert "words of its training data" in (run / "README.md").read_text()
    assert {file.suffix for file in run.iterdir() if file.name != "split.tsv"} == {".json", ".md"}
    model = morpholens.load(f"me/{name}")
    assert np.mean(model.inflect(words["lemma"], words["features"]) == words["form"]) > 0.9
    assert model.inflect(["Señor"], "das") == ["Señors"]
    for lemma, cell, ranked in zip(
        words["lemma"], words["features"], model.n_best(words["lemma"], words["features"]), strict=True
    ):
        forms, scores = zip(*ranked, strict=True)
        assert model.inflect([lemma], [cell]) == [forms[0]]
        assert model.score([lemma] * len(forms), cell, forms) == pytest.approx(scores)
        assert np.exp(scores).sum() < 1
    assert -100 < model.score(["bad"], "FEM", ["dab"])[0] < -10
    assert len(cli("wug", run, "--json").json["rows"]) == 24 * 6


@given(st.text(min_size=1) | st.text("ab", min_size=1), st.text(min_size=1) | st.text("ab", min_size=1))
def test_a_rule_transfers_to_its_own_word(lemma, form):
    assert transfer(anchored_rule(lemma, form), lemma) == form


def test_analogy_follows_the_longest_ending_with_the_same_features(tmp_path):
    pairs = [
        ("haus", "N", "häuser"),
        ("klaus", "M", "klause"),
        ("bus", "N", "busse"),
        ("kuss", "N", "kusse"),
        ("plus", "N", "plusse"),
    ]
    rows = pd.DataFrame([*pairs, ("sagen", "V", "gesagt")], columns=["lemma", "features", "form"])
    morpholens.train({"train": rows, "validation": rows}, tmp_path, architecture="analogy")
    forms = morpholens.inflect(tmp_path, ["rathaus", "rathaus", "minus", "fragen"], ["N", "M", "N", "V"])
    assert forms == ["rathäuser", "rathause", "minusse", "gefragt"]


def test_the_tolerance_threshold_is_yangs():
    assert [tolerated(100 - exceptions, 100) for exceptions in (21, 22)] == [True, False]
    assert not tolerated(2, 2)


@pytest.mark.parametrize(
    ("by", "letters", "key"),
    [
        ("features", 1, "gender"),
        ("letters", 1, "last1"),
        ("letters", 2, "last2"),
        ("both", 1, "gender_last1"),
        ("both", 2, "gender_last2"),
    ],
)
def test_majority_reproduces_table_3(published, tmp_path, cli, by, letters, key):
    options = ("--architecture", "majority", "--majority-by", by, "--final-letters", letters)
    f1 = cli("train", "dankers2021", "--out", tmp_path, *options, "--json").json["validation"]["f1"]
    macro = np.mean([score for name, score in f1.items() if name != "other"])
    assert 100 * macro == pytest.approx(published["table3"]["gold_labels"][key]["macro"], abs=0.05)


def test_atp_matches_the_authors_trees(published, tmp_path):
    morpholens.train("dankers2021", tmp_path, architecture="atp")
    model, test, theirs = (
        morpholens.load(tmp_path),
        morpholens.load_data("dankers2021")["test"].to_dict(),
        published["atp_released_trees"]["GN_1"],
    )
    pairs = list(zip(model.inflect(test["lemma"], test["features"]), test["form"], strict=True))
    assert 100 * np.mean([a == b for a, b in pairs]) == pytest.approx(
        theirs["test"]["exact_suffix_on_original_lemma"], abs=0.5
    )
    folded = np.mean([strip_diacritics(a) == strip_diacritics(b) for a, b in pairs])
    assert 100 * folded == pytest.approx(theirs["test"]["exact_umlauts_ignored"], abs=0.5)
    leaves = model.tree().query("is_leaf")["text"].str.split().str[1].tolist()
    assert leaves[:7] == [rule.replace("-∅", "zero") for rule in theirs["first_rules"]]


def test_training_and_loading_rules_imports_no_torch(toy_file, tmp_path):
    program = f"""
import sys, morpholens
morpholens.train({str(toy_file)!r}, {str(tmp_path)!r}, architecture="analogy")
print(*morpholens.load({str(tmp_path)!r}).inflect(["bad"], "FEM"), *{{"torch", "transformers"}} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "baden\n"


@pytest.mark.parametrize("architecture", RULE_LEARNERS)
def test_a_rule_learner_is_pickled_whole_and_a_finished_run_is_not_fitted_again(architecture, tmp_path, monkeypatch):
    rows = toy_rows(100)
    morpholens.train(rows, tmp_path, architecture=architecture)
    model = morpholens.load(tmp_path).raw().with_beam(2)
    ranked = model.n_best(rows["lemma"], rows["features"])
    copied = pickle.loads(pickle.dumps(model))
    assert copied.n_best(rows["lemma"], rows["features"]) == ranked
    assert (copied.beam, copied.repairs, copied.name) == (2, False, tmp_path.name)
    monkeypatch.setattr(RULE_LEARNERS[architecture], "learn", lambda *_, **__: pytest.fail("fitted again"))
    morpholens.train(rows, tmp_path, architecture=architecture, resume=True)
