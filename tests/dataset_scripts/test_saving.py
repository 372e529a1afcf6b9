import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

import morpholens
from morpholens import InputError
from morpholens.dataset_scripts.saving import read_own_table, write_table

WORDS = ["NA", "null", "007", "=1+1", "-en", 'a "b", c', "r\\t", "Häuser", "_x0041_", "#N/A"]
NOTES = ["a\tb", "two\nlines", "a\r\nb", " spaced ", "\x01", "_x0041\x01", '"', '"a\\nb"', "x", "y"]
TABLE = pd.DataFrame({"lemma": WORDS, "form": WORDS, "note": NOTES, "score": [1 / 3] * 9 + [None]})


def read_workbook(path):
    header, *rows = openpyxl.load_workbook(path, data_only=True).active.values
    return pd.DataFrame(rows, columns=header).map(lambda value: unescape(value) if isinstance(value, str) else value)


READERS = {
    ".csv": lambda path: pd.read_csv(path, dtype={"lemma": str}, keep_default_na=False, na_values={"score": [""]}),
    ".JSON": lambda path: pd.DataFrame(json.loads(path.read_bytes())),
    ".jsonl": lambda path: pd.DataFrame(map(json.loads, path.read_bytes().splitlines())),
    ".parquet": pd.read_parquet,
    ".xlsx": read_workbook,
}


@pytest.mark.parametrize("suffix", READERS)
def test_each_suffix_writes_its_format(tmp_path, suffix):
    write_table(TABLE, path := tmp_path / f"rows{suffix}")
    pd.testing.assert_frame_equal(READERS[suffix](path), TABLE)


@pytest.mark.parametrize("suffix", [*READERS, ".tsv", ".out"])
def test_our_reader_takes_the_words_back(tmp_path, suffix):
    write_table(TABLE[["lemma", "form"]][1:-1], path := tmp_path / f"rows{suffix}")
    forms = [form for rows in morpholens.load_data(path).values() for form in rows["form"]]
    assert sorted(forms) == sorted(WORDS[1:-1])


@given(st.lists(st.text(st.sampled_from('\t\n\r\0"\\ntu0 ä')), min_size=1, max_size=5))
@example(NOTES)
@example([json.dumps(json.dumps("\n"))])
def test_any_text_comes_back_from_tsv_with_a_row_on_each_line(tmp_path_factory, notes):
    table = pd.DataFrame({"lemma": "a", "the\nnote": notes}, dtype="str")
    write_table(table, path := tmp_path_factory.getbasetemp() / "rows.out")
    assert [line.count(b"\t") for line in path.read_bytes().splitlines()] == [1] * (len(notes) + 1)
    pd.testing.assert_frame_equal(read_own_table(path), table)


def test_backslashes_and_quotes_in_a_stored_split_are_text(tmp_path):
    forms = ["r\\t", "r\\n", "a\\\\", '"a"', '"r\\"', '"\\u00e4"']
    (path := tmp_path / "split.tsv").write_text("".join(f"{form}\ttrain\n" for form in ["form", *forms]))
    assert read_own_table(path)["form"].tolist() == forms


def test_lists_and_mixed_columns_are_saved(tmp_path):
    table = pd.DataFrame({"categories": [["a", "b"], []], "seed": [1, "mean"]})
    for name in ("rows.json", "rows.parquet", "rows.csv"):
        write_table(table, tmp_path / name)
    assert json.loads((tmp_path / "rows.json").read_bytes()) == table.to_dict("records")
    assert pd.read_parquet(tmp_path / "rows.parquet")["seed"].tolist() == ["1", "mean"]
    assert (tmp_path / "rows.csv").read_text() == '"categories","seed"\n"a, b",1\n"","mean"\n'


def test_a_workbook_never_cuts_a_cell_short(tmp_path):
    with pytest.raises(InputError, match="32,767 characters"):
        write_table(pd.DataFrame({"note": ["a" * 40_000]}), tmp_path / "rows.xlsx")
    assert not list(tmp_path.iterdir())
