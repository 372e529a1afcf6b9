import subprocess
import sys

import openpyxl
import pytest

import morpholens


@pytest.mark.parametrize(
    "command", ["--help", "data show nouns.tsv", "evaluate russian-predictions.tsv", "errors russian-predictions.tsv"]
)
def test_commands_without_a_model_load_no_heavy_library(inputs, command):
    code = (
        f"import sys, morpholens.cli; assert morpholens.cli.run({command.split()}) == 0;"
        "assert not {'torch', 'transformers', 'evaluate'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=inputs, check=False).returncode == 0


def test_inflect_answers_every_row_in_order(trained, inputs, cli, tmp_path):
    lemmas = [line.split("\t")[0] for line in (inputs / "awkward.tsv").read_text(encoding="utf-8").splitlines()]
    printed = [
        line.split("\t") for line in cli("inflect", trained(), "--input", inputs / "awkward.tsv").out.splitlines()
    ]
    assert printed[0] == ["lemma", "features", "prediction"]
    assert [row[0] for row in printed] == lemmas
    assert cli("inflect", trained(), "Señor", "der").out == printed[9][2] + "\n"
    cli("inflect", trained(), "--input", inputs / "awkward.tsv", "--out", tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx", data_only=True).active
    assert list(map(list, sheet.values)) == printed


def test_n_best_and_score_agree_and_other_columns_ride_along(trained, cli, tmp_path):
    (tmp_path / "in.csv").write_text("lemma,features,gloss\nbad,fem,bath\n")
    ranked = cli("inflect", trained(), "--input", tmp_path / "in.csv", "--n-best", 3).out
    (tmp_path / "forms.tsv").write_text(ranked.replace("prediction", "form").replace("log_probability", "beam"))
    header, *rows = (
        line.split("\t") for line in cli("score", trained(), "--input", tmp_path / "forms.tsv").out.splitlines()
    )
    assert header == ["lemma", "features", "form", "log_probability", "rank", "beam", "gloss"]
    assert [float(row[3]) for row in rows] == pytest.approx([float(row[5]) for row in rows], abs=1e-3)
    assert [row[6] for row in rows] == ["bath"] * 3


def test_a_model_and_its_saved_predictions_evaluate_alike(trained, toy_file, cli, tmp_path):
    cli("inflect", trained(), "--input", toy_file, "--out", tmp_path / "out.tsv")
    model = cli("evaluate", trained(), toy_file, "--split", "all", "--by", "feature", "--json").json
    file = cli("evaluate", tmp_path / "out.tsv", toy_file, "--by", "feature", "--language", "de", "--json").json
    assert model["groups"] == file["groups"]
    assert sum(group["total"] for group in model["groups"]) == model["total"] == 1000
    same = cli("compare", trained(), tmp_path / "out.tsv", toy_file, "--split", "all", "--json").json
    assert (same["only_first"], same["only_second"], same["p_value"], same["p_value_by_lemma"]) == (
        0,
        0,
        1,
        1,
    )


def test_unseen_tags_in_a_public_test_split_are_counted(shared, cli, tmp_path):
    morpholens.train("conll2017/russian-low", tmp_path, epochs=1)
    result = cli("evaluate", tmp_path, "--json").json
    assert (result["total"], result["rows_with_unseen_tags"]) == (1000, 20)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("data show short-row.tsv", "short-row.tsv, line 3"),
        ("data show data/absent.tsv", "no such file"),
        ("data show nouns.tsv --language xx", "no ISO 639 code"),
        ("data show nouns.tsv --cell PL", "matches no row"),
        ("train nouns.tsv", "--out"),
        ("train nouns.tsv --out OUT --seeds 0", "--seeds 0"),
        ("train nouns.tsv --out OUT --recipe slow", "fast, paper"),
        ("train nouns.tsv --out OUT --architecture gpt", "bilstm-attention"),
        ("inflect absent Hund", "no such model"),
        ("inflect RUN --input russian-predictions.tsv", "line 2: unknown tag"),
        ("inflect RUN --input nouns.tsv --out nouns.tsv --overwrite", "also an input"),
        ("evaluate RUN", "name DATA"),
        ("evaluate russian-predictions.tsv --by colour", "--by 'colour'"),
    ],
)
def test_a_mistake_is_one_line_with_status_2(trained, inputs, cli, monkeypatch, tmp_path, command, message):
    monkeypatch.chdir(inputs)
    result = cli(*({"RUN": trained(), "OUT": tmp_path / "out"}.get(word, word) for word in command.split()), status=2)
    assert message in result.err
    assert (result.out, len(result.err.splitlines())) == ("", 1)
    assert not (tmp_path / "out").exists()
