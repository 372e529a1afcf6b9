"""The projects of docs/projects.md and docs/fieldwork.md, from start to finish."""

import openpyxl
import pandas as pd
import pytest
from projects import english_verbs, fieldwork_table, russian_table, with_blanks
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import morpholens
from morpholens.core.symbols import Segmenter
from morpholens.dataset_scripts.corpus import load_corpus
from morpholens.dataset_scripts.review import DOUBTFUL, SURE


def analyses(cli, run, data):
    found = {command: cli(command, run, data, "--json") for command in ("evaluate", "errors", "wug", "probe")}
    assert not any(character >= "\U000f0000" for printed in found.values() for character in printed.out)
    assert found["wug"].json["rows"] and found["probe"].json["rows"]
    return {command: printed.json for command, printed in found.items()}


@pytest.mark.parametrize("segments", ["graphemes", "spaces"])
def test_english_past_tense_in_ipa_with_frequencies(cli, tmp_path, segments):
    verbs, data, run = english_verbs(), tmp_path / "verbs.xlsx", tmp_path / "study/transducer"
    spell = Segmenter(segments).join
    verbs[["lemma", "form"]] = verbs[["lemma", "form"]].map(lambda word: spell(Segmenter("graphemes").split(word)))
    verbs.to_excel(data, index=False)
    options = ("--language", "en", "--segments", segments, "--weight", "frequency", "--log-weight")
    if segments == "spaces":
        cli("train", data, *options, "--epochs", 4, "--out", run)
    else:
        cli("study", data, *options, "--epochs", 6, "--out", run.parent)
        page = (run.parent / "report.html").read_text(encoding="utf-8")
        assert "overregularises " in page and "By token" in page and max(page) < "\U000f0000"
    found = analyses(cli, run, data)["evaluate"]
    assert found["accuracy"] > 0.85 and 0.6 < found["token_accuracy"] <= 1
    assert {row["group"] for row in found["groups"]} <= {"regular", "no change", "vowel change", "other"}
    lemma, form = spell(["z", "iː", "t͡ʃ"]), spell(["z", "iː", "t͡ʃ", "t"])
    assert cli("inflect", run, lemma, "V;PST").out == form + "\n"
    assert morpholens.activations(run, [lemma], "V;PST")[0].tokens == ["z", "iː", "t͡ʃ", "</s>"]
    tokenizer, model = AutoTokenizer.from_pretrained(run), AutoModelForSeq2SeqLM.from_pretrained(run)
    assert tokenizer.tokenize(lemma) == ["z", "iː", "t͡ʃ"]
    ids = model.generate(**tokenizer([lemma], ["V;PST"], return_tensors="pt"))
    assert tokenizer.batch_decode(ids, skip_special_tokens=True) == [form]


def test_a_fieldwork_spreadsheet(cli, tmp_path):
    (whole, table), data, sounds = fieldwork_table(), tmp_path / "verbs.xlsx", tmp_path / "sounds.txt"
    with pd.ExcelWriter(data) as book:
        pd.DataFrame({"Notes": ["Recorded in May"]}).to_excel(book, sheet_name="About", index=False)
        table.to_excel(book, sheet_name="Verbs", index=False, startrow=1)
    sounds.write_text("a i u ɛ ◌́ kp ng mb ny t s l n", encoding="utf-8")
    before = data.read_bytes()
    assert "also an input" in cli("fill", data, "--out", data, "--overwrite", status=2).err
    rows = cli("fill", data, "--segments", sounds, "--out", tmp_path / "full.xlsx", "--epochs", 3, "--json").json[
        "rows"
    ]
    assert data.read_bytes() == before and len(rows) == 40 and all(0 < row["probability"] <= 1 for row in rows)
    book = openpyxl.load_workbook(tmp_path / "full.xlsx")
    cells = pd.DataFrame(book["Verbs"].iter_rows(min_row=3), columns=table.columns)
    filled, blank = cells.map(lambda cell: cell.value), table == ""
    assert book.sheetnames[:2] == ["About", "Verbs"] and cells.map(
        lambda cell: cell.fill.fgColor.rgb in (SURE, DOUBTFUL)
    ).equals(blank)
    assert (filled == table)[~blank].all(axis=None) and (filled != whole).sum(axis=None) <= 2
    cli("study", data, "--segments", sounds, "--model", "transducer", "--epochs", 3, "--out", tmp_path / "study")
    assert analyses(cli, tmp_path / "study/transducer", data)["evaluate"]["accuracy"] > 0.8
    assert "'x' is not in the inventory" in cli("inflect", tmp_path / "study/atp", "xa", "1;SG;PRS", status=2).err


def test_fill_beats_analogy_on_real_paradigms_and_finds_a_planted_typo(tmp_path, two_cores):
    whole = russian_table()
    table = with_blanks(whole, whole.columns[1:], 1 / 3)
    slip = table.index[(table["N;INS;PL"] != "")][7]
    table.loc[slip, "N;INS;PL"] = typo = (form := table.loc[slip, "N;INS;PL"])[0] + form[2] + form[1] + form[3:]
    table.to_csv(data := tmp_path / "nouns.csv", index=False)
    rows = morpholens.fill(data, tmp_path / "full.csv")
    gold = [whole.set_index("lemma").loc[lemma, column] for lemma, column in rows[["lemma", "column"]].values]
    recorded = load_corpus(data).split("all")
    morpholens.train({"train": recorded, "validation": recorded}, tmp_path / "analogy", architecture="analogy")
    by_analogy = pd.Series(morpholens.inflect(tmp_path / "analogy", rows["lemma"], rows["column"]))
    assert len(whole) == 40 and (rows["prediction"] == gold).mean() > (by_analogy == gold).mean()
    assert typo in [row["form"] for row in rows.attrs["suspects"][:5]]


def test_a_shared_task_submission_beside_a_baseline(shared, cli, tmp_path):
    data, run = "sigmorphon2023/deu", tmp_path / "transducer"
    gold = (shared / "data/sigmorphon/2023InflectionST/part1/data/deu.tst").read_text(encoding="utf-8").splitlines()
    covered = [line.rpartition("\t")[0] for line in gold]
    (tmp_path / "deu.covered.tst").write_text("\n".join(covered), encoding="utf-8")
    cli("train", data, "--epochs", 1, "--out", run)
    cli("train", data, "--architecture", "majority", "--out", run.parent / "majority")
    cli("inflect", run, "--input", tmp_path / "deu.covered.tst", "--submission", "--out", tmp_path / "deu.out")
    lines = (tmp_path / "deu.out").read_text(encoding="utf-8").splitlines()
    assert [line.rpartition("\t")[0] for line in lines] == covered
    compared = cli("compare", run.parent / "majority", tmp_path / "deu.out", data, "--json").json
    right = sum(ours == theirs for ours, theirs in zip(lines, gold, strict=True))
    assert compared["second_accuracy"] == right / len(gold) and compared["winner"] == "second"
    assert analyses(cli, run, data)["evaluate"]["correct"] == right
