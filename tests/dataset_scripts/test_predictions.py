import pytest

import morpholens
from morpholens import InputError

GOLD = [
    ("Hund", "Hunde", "MASC"),
    ("Rote Bete", "Rote Beten", "FEM"),
    ("Haus", "Häuser", "NEUT"),
    ("Auto", "Autos", "NEUT"),
]
ANSWERS = ["Hunde", "Rote Beten", "", "Auten"]


@pytest.fixture
def evaluate(tmp_path):
    def call(lines):
        (tmp_path / "gold.tsv").write_text("".join("\t".join(row) + "\n" for row in GOLD), encoding="utf-8")
        (tmp_path / "out.txt").write_text("".join(line + "\n" for line in lines), encoding="utf-8")
        return morpholens.evaluate(tmp_path / "out.txt", tmp_path / "gold.tsv").iloc[0][["correct", "total"]].tolist()

    return call


def rows(pattern):
    return [pattern.format(*row, answer) for row, answer in zip(GOLD, ANSWERS, strict=True)]


@pytest.mark.parametrize(
    "lines",
    [
        ANSWERS,
        [*ANSWERS, "", ""],
        ["prediction", *ANSWERS],
        [" ".join(answer) for answer in ANSWERS],
        [" ".join(answer.replace(" ", "_")) for answer in ANSWERS],
        rows("{0}\t{3}\t{2}"),
        rows("{0}\t{2}\t{3}"),
        ["Lemma;Prediction;Features", *rows("{0};{3};{2}")],
        ["lemma\tform\tfeatures\tprediction", *rows("{0}\t{1}\t{2}\t{3}")],
    ],
)
def test_every_layout_scores_alike_and_an_empty_prediction_is_wrong(evaluate, lines):
    assert evaluate(lines) == [2, 4]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["Hunde", "Häuser", "Autos"], "3 predictions for 4.*row 2, Rote Bete"),
        (["Hunde", "Rote Beten", "Katzen", "Häuser", "Autos"], "extra one seems to be line 3"),
        (["Hunde", "Rote Beten", "Autos", "Häuser"], "line 3: Autos is a form of Auto"),
        (rows("{0}\t{3}\t{2}")[:3], "first missing row is 4, Auto"),
        (rows("{0}\t{3}\t{2}")[::-1], "line 1: Auto NEUT, but gold row 1 is Hund MASC"),
        ([*rows("{0}\t{3}\t{2}"), "Tag\tTage\tMASC"], "line 5.*have ended"),
    ],
)
def test_the_first_missing_extra_or_misaligned_row_is_named(evaluate, lines, message):
    with pytest.raises(InputError, match=message):
        evaluate(lines)


def test_kings_sample_needs_no_data(shared, cli):
    result = cli("evaluate", shared / "data/DavidLKing/SCiL-20/data/russian-sample-output.tsv", "--json").json
    assert (result["correct"], result["total"]) == (9017, 10_000)
