"""The loop of docs/fieldwork.md."""

import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest
from elicitation import accuracy_after, at_random, by_analogy, by_elicit
from projects import fieldwork_table, russian_table, with_blanks

import morpholens
from morpholens.dataset_scripts.corpus import load_corpus
from morpholens.dataset_scripts.reading import ReadOptions
from morpholens.dataset_scripts.review import DOUBTFUL, SURE, SUSPECT
from morpholens.experiments.fieldwork.analogy import Analogies
from morpholens.experiments.fieldwork.look_alikes import LookAlikes
from morpholens.experiments.fieldwork.slips import suspects_in
from morpholens.experiments.fieldwork.table import read_field_table

REVIEW = "morpholens review"
QUICK = {"epochs": 2, "folds": 2}


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    """A workbook with a Cyrillic а in one form, its filled copy, and the result."""
    folder, table = tmp_path_factory.mktemp("field"), fieldwork_table()[1]
    slip = table.index[table["1SG.PRS"].str.contains("a")][0]
    table.loc[slip, "1SG.PRS"] = table.loc[slip, "1SG.PRS"].replace("a", "а", 1)
    table.to_excel(folder / "verbs.xlsx", index=False)
    return table, folder / "filled.xlsx", morpholens.fill(folder / "verbs.xlsx", folder / "filled.xlsx", **QUICK)


def cell_at(book, line, column):
    return book.worksheets[0].cell(line, [cell.value for cell in book.worksheets[0][1]].index(column) + 1)


def test_the_workbook_shows_each_guess_and_suspect(filled):
    _, path, result = filled
    book, suspects = openpyxl.load_workbook(path), result.tables["suspects"]
    for guess in result.itertuples():
        cell = cell_at(book, guess.line, guess.column)
        assert cell.value == guess.prediction and f"Runner-up: {guess.runner_up}," in cell.comment.text
        assert cell.fill.fgColor.rgb == (SURE if guess.probability >= 0.8 else DOUBTFUL)
    cell = cell_at(book, suspects["line"][0], "1SG.PRS")
    assert cell.fill.fgColor.rgb == SUSPECT and "cyrillic small letter a (U+0430) for latin" in cell.comment.text
    listed = pd.read_excel(path, sheet_name=REVIEW)
    assert sorted(listed["form"]) == sorted([*result["prediction"], *suspects["form"]])


def test_a_guess_follows_recorded_forms_of_its_own_class(filled):
    table, _, result = filled
    past = result[(result["column"] == "3SG.PST") & (result["follows"] != "")]
    assert len(past) > 5
    for guess in past.itertuples():
        for source, form in (pair.split(" → ") for pair in guess.follows.split(", ")):
            (model,) = table[table["3SG.PST"] == form].to_numpy()
            assert source in model and form[-2:] == guess.prediction[-2:]


def test_a_second_round_learns_only_from_what_the_user_changed_or_confirmed(filled, tmp_path):
    _, path, first = filled
    book = openpyxl.load_workbook(path)
    confirmed = next(row for row in book[REVIEW].iter_rows() if row[0].value == "guess")
    confirmed[-1].value = book[REVIEW]["I2"].value = "x"  # A guess, and the first suspect.
    changed = first[first["line"] != confirmed[1].value].iloc[0]
    cell_at(book, changed["line"], changed["column"]).value = "typed"
    book.save(tmp_path / "checked.xlsx")
    second = morpholens.fill(tmp_path / "checked.xlsx", tmp_path / "again.xlsx", **QUICK)
    assert second.attrs["recorded"] == first.attrs["recorded"] + 2 and len(second) == len(first) - 2
    assert "look-alike" not in set(second.tables["suspects"]["kind"])
    again = openpyxl.load_workbook(tmp_path / "again.xlsx")
    cell = cell_at(again, confirmed[1].value, confirmed[3].value)
    assert again.sheetnames == book.sheetnames and cell.value == confirmed[4].value
    assert cell.comment is None and cell.fill.fill_type is None
    assert len(load_corpus(tmp_path / "again.xlsx").split("all")) == second.attrs["recorded"]


def test_guesses_stay_guesses_in_text_and_in_a_dataframe_also_after_edits(tmp_path):
    table = fieldwork_table()[1]
    result = morpholens.fill(table, tmp_path / "filled.csv", **QUICK)
    recorded, frame = result.attrs["recorded"], result.tables["filled"]
    edited = pd.read_csv(tmp_path / "filled.csv")[::-1].rename(columns={"2SG.PRS": "2SG.NPST"})
    edited.loc[edited["lemma"] == result["lemma"][0], "lemma"] += "h"
    edited.to_csv(tmp_path / "edited.csv", index=False)
    shutil.copy(tmp_path / "filled.review.csv", tmp_path / "edited.review.csv")
    for data in (frame, frame[::-1], tmp_path / "filled.csv", tmp_path / "edited.csv"):
        assert len(load_corpus(data).split("all")) == recorded == 120
        assert morpholens.elicit(data).attrs["blanks"] == 40
    (tmp_path / "mine.review.csv").write_text("my notes", encoding="utf-8")
    with pytest.raises(morpholens.InputError, match=r"mine\.review\.csv"):
        morpholens.fill(table, tmp_path / "mine.csv", overwrite=True)


def slips_in_spelling(table):
    read = read_field_table(table, ReadOptions())
    flawless = read.recorded.assign(prediction=read.recorded["form"], probability=1.0, prediction_probability=1.0)
    return suspects_in(read, Analogies(read), flawless)


def test_planted_slips_in_lemmas_are_found_and_a_clean_table_has_few():
    whole = russian_table().drop(columns="N;NOM;SG")
    table = with_blanks(whole, whole.columns[1:], 1 / 3)
    assert slips_in_spelling(fieldwork_table()[1]).empty and len(slips_in_spelling(table)) <= 2
    slips = {"зваод": "завод", "шкла": "школа", "рабпта": "работа", "словво": "слово"}
    table["lemma"] = table["lemma"].replace({right: wrong for wrong, right in slips.items()})
    assert slips.items() <= dict(slips_in_spelling(table)[["form", "prediction"]].to_numpy()).items()


@pytest.mark.parametrize(
    ("words", "slips"),
    [
        ("книга книгa рука cтол место", {"книгa": "книга", "cтол": "стол"}),
        ("k'ab' k'in ch’o", {"ch’o": "ch'o"}),
        ("ɡoʊ ɡɛt gɪv kiːp siː bi:", {"gɪv": "ɡɪv", "bi:": "biː"}),
        ("tála tаla mála", {"tаla": "tala"}),
        ("λόγος λόγoς", {"λόγoς": "λόγος"}),
        ("книга сайт SMS-ка iPhone окно", {}),
        ("θin χat βa əbaut", {}),
        ("Haus Häuser groß", {}),
    ],
)
def test_look_alikes(words, slips):
    corrected = map(LookAlikes(words.split()).corrected, words.split())
    assert {word: right for word, right in zip(words.split(), corrected, strict=True) if word != right} == slips


def test_elicit_asks_for_the_cell_that_tells_each_lexemes_class_and_only_once(cli, tmp_path):
    """The lemma does not show the class. Three cells do, and a fourth is the same in both classes."""
    stems = [first + vowel + "n" for first in "ptkbdg" for vowel in "aeiou"]
    endings = [("ma", "mi", "mu", "s"), ("ro", "re", "ra", "s")]
    rows = [[stem, "a gloss", *(stem + end for end in endings[i % 2])] for i, stem in enumerate(stems)]
    table = pd.DataFrame(rows, columns=["lemma", "gloss", "GEN", "DAT", "ACC", "PL"])
    table.loc[:4, "GEN":] = ""
    table.loc[5:14, ["DAT", "PL"]] = ""
    table.to_csv(tmp_path / "nouns.csv", index=False)
    rows = cli("elicit", tmp_path / "nouns.csv", "--count", 5, "--out", tmp_path / "ask.xlsx", "--json").json["rows"]
    assert sorted(row["lemma"] for row in rows) == stems[:5] and "PL" not in {row["features"] for row in rows}
    assert all(row["prediction"].startswith(row["lemma"]) and row["gloss"] == "a gloss" for row in rows)
    assert pd.read_excel(tmp_path / "ask.xlsx")["answer"].isna().sum() == 5
    assert len(morpholens.elicit(table, count=1000)) == 40
    assert morpholens.elicit(table[15:]).empty


def test_elicit_beats_half_as_many_again_at_random():
    whole, gains = russian_table().set_index("lemma"), []
    for seed in range(3):
        is_known = np.random.default_rng(seed).random(whole.shape) < 0.25
        batches = by_elicit(whole, is_known, 40), at_random(whole, is_known, 60)
        chosen, random = (accuracy_after(batch, whole, is_known, by_analogy) for batch in batches)
        gains.append(chosen - random)
    assert np.mean(gains) > 0


def test_an_export_marks_the_guesses(filled, tmp_path):
    _, path, result = filled
    morpholens.data_export(path, tmp_path / "lexicon", format="paralex")
    forms = pd.read_csv(tmp_path / "lexicon/forms.csv")
    assert sorted(forms.loc[forms["epistemic_tag"].notna(), "orth_form"]) == sorted(result["prediction"])
    assert len(load_corpus(tmp_path / "lexicon").split("all")) == result.attrs["recorded"]
