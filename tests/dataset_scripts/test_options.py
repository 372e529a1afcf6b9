"""Variants, weights, splits and wide tables."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from toy import toy_rows

import morpholens
from morpholens.core.classes import ClassScheme
from morpholens.core.rows import ROW
from morpholens.dataset_scripts.blanks import write_filled
from morpholens.dataset_scripts.corpus import load_corpus
from morpholens.dataset_scripts.reading import ReadOptions
from morpholens.modeling.training.batches import Examples

VERBS = pd.DataFrame(
    [
        ("dream", "dream", "dreamed/dreamt", "dreamt", 10),
        ("dive", "dive", "dived", "dove", 5),
        ("dive", "dive", "dove", "dove", 5),
        ("lie", "recline", "lay", "lied", 30),
        ("lie", "fib", "lied", "lied", 50),
    ],
    columns=["lemma", "Lexeme", "form", "prediction", "Freq"],
).assign(features="PST")


def test_variants_are_right_answers_and_homonyms_are_not():
    overall = morpholens.evaluate(VERBS, variants="/", weight="freq").iloc[0]
    assert overall[["accuracy", "any_variant_accuracy", "token_accuracy"]].tolist() == [0.4, 0.8, 0.55]
    errors = morpholens.errors(VERBS, variants="/")
    assert (errors["form"].tolist(), errors.attrs["attested_variants"]) == (["lay"], 2)
    assert morpholens.errors(VERBS.drop(columns="Lexeme"), variants="/").empty
    assert morpholens.data_show(VERBS.drop(columns="prediction")).attrs["conflicting_rows"] == 2


@pytest.mark.parametrize("log_weight", [False, True])
def test_rows_are_drawn_in_proportion_to_their_weight(log_weight):
    rows = toy_rows(300).assign(count=[0, 1, 20] * 100)
    corpus = load_corpus({"train": rows, "validation": rows}, ReadOptions(weight="count", log_weight=log_weight))
    examples = Examples(corpus.examples, corpus.description("lstm", ClassScheme("", ()), {}), None)
    drawn = np.concatenate([batch[0] for epoch in range(30) for batch in examples.epoch(epoch, [1], 1, 16, False)])
    weights = np.log1p([0, 1, 20]) if log_weight else np.array([0, 1, 20])
    assert np.bincount(drawn % 3) / len(drawn) == pytest.approx(weights / weights.sum(), abs=0.01)
    assert (drawn % 3 != 0).all()


def test_splits_keep_their_groups_together_and_follow_their_seed():
    rows = pd.concat([toy_rows(100).assign(features=cell, village=np.arange(100) // 5) for cell in "ABCD"])

    def shared(column, **options):
        splits = load_corpus(rows, ReadOptions(**options)).splits
        return len(set(splits["train"][column]) & set(splits["test"][column]))

    assert (shared("lemma"), shared("village", split_by="Village")) == (0, 0)
    assert shared("lemma", split_by="row") > 0 < shared("village")
    first, again, other = (load_corpus(rows, ReadOptions(split_seed=seed)).checksum for seed in (1, 1, 2))
    assert first == again != other
    named = load_corpus(rows.assign(part=["Train", "train", "dev", "TEST"] * 100), ReadOptions(split_by="part"))
    assert [len(part) for part in named.splits.values()] == [200, 100, 100]


def test_a_run_keeps_its_split_when_its_table_grows(tmp_path):
    rows, table = toy_rows(400), tmp_path / "rows.csv"
    rows[:300].to_csv(table, index=False)
    result = morpholens.train(table, tmp_path / "run", architecture="analogy", split_seed=7)
    assert morpholens.evaluate(tmp_path / "run", table)["correct"][0] == result["test"]["correct"]
    before = pd.read_csv(tmp_path / "run/split.tsv", sep="\t").groupby("split")["lemma"].agg(set)
    rows.to_csv(table, index=False)
    tested = morpholens.evaluate(tmp_path / "run", table, by=["lemma"]).query("by == 'lemma'")["group"]
    assert set(tested) & set(rows["lemma"][:300]) == before["test"]
    split_anew = load_corpus(table, ReadOptions(split_seed=7)).splits["test"]["lemma"]
    assert set(split_anew) & set(rows["lemma"][:300]) != before["test"]


@pytest.mark.parametrize("architecture", ["analogy", "lstm", "transducer"])
def test_folds_predict_every_row_once_without_having_seen_it(tmp_path, cli, architecture):
    rows = toy_rows(45)
    secret = rows.index % 3 == 0  # No other row tells these forms.
    rows.loc[secret, "form"] = toy_rows(15, 9)["lemma"].to_numpy() + "tula"
    rows.to_csv(table := tmp_path / "rows.csv", index=False)
    epochs = {"lstm": ["--epochs", 60], "transducer": ["--epochs", 2], "analogy": []}[architecture]
    train = ("train", table, "--out", tmp_path / "run", "--architecture", architecture, "--folds", 3, *epochs)
    result = cli(*train, "--json").json
    pooled = pd.read_csv(tmp_path / "run/out-of-fold.tsv", sep="\t")
    assert pooled[ROW].equals(rows[ROW]) and pooled["fold"].value_counts().tolist() == [15] * 3
    right = pooled["form"] == pooled["prediction"]
    assert not right[secret].any()
    assert cli("evaluate", tmp_path / "run", "--json").json["correct"] == result["test"]["correct"] == right.sum()
    assert cli("evaluate", tmp_path / "run/fold-2", table, "--json").json["correct"] == right[pooled["fold"] == 2].sum()
    assert morpholens.evaluate(tmp_path / "run/fold-2", table, split="train")["accuracy"][0] > right.mean()
    assert "cross-validation" in cli("inflect", tmp_path / "run", "bad", status=2).err


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("lemma,form,n\nab,abs,3\nba,bas,-1", "--weight n", "line 3: the weight '-1' in n is negative"),
        ("lemma,form,n\nab,abs,\nba,bas,1", "--weight n", "line 2: the weight '' in n is not a number"),
        ("lemma;form;n\nab;abs;12\nba;bas;1.200", "--weight n", "line 3: the weight '1.200' in n may have a dot"),
        ("lemma,form,n\nab,abs,1", "--weight count", "'count' is not one of the columns lemma, features, form, n"),
        ("lemma,form\nab,abs", "--log-weight", "needs --weight"),
        ("lemma,form\nab,abs\nax,axs", "--segments sounds.txt", "line 3: in ax, 'x' is not in the inventory"),
        ("lemma,form\nab,abs", "--segments phonemes", "not one of characters, graphemes, spaces, nor a file"),
        ("lemma,form\nab,abs", "--split-by village", "'village' is not one of the columns"),
        ("lemma,form,v\nab,abs,x\nba,bas,", "--split-by v", "line 3: v is empty"),
        ("lemma,form\nab,abs\nba,/", "--variants /", "line 3: the form holds only the separator"),
        ("lemma,form\nab,abs\nba,bas", "--folds 3", "--folds 3 is outside 2 to 2"),
        ("lemma,SG,sg.\nab,abs,ab", "", "name the same cell"),
        ("lemma,SG,PL\n,abs,ab", "", "line 2: the lemma is empty"),
    ],
)
def test_a_misused_option_names_the_row_and_the_cause(tmp_path, cli, monkeypatch, text, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_text(text)
    (tmp_path / "sounds.txt").write_text("a b s")
    assert message in cli("train", "rows.csv", "--out", "run", *options.split(), status=2).err.splitlines()[-1]


def test_a_wide_table_gives_a_row_for_each_recorded_form(tmp_path):
    (tmp_path / "wide.csv").write_text("Verbs\n\nLemma;Gloss;1SG.PRS;pl\nkata;cut;katan;\nlumi;shine;—;lumit\n")
    rows = load_corpus(tmp_path / "wide.csv").split("all").sort_values("lemma")
    assert rows[[*ROW, "Gloss"]].values.tolist() == [
        ["kata", "PRS;1;SG", "katan", "cut"],
        ["lumi", "PL", "lumit", "shine"],
    ]


@pytest.mark.parametrize(
    ("name", "encoding", "before", "after"),
    [
        (
            "a.csv",
            "utf-8-sig",
            'lemma;A;B;C\r\n"a;\r\nb"; x ;;\r\n\r\nc;"";é',
            'lemma;A;B;C\r\n"a;\r\nb"; x ;1;"2;"\r\n\r\nc;3;é;4',
        ),
        (
            "a.tsv",
            "utf-16",
            'lemma\tA\tB\tC\na"\te\u0301\n\n\nc\t \té\t\n',
            'lemma\tA\tB\tC\na"\te\u0301\t1\t2;\n\n\nc\t3\té\t4\n',
        ),
    ],
)
def test_filling_text_changes_nothing_but_the_blanks(tmp_path, name, encoding, before, after):
    (tmp_path / name).write_bytes(before.encode(encoding))
    write_filled(tmp_path / name, tmp_path / f"b{name}", {(2, 2): "1", (2, 3): "2;", (5, 1): "3", (5, 3): "4"}, "utf-8")
    assert (tmp_path / f"b{name}").read_bytes() == after.encode(encoding)


def test_a_form_that_looks_like_a_formula_stays_text(tmp_path):
    (tmp_path / "a.csv").write_text("lemma,A,B\n=ka,-ta,\n")
    write_filled(tmp_path / "a.csv", tmp_path / "b.xlsx", {(2, 2): "=kata"}, "utf-8")
    cells = openpyxl.load_workbook(tmp_path / "b.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=ka", "s"), ("-ta", "s"), ("=kata", "s")]


def test_a_models_split_is_not_imposed_on_data_that_has_its_own(toy_file, tmp_path):
    morpholens.train(toy_file, tmp_path, architecture="analogy", split_seed=3)
    rows = toy_rows(90, 4)
    splits = {"train": rows[:30], "validation": rows[30:60], "test": rows[60:]}
    result = morpholens.evaluate(tmp_path, splits)
    assert result["total"][0] + result.attrs["trained_on"] == 30


def test_a_transcription_beside_a_plural_makes_no_wide_table():
    rows = pd.DataFrame({"singular": ["Hund"], "plural": ["Hunde"], "Lautschrift": ["hʊndə"], "gender": ["m"]})
    assert load_corpus(rows).split("all")[ROW].values.tolist() == [["Hund", "M", "Hunde"]]


@pytest.mark.parametrize(("first", "is_header"), [("Verb,Past", True), ("base,past tense", True), ("go,went", False)])
def test_two_unknown_headings_are_not_taken_for_a_row(tmp_path, first, is_header):
    (file := tmp_path / "verbs.csv").write_text(f"{first}\nwalk,walked\njump,jumped\nplay,played\n")
    if is_header:
        with pytest.raises(morpholens.InputError, match="line 1: if this is a header"):
            load_corpus(file)
    else:
        assert len(load_corpus(file).split("all")) == 4
