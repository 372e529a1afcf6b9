import re
from zipfile import ZipFile

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.styles import Font
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.formula import ArrayFormula

from morpholens import InputError
from morpholens.dataset_scripts.blanks import check_formats, write_filled

SHEET = "xl/worksheets/sheet2.xml"
ROWS = [["lemma", "N;SG", "N;PL", "N;DU"], ["kat", None, "kats", None], ["pes", "pes", None, None]]
ANSWERS = {(2, 1): "=kat", (2, 3): " a<b&c", (3, 2): "007", (3, 3): "pesä"}
FILLED = [ROWS[0], ["kat", "=kat", "kats", " a<b&c"], ["pes", "pes", "007", "pesä"]]


def parts_of(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def workbook(path, prepare=lambda sheet: None, rewrite=lambda xml: xml):
    """With a second sheet, a chart, a comment, validation, a formula's stored value, a picture and macros."""
    book = openpyxl.Workbook()
    book.active["A1"] = "=COUNTA('Q&A'!B2:D3)"
    sheet = book.create_sheet("Q&A")
    for row in ROWS:
        sheet.append(row)
    sheet["B2"].font = Font(italic=True)
    sheet["B2"].comment = Comment("ask again", "me")
    sheet.column_dimensions["D"].font = Font(bold=True)
    sheet.add_data_validation(DataValidation(type="textLength", formula1="9", operator="lessThan", sqref="B2:D3"))
    (chart := BarChart()).add_data(Reference(sheet, 2, 1, 2, 3))
    sheet.add_chart(chart, "G1")
    prepare(sheet)
    book.save(path)
    parts = parts_of(path) | {"xl/media/image1.png": b"\x89PNG", "xl/vbaProject.bin": b"macros"}
    parts["xl/worksheets/sheet1.xml"] = re.sub(rb"<v ?/>|<v></v>", b"<v>2</v>", parts["xl/worksheets/sheet1.xml"])
    parts["xl/workbook.xml"] = re.sub(rb"<calcPr[^>]*>", b"", parts["xl/workbook.xml"])
    parts[SHEET] = rewrite(parts[SHEET].decode()).encode()
    with ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def with_prefix(xml):
    return re.sub(r"<(/?)(?=\w+[ />])", r"<\1x:", xml).replace('xmlns="', 'xmlns:x="')


def without_places(xml):
    return re.sub(r'(<row|<c(?= r="[ABC][12]"| r="A3")) r="\w+"', r"\1", xml)


@pytest.mark.parametrize("rewrite", [str, with_prefix, without_places])
def test_a_filled_workbook_loses_nothing(tmp_path, rewrite):
    table, out = workbook(tmp_path / "nouns.xlsm", rewrite=rewrite), tmp_path / "filled.xlsm"
    write_filled(table, out, ANSWERS, "utf-8")
    before, after = parts_of(table), parts_of(out)
    assert list(before) == list(after)
    assert {name for name in before if before[name] != after[name]} == {SHEET, "xl/styles.xml", "xl/workbook.xml"}
    assert re.search(rb'<definedNames ?/><calcPr fullCalcOnLoad="1"', after["xl/workbook.xml"])
    book = openpyxl.load_workbook(out, data_only=True)
    sheet = book["Q&A"]
    assert [list(row) for row in sheet.values] == FILLED and book.active["A1"].value == 2
    coloured = {cell.coordinate for row in sheet for cell in row if cell.fill.patternType}
    assert coloured == {"B2", "D2", "C3", "D3"} and sheet["B2"].font.italic and sheet["D3"].font.bold
    assert sheet["B2"].comment.text == "ask again" and sheet.data_validations.count == len(sheet._charts) == 1


def test_missing_rows_and_cells_are_made_in_order(tmp_path):
    table = workbook(tmp_path / "nouns.xlsx", lambda sheet: sheet.cell(6, 3, "last"))
    write_filled(table, out := tmp_path / "filled.xlsx", {(5, 1): "a", (6, 0): "b", (7, 4): "c"}, "utf-8")
    rows = list(openpyxl.load_workbook(out, read_only=True)["Q&A"].values)
    assert [[value for value in row if value] for row in rows[3:]] == [[], ["a"], ["b", "last"], ["c"]]


@pytest.mark.parametrize(
    ("prepare", "message"),
    [
        (lambda sheet: sheet.cell(3, 3, '=""'), "C3 holds a formula"),
        (lambda sheet: sheet.cell(3, 2, ArrayFormula("B3:C3", "=A1:B1")), "C3 holds a formula"),
        (lambda sheet: sheet.merge_cells("C3:D3"), "C3:D3 are merged"),
        (lambda sheet: sheet.merge_cells("B3:C3"), "B3:C3 are merged"),
    ],
)
def test_no_formula_is_replaced_and_no_form_is_hidden(tmp_path, prepare, message):
    with pytest.raises(InputError, match=message):
        write_filled(workbook(tmp_path / "nouns.xlsx", prepare), tmp_path / "filled.xlsx", ANSWERS, "utf-8")
    assert [file.name for file in tmp_path.iterdir()] == ["nouns.xlsx"]


def test_merged_blanks_take_a_form_that_they_share(tmp_path):
    table = workbook(tmp_path / "nouns.xlsx", lambda sheet: sheet.merge_cells("C3:D3"))
    write_filled(table, out := tmp_path / "filled.xlsx", {(3, 2): "pess", (3, 3): "pess"}, "utf-8")
    assert list(openpyxl.load_workbook(out, read_only=True)["Q&A"].values)[2] == ("pes", "pes", "pess", None)


def test_a_missing_value_does_not_become_a_word_in_another_format(tmp_path):
    (table := tmp_path / "nouns.csv").write_text('"lemma","SG","PL"\n"NA",NA,NA\n')
    write_filled(table, out := tmp_path / "filled.tsv", {(2, 1): "a"}, "utf-8")
    assert out.read_text().splitlines()[1] == "NA\ta\t"


def test_macros_are_not_dropped_for_another_suffix(tmp_path):
    with pytest.raises(InputError, match=r"end in \.xlsm"):
        check_formats(tmp_path / "nouns.xlsm", tmp_path / "filled.xlsx")


def test_a_workbook_is_filled_into_text_and_text_into_a_workbook(tmp_path):
    write_filled(workbook(tmp_path / "nouns.xlsx"), text := tmp_path / "filled.csv", ANSWERS, "utf-8")
    assert [line.split(",") for line in text.read_text(encoding="utf-8").splitlines()] == FILLED
    text.write_text('lemma,note,N;PL\nkat,"two\nlines",kats\npes,=x\n')
    write_filled(text, out := tmp_path / "filled.xlsx", {(4, 2): "pess"}, "utf-8")
    rows = list(openpyxl.load_workbook(out, data_only=True).active.values)
    assert rows[1:] == [("kat", "two\nlines", "kats"), ("pes", "=x", "pess")]


@pytest.mark.parametrize(
    ("before", "after", "line", "encoding"),
    [
        ("lemma;SG;PL\r\nkät\r\n", 'lemma;SG;PL\r\nkät;NA;"a;b"\r\n', 2, "cp1252"),
        ("\ufefflemma\tSG\tPL\nkät\t \t", "\ufefflemma\tSG\tPL\nkät\tNA\ta;b", 2, "utf-16le"),
        ('"lemma","SG","PL"\n"a,\nb",NA,\n', '"lemma","SG","PL"\n"a,\nb","NA","a;b"\n', 2, "utf-8"),
        ('lemma\tSG\tPL\n\n"a\t\nb"\t\t\n', 'lemma\tSG\tPL\n\n"a\t\nb"\tNA\ta;b\n', 3, "utf-8"),
        ("lemma\tSG\tPL\nkät\n", "lemma\tSG\tPL\nkät\tNA\ta;b\n", 2, "utf-32"),
    ],
)
def test_text_changes_only_in_its_blanks(tmp_path, before, after, line, encoding):
    (table := tmp_path / "nouns.csv").write_bytes(before.encode(encoding))
    write_filled(table, out := tmp_path / "filled.csv", {(line, 1): "NA", (line, 2): "a;b"}, encoding)
    assert out.read_bytes() == after.encode(encoding)
