"""Tables that are easily misread: spread features, cells that look alike, merged cells and marks for no form."""

import json
import unicodedata

import datasets
import numpy as np
import openpyxl
import pandas as pd
import pytest

import morpholens
from morpholens import InputError
from morpholens.core.features import standard_cell
from morpholens.core.rows import ROW
from morpholens.dataset_scripts.corpus import load_corpus
from morpholens.dataset_scripts.grids import read_grid
from morpholens.dataset_scripts.predictions import align, read_predictions_and_spelling, with_standard_cells
from morpholens.dataset_scripts.reading import ReadOptions, SavedOptions
from morpholens.dataset_scripts.summary import describe
from morpholens.dataset_scripts.tables import paradigms_of_grid, read_rows, read_rows_and_spelling
from morpholens.languages import get_language

STEMS = ["bad", "tik", "lom", "kur", "pes", "dol", "mig", "sut", "rab", "fen", "gul", "hop"]


def read_predictions(table, **options):
    return read_predictions_and_spelling(table, **options)[0]


@pytest.fixture
def file(tmp_path):
    def write(text, name="rows.tsv"):
        (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        return tmp_path / name

    return write


def rows_of(data, **options):
    return load_corpus(data, ReadOptions(**options)).split("all")[ROW].values.tolist()


def cells_of(data, **options):
    return {features for _, features, _ in rows_of(data, **options)}


def for_each_stem(*patterns):
    return "".join(pattern.format(stem) + "\n" for stem in STEMS for pattern in patterns)


def workbook(path, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("name", "rows", "cells", "without_form"),
    [
        ("feature-columns.tsv", 24, 4, 0),
        ("genitive-and-plural.tsv", 24, 2, 0),
        ("subject-object.tsv", 12, 2, 0),
        ("possessed.tsv", 12, 2, 0),
        ("merged-long.xlsx", 6, 3, 0),
        ("merged-wide.xlsx", 12, 3, 0),
        ("written-by-r.csv", 3, 1, 1),
        ("defective-long.tsv", 10, 1, 2),
        ("defective-wide.csv", 91, 4, 24),
        ("no-form-marks.tsv", 7, 2, 5),
        ("clitics.tsv", 18, 3, 0),
    ],
)
def test_the_sample_tables(inputs, name, rows, cells, without_form):
    facts = describe(load_corpus(inputs / "tables" / name))
    assert (sum(facts["splits"].values()), facts["cells"], facts["rows_without_form"]) == (rows, cells, without_form)
    assert facts["conflicting_rows"] == 0


@pytest.mark.parametrize(
    ("header", "first", "second", "cells"),
    [
        ("lemma\tform\tKasus\tNumerus\n", "Gen\tSg", "Dat\tPl", {"GEN;SG", "DAT;PL"}),
        ("lemma\tform\tslot\tother\n", "gen\tsg", "dat\tpl", {"GEN;SG", "DAT;PL"}),
        ("lemma\tform\tseries\tgloss\n", "QA\tx", "QB\ty", {"QA", "QB"}),
        ("lemma\tform\ttags\tcase\n", "N;PL\tGEN", "N;PL\tDAT", {"N;GEN;PL", "N;DAT;PL"}),
        ("lemma\tform\ttense\tperson\n", "PST\t1.0", "PST\tNA", {"PST;1", "PST"}),
        ("lemma\tform\tsubject\tobject\n", "1\t2", "2\t1", {"OBJECT=2;SUBJECT=1", "OBJECT=1;SUBJECT=2"}),
        ("lemma\tform\tgender\tloan\n", "m\tT", "f\tF", {"M", "F"}),
        ("lemma\tform\tfeatures\tsubject\n", "PL\t1", "PL\t2", {"PL"}),
        ("lemma\tform\ttense\tnegated\n", "PST\tTRUE", "PST\tFALSE", {"PST;NEGATED", "PST"}),
        ("lemma\tform\tgender\tFunktion\n", "m\twer", "m\twessen", {"M;WER", "M;WESSEN"}),
        ("lemma\tform\tfeatures\ttown\n", "PL\tUlm", "PL\tKiel", {"PL"}),
        ("", "GEN\tSG", "DAT\tPL", {"GEN;SG", "DAT;PL"}),
        ("lemma\tform\tfeatures\tdialect\n", "PL\tNORTH", "PL\tSOUTH", {"PL"}),
        ("lemma\tform\tfeatures\tperson\n", "PL\tAnna", "PL\tBoris", {"PL"}),
        ("lemma\tform\tfeatures\tgender\n", "SG\tm", "PL\tm", {"SG", "PL"}),
    ],
)
def test_which_columns_hold_features(file, header, first, second, cells):
    assert cells_of(file(header + for_each_stem("{0}\t{0}a\t" + first, "{0}\t{0}u\t" + second))) == cells


def test_feature_columns_can_be_named_and_serve_wide_tables(inputs, file):
    table = inputs / "tables/feature-columns.tsv"
    assert cells_of(table, columns="features=number") == {"SG", "PL"}
    assert cells_of(table, columns="features=case+number") == {"NOM;SG", "GEN;SG", "NOM;PL", "DAT;PL"}
    wide = file("lemma\ttense\tSG\tPL\n" + for_each_stem("{0}\tPRS\t{0}a\t{0}e", "{0}\tPST\t{0}ta\t{0}te"))
    assert cells_of(wide) == {"PRS;SG", "PRS;PL", "PST;SG", "PST;PL"}


def test_input_rows_and_predictions_have_their_features_in_columns_too(inputs, file, tmp_path):
    table = inputs / "tables/feature-columns.tsv"
    morpholens.train(table, tmp_path / "run", architecture="analogy", language="de")
    model = morpholens.load(tmp_path / "run")
    asked = read_rows(
        file("lemma\tgender\tcase\tnumber\tanimacy\nbad\tm\tDAT\tPL\tinan\n"), required=(), model=model.description
    )
    assert model.inflect(asked["lemma"], asked["features"]) == ["baden"]
    gold = load_corpus(table)
    answers = with_standard_cells(read_predictions(table, gold=gold), gold.language)
    lined_up = align(answers, gold.split("all"), "answers")
    assert lined_up["prediction"].equals(lined_up["form"])


def test_a_column_of_inflected_words_beside_a_plural_is_a_cell_whatever_its_name(file):
    assert cells_of(file("lemma\tplural\tn\n" + for_each_stem("{0}\t{0}t\t12"))) == {""}
    assert cells_of(file("lemma\tplural\tpartitiivi\n" + for_each_stem("{0}\t{0}t\t{0}ta"))) == {"PLURAL", "PARTITIIVI"}


def test_a_wide_table_keeps_the_neuter_and_the_direction_of_an_arrow(file):
    nouns = file("Singular\tGenus\tGenitiv\tPlural\tBedeutung\nHaus\tn\tHauses\tHäuser\thouse\n")
    assert cells_of(nouns, language="de") == {"GENITIV;NEUT", "PLURAL;NEUT"}
    assert cells_of(file("lemma\t1SG > 2SG\t2SG > 1SG\nona\tnakuona\tunaniona\n")) == {"⟨1SG>2SG⟩", "⟨2SG>1SG⟩"}


def test_short_roots_are_found_in_their_forms(inputs, file):
    assert paradigms_of_grid(read_grid(inputs / "tables/short-roots.tsv"), None, ())[0].cells == ["1s", "2s", "1p"]
    assert cells_of(file("lemma\twe\tthey\nsp\ttunalispkeni\twanalispkeni\n")) == {"WE", "THEY"}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("1SG > 2SG", "2SG > 1SG"),
        ("1SG => 2SG", "2SG => 1SG"),
        ("N;PL;POSS;1;SG", "N;SG;POSS;1;PL"),
        ("V;CAUS;PASS", "V;PASS;CAUS"),
        ("V;CAUS", "V;CAUS;CAUS"),
        ("V;3s", "V;3S"),
        ("N;LOC", "N;PREP"),
        ("N;PL", "N;poss=PL"),
        ("ARG(1,2)", "ARG(2,1)"),
    ],
)
def test_spellings_whose_forms_differ_stay_apart_in_data_model_and_export(file, tmp_path, first, second):
    table = file("lemma\tfeatures\tform\n" + for_each_stem("{0}\t" + first + "\t{0}a", "{0}\t" + second + "\t{0}u"))
    corpus = load_corpus(table, ReadOptions(language="ru"))
    cells = corpus.split("all")["features"][:2].tolist()
    assert cells[0] != cells[1]
    morpholens.train(table, tmp_path / "run", architecture="analogy", language="ru")
    model = morpholens.load(tmp_path / "run")
    assert model.inflect(["zem"] * 4, [first, second, *cells]) == ["zema", "zemu"] * 2
    assert load_corpus(table, saved=SavedOptions.of(model.description)).checksum == corpus.checksum
    assert load_corpus(corpus.splits, ReadOptions(language="ru")).checksum == corpus.checksum


def test_spellings_merge_unless_forms_or_roles_differ(file):
    same = for_each_stem("{0}\t{0}a\tV;PST", "{0}\t{0}a\tpst v")
    assert cells_of(file(same)) == {"V;PST"}
    sparse = "ev\tevlerim\tN;PL;POSS;1;SG\nel\telimiz\tN;SG;POSS;1;PL\nal\tbenal\t1SG > 3SG\n"
    assert cells_of(file(sparse)) == {"⟨N,PL,POSS,1,SG⟩", "⟨N,SG,POSS,1,PL⟩", "⟨1SG>3SG⟩"}


def test_a_model_reads_only_the_literal_cells_that_it_was_trained_on(inputs, tmp_path):
    morpholens.train(inputs / "tables/subject-object.tsv", tmp_path, architecture="analogy")
    assert morpholens.inflect(tmp_path, ["spkfl"], "2sg>1sg") == ["unanispkfl"]
    with pytest.raises(InputError, match="unknown tag"):
        morpholens.inflect(tmp_path, ["spkfl"], "> 1SG 2SG")
    assert standard_cell("⟨2SG>1SG⟩", get_language(None), keep=["1SG", "2SG", ">"]) == "1SG;2SG;>"


@pytest.mark.parametrize("mark", ["NA", "NaN", "nan", "<NA>", "NULL", "None", "\\N", ".", "#N/A", "#REF!", "[?]", "Ø"])
def test_a_mark_is_counted_and_a_word_like_it_stays(file, caplog, mark):
    table = file(f"lemma\tform\nMilch\t{mark}\nBanane\t{mark}\nnan\tnan\nnulle\tnull\nNA\tNA\n-\t-\n")
    with caplog.at_level("INFO", "morpholens"):
        corpus = load_corpus(table)
    assert (corpus.split("all")["form"].tolist(), corpus.rows_without_form) == (["nan", "null", "NA", "-"], 2)
    assert "left out 2 row(s)" in caplog.text
    assert len(read_rows(table)) == 6


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("row_names", ['"",', ""])
def test_quotes_tell_a_word_from_a_missing_value(file, separator, row_names):
    text = row_names + '"lemma","features","form"\n"1","Milch","PL",NA\n"2","Sodium",NA,"NA"\n'
    assert rows_of(file(text.replace(",", separator))) == [["Sodium", "", "NA"]]


def test_a_mark_is_neither_a_blank_to_fill_nor_a_variant(inputs, file):
    slots = paradigms_of_grid(read_grid(inputs / "tables/defective-wide.csv"), None, ())[0].slots()
    assert set(slots.loc[slots["form"] == "", "lemma"]) == {"ruiner", "inventer", "griller"}
    assert "#DEF#" not in set(slots["form"])
    assert rows_of(file("lemma\tform\ndream\t?/dreamt\n"), variants="/") == [["dream", "", "dreamt"]]


@pytest.mark.parametrize("layout", ["{0}\t{2}\t{1}", "{2}"])
def test_answers_to_a_whole_gold_file_line_up(inputs, file, layout):
    table = inputs / "tables/defective-long.tsv"
    lines = table.read_text(encoding="utf-8").splitlines()
    rows = [line.split("\t") for line in [lines[-1], *lines[1:-1]]]
    gold = load_corpus(file("".join("\t".join(row) + "\n" for row in rows), "gold.tsv"))
    answers = file("".join(layout.format(lemma, cell, lemma + "ed") + "\n" for lemma, cell, _ in rows))
    lined_up = align(read_predictions(answers, gold=gold), gold.split("all"), "answers")
    assert lined_up["prediction"].tolist() == lined_up["form"].tolist() == [row[2] for row in rows[1:-1]]


def test_predictions_for_rows_without_a_gold_form_are_not_scored():
    table = pd.DataFrame({"lemma": ["must", "go"], "form": ["—", "went"], "prediction": ["musted", "-"], "seed": 3})
    assert read_predictions(table)[["prediction", "seed"]].values.tolist() == [["-", "3"]]
    assert read_predictions(pd.DataFrame({"prediction": ["a", None, "b", ""]}))["prediction"].tolist() == [
        "a",
        "",
        "b",
        "",
    ]


def test_clitics_are_forms(inputs, file):
    table = inputs / "tables/clitics.tsv"
    assert morpholens.evaluate(table, table).iloc[0][["correct", "total"]].tolist() == [18, 18]
    assert rows_of(file("sp\tni=sp=ka\nlm\tni=lm=ka\n"))[0] == ["sp", "", "ni=sp=ka"]
    assert rows_of(file("sp\tnum=PL\tsp=ka\n")) == [["sp", "PL", "sp=ka"]]


def test_a_lost_word_is_refused_by_its_cell(inputs, tmp_path, file):
    with pytest.raises(InputError, match=r"cell C3 .*#NAME\?"):
        load_corpus(inputs / "tables/error-cells.xlsx")
    with pytest.raises(InputError, match="cell C2 holds a formula"):
        load_corpus(workbook(tmp_path / "a.xlsx", [["lemma", "SG", "PL"], ["pana", "pana", "=ku"]]))
    with pytest.raises(InputError, match=r"line 2: #NAME\?"):
        load_corpus(file("lemma\tform\n#NAME?\tkua\n"))
    in_a_note = workbook(tmp_path / "b.xlsx", [["lemma", "form", "note"], ["a", "as", "#REF!"], ["b", "#N/A", None]])
    assert rows_of(in_a_note) == [["a", "", "as"]]


def test_a_merged_title_and_merged_headings(tmp_path):
    rows = [["Nouns"], ["lemma", "SG", None, "PL"], [None, "NOM", "GEN", "NOM", "GEN"], ["Tag", "Tag", "Tags", "Tage"]]
    table = workbook(tmp_path / "a.xlsx", rows, ["A1:E1", "A2:A3", "B2:C2", "D2:E2", "D4:E4"])
    forms = {cell: form for _, cell, form in rows_of(table)}
    assert forms == {"NOM;SG": "Tag", "GEN;SG": "Tags", "NOM;PL": "Tage", "GEN;PL": "Tage"}


def test_a_workbooks_escapes_are_read_back(tmp_path):
    table = workbook(tmp_path / "a.xlsx", [["lemma", "form"], ["a_x0001_b", "a_x0041_b"]])
    assert rows_of(table) == [["a\x01b", "", "a_x0041_b"]]


def test_a_shared_tasks_folder(file, tmp_path):
    file(for_each_stem("{0}\t{0}=ku\tV;1;SG"), "tur_small.train")
    file("bim\tbim=ku\tV;1;SG\tchecked\nbom\t\tV;1;SG\nbum\tbum=ku\tV;1;SG\n", "tur.dev")
    file("bim\tbim=ku\tV;1;SG\t4.5\n", "tur.judgements.dev")
    file("zem\tV;1;SG\n", "tur.test")
    assert load_corpus(tmp_path).record["rows"] == {"train": 12, "validation": 2, "test": 0}
    file("zem\tzem=ku\tV;1;SG\n", "tur.gold")
    corpus = load_corpus(tmp_path)
    assert corpus.split("test")[ROW].values.tolist() == [["zem", "V;1;SG", "zem=ku"]]
    assert {path.name for path in corpus.files} == {"tur_small.train", "tur.dev", "tur.gold"}
    file(for_each_stem("{0}\t{0}=ku\tV;1;SG"), "tur_large.train")
    with pytest.raises(InputError, match="could be the"):
        load_corpus(tmp_path)


def test_the_columns_after_a_shared_tasks_third_ride_along(shared):
    rows = read_rows(shared / "data/sigmorphon/2021Task0/part2/eng.dev")
    assert rows.iloc[1].tolist() == ["l ɔː n ʃ", "V;PST;1;SG", "l ɔː n ʃ t", "launch", "launched"]


def test_spaces_may_separate_a_lemma_a_form_and_its_tags(file):
    assert rows_of(file("walk walked V;PST\ngo  went V;PST\n")) == [
        ["walk", "V;PST", "walked"],
        ["go", "V;PST", "went"],
    ]


def test_built_in_data_keeps_its_marks_in_an_export_and_in_predictions(shared, tmp_path):
    corpus = load_corpus("dankers2021")
    assert load_corpus(morpholens.data_export("dankers2021", tmp_path / "data")).checksum == corpus.checksum
    answers = corpus.split("test").assign(prediction="x")
    assert len(read_predictions(answers)) < len(read_predictions(answers, gold=corpus)) == 6571


def test_class_labels_are_read_by_name(tmp_path):
    label = datasets.ClassLabel(names=["N", "SG", "PL"])
    for feature, value, cell in ((label, 2, "PL"), (datasets.List(label), [0, 2], "N;PL"), (label, -1, "")):
        data = datasets.Dataset.from_dict({"lemma": ["a"], "features": [value], "form": ["as"]})
        data = data.cast_column("features", feature)
        data.to_parquet(tmp_path / "a.parquet")
        assert rows_of(data) == rows_of(tmp_path / "a.parquet") == [["a", cell, "as"]]


@pytest.mark.parametrize(
    "encoding", ["latin-1", "utf-8-sig", "mac_roman", "cp850", "windows-1252", "utf_16_be", "utf-32"]
)
def test_any_name_of_an_encoding(tmp_path, encoding):
    (tmp_path / "a.csv").write_bytes("lemma,form\nBär,Bären\n".encode(encoding))
    assert rows_of(tmp_path / "a.csv", encoding=encoding) == [["Bär", "", "Bären"]]
    with pytest.raises(InputError, match="unknown"):
        rows_of(tmp_path / "a.csv", encoding="rot13")


def test_a_quoted_line_break_in_excels_tsv(file):
    rows = read_rows(file('lemma\tnote\tform\r\na\t"one\ntwo"\tas\r\nb\t\tbs\r\n'))
    assert (rows["note"].tolist(), rows.index.tolist()) == (["one\ntwo", ""], [2, 4])
    assert read_rows(file('lemma\tform\n"a\tas\nb\tbs"\n'))["lemma"].tolist() == ['"a', "b"]


def test_a_code_fence_and_a_column_without_a_heading(file):
    rows = read_rows(file("```csv\nlemma,form,\na,as,checked\n```\n"), required=("lemma",))
    assert rows.values.tolist() == [["a", "", "as", "checked"]]
    with pytest.raises(InputError, match="holds no rows"):
        read_predictions(file(""))


def test_a_json_array(file):
    records = [{"lemma": "a", "form": "as", "features": ["N", "PL"]}, {"lemma": "b", "form": "bs", "features": None}]
    assert rows_of(file(json.dumps(records, indent=1), "a.json")) == [["a", "N;PL", "as"], ["b", "", "bs"]]
    with pytest.raises(InputError, match="item 2"):
        rows_of(file(json.dumps([records[0], 3]), "a.json"))


def test_a_frame_with_an_index_missing_values_and_arrays():
    wide = pd.DataFrame({"lemma": ["kat", "lum"], "SG": ["kata", pd.NA], "PL": [np.nan, "lumit"]}, dtype=object)
    assert sorted(rows_of(wide.set_index("lemma"))) == [["kat", "SG", "kata"], ["lum", "PL", "lumit"]]
    long = pd.DataFrame({"lemma": ["a"], "features": [np.array(["N", "PL"])], "form": ["as"], "date": [pd.NaT]})
    assert read_rows(long).values.tolist() == [["a", "N;PL", "as", ""]]


def test_the_users_spelling_is_kept(inputs):
    decomposed = unicodedata.normalize("NFD", "Häuser")
    table = inputs / "nouns-decomposed.tsv"
    rows, spelling = read_rows_and_spelling(table)
    assert "Häuser" in set(rows["form"])
    assert spelling.restore("Häuser") == read_grid(table).spelling.restore("Häuser") == decomposed
    corpus = load_corpus(table)
    assert decomposed in [form for split in corpus.to_datasets().values() for form in split["form"]]
    assert load_corpus(corpus.to_datasets()).checksum == corpus.checksum
    assert load_corpus(inputs / "nouns.tsv").spelling.restore("Häuser") == "Häuser"
