import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import morpholens
from morpholens import InputError
from morpholens.core.features import parse_tags, standard_cells, unfold
from morpholens.core.rows import ROW
from morpholens.dataset_scripts.corpus import load_corpus
from morpholens.dataset_scripts.reading import ReadOptions
from morpholens.dataset_scripts.saving import write_table
from morpholens.dataset_scripts.tables import read_rows
from morpholens.languages import get_language

NOUNS = [
    ["Hund", "MASC", "Hunde"], ["Katze", "FEM", "Katzen"], ["Haus", "NEUT", "Häuser"],
    ["Fuß", "MASC", "Füße"], ["Auto", "NEUT", "Autos"], ["Bär", "MASC", "Bären"],
]  # fmt: skip


def rows_of(data, **options):
    return load_corpus(data, ReadOptions(**options)).split("all")[ROW].values.tolist()


def written(tmp_path, text, name="rows.txt"):
    (tmp_path / name).write_text(text, encoding="utf-8", newline="")
    return tmp_path / name


def lines(pattern):
    return "".join(pattern.format(*row) for row in NOUNS)


@pytest.mark.parametrize(
    "name",
    [".tsv", "-unimorph.txt", "-features-second.txt", "-excel.csv", "-unicode-text.txt", "-decomposed.tsv"],
)
def test_files_as_people_save_them(inputs, name):
    assert rows_of(inputs / f"nouns{name}") == NOUNS


@pytest.mark.parametrize(
    "text",
    [
        lines("{0},{2},{1}\r"),
        lines("{0}\t{2}\t{1}\t\t\n"),
        "sep=;\nLEMMA;Tags;Form\n" + lines("{0};{1};{2}\n"),
        "lemma | features | form\n" + lines("{0} | {1} | {2}\n"),
        '"lemma"\t"features"\t"form"\n' + lines('"{0}"\t"{1}"\t"{2}"\n'),
        "\t\t\t\n\tSingular\tPlural\tGender\n" + lines("\t{0}\t{2}\t{1}\n") + "\tSingular\tPlural\tGender\n",
    ],
)
def test_other_layouts(tmp_path, text):
    assert rows_of(written(tmp_path, text)) == NOUNS


def test_an_encoding_is_named_and_never_guessed(inputs):
    assert rows_of(inputs / "nouns-windows-1252.csv", encoding="cp1252") == NOUNS
    with pytest.raises(InputError, match=r"line 4.*--encoding"):
        rows_of(inputs / "nouns-windows-1252.csv")


@pytest.mark.parametrize("suffix", ["tsv", "csv", "jsonl", "parquet", "xlsx"])
def test_awkward_strings_survive_every_format(inputs, tmp_path, suffix):
    text = (inputs / "awkward.tsv").read_text(encoding="utf-8")
    table = pd.DataFrame([line.split("\t") for line in text.splitlines()[1:]], columns=["lemma", "form", "features"])
    table["gloss"], path = "a, b", tmp_path / f"rows.{suffix}"
    writers = {
        "csv": lambda: table.to_csv(path, index=False),
        "jsonl": lambda: table.to_json(path, orient="records", lines=True),
        "parquet": lambda: table.to_parquet(path),
    }
    writers.get(suffix, lambda: write_table(table, path))()
    assert load_corpus(path).split("all")[table.columns].values.tolist() == table.values.tolist()
    if suffix == "xlsx":
        assert {cell.data_type for row in openpyxl.load_workbook(path).active for cell in row} == {"s"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lemma\tform\tfeatures\nHund\tHunde\tMASC\nKatze\n", r"rows\.txt, line 3"),
        ("lemma,form,features\ngo,went,V,PST\n", "line 2: 4 field"),
        ("lemma\tform\n\nHund\t\n", "line 3: the form is empty"),
        ('lemma,form\n"Hund,Hunde\nKatze,Katzen\n', "line 2: broken quoting"),
        ("lemma\tform\tfeatures\ngo\twent\tNOM(3\n", "line 2: the brackets"),
        ("lemma\tform\n" + "a" * 257 + "\tb\n", "line 2.*256"),
        ("go\twent\tpast\nbe\twas\tpast\n", "--columns"),
        ("Wort\tMehrzahl\tGeschlecht\n" + lines("{0}\t{2}\t{1}\n"), "line 1: if this is a header"),
        ("lemma\tform\tForm\na\tb\tc\n", "two columns"),
        ("\n\n", "no rows"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_rows(written(tmp_path, text))


def test_columns_can_be_named(tmp_path):
    path = written(tmp_path, "Wort\tMehrzahl\tArtikel\nHund\tHunde\tder\nHaus\tHäuser\tn\n")
    rows = rows_of(path, columns="lemma=Wort,form=Mehrzahl,features=Artikel", language="de")
    assert rows == [NOUNS[0], NOUNS[2]]
    assert rows_of(written(tmp_path, "went\tgo\tpast\n"), columns="form,lemma,features") == [["go", "PAST", "went"]]


def test_a_word_that_is_a_column_name_is_no_header(tmp_path):
    assert len(rows_of(written(tmp_path, "lemma\tlemmas\tN;PL\nform\tforms\tN;PL\n"))) == 2


def test_a_word_that_a_spreadsheet_converted_is_refused(tmp_path):
    pd.DataFrame({"lemma": [True], "form": ["truer"]}).to_excel(tmp_path / "a.xlsx", index=False)
    with pytest.raises(InputError, match=r"line 2.*as text"):
        read_rows(tmp_path / "a.xlsx")


def test_a_folder_of_splits_gets_the_validation_rows_it_lacks(tmp_path):
    written(tmp_path, lines("{0}\t{2}\t{1}\n"), "de.trn")
    written(tmp_path, json.dumps({"lemma": "Tag", "form": "Tage", "features": ["masc"]}), "Test.jsonl")
    data = morpholens.load_data(tmp_path, language="de")
    assert data.num_rows == {"train": 5, "validation": 1, "test": 1}
    assert data["test"][0] == {"lemma": "Tag", "features": "MASC", "form": "Tage"}
    assert load_corpus(data.filter(lambda row: True)).language.code == "de"


def test_one_file_is_split_by_lemma_whatever_its_order():
    rows = pd.DataFrame([(f"w{i}", cell, f"w{i}s") for i in range(50) for cell in "AB"], columns=ROW)
    first, second = ({name: set(s["lemma"]) for name, s in load_corpus(r).splits.items()} for r in (rows, rows[::-1]))
    assert first == second
    assert [len(lemmas) for lemmas in first.values()] == [40, 5, 5]


def cells(*features, language=None):
    return [standard_cells(features, get_language(language))[text] for text in features]


def test_features_are_a_set():
    assert set(cells("N;ACC;PL", "pl. acc., ｎ", "pos=N,case=ACC,num = PL", "N;N;ACC;PL;", language="de")) == {
        "N;ACC;PL"
    }
    assert cells("subj=1,obj=2,t=PST", "subj=2,obj=1,t=PST") == ["PST;OBJ=2;SUBJ=1", "PST;OBJ=1;SUBJ=2"]


@pytest.mark.parametrize("head", ["ACC", "NOM"])
def test_brackets_bind(head):
    assert len(set(cells("NOM(3,SG);ACC(PL;PSS(1,SG))", "acc(pss(sg,1),pl) nom(sg, 3)"))) == 1
    assert unfold(parse_tags(f"NOM(3,SG);{head}(1,PL)")) != unfold(parse_tags(f"NOM(3,PL);{head}(1,SG)"))


@given(
    st.lists(st.sampled_from(["n", "ACC", "num=PL", "NOM(sg,3)", "{A/B}", "der", "V.PTCP"])),
    st.sampled_from(";, "),
)
def test_a_cell_is_its_own_standard_form(tags, separator):
    (cell,) = cells(separator.join(tags), language="de")
    assert cells(cell, language="de") == cells(";".join(reversed(tags)), language="de") == [cell]
