"""The pages, in a real browser."""

import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from toy import toy_rows

import morpholens
from morpholens.core.rows import ROW
from morpholens.dataset_scripts.tables import read_rows

HOSTILE = '<img src=x onerror="alert(1)">'


@pytest.fixture
def visit():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        page, problems = playwright.chromium.launch(executable_path=chromium).new_page(offline=True), []
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))
        yield lambda path: page.goto(path.as_uri()) and page
        assert not problems


def test_the_error_table_filters_and_keeps_text_as_text(visit, inputs, tmp_path):
    rows = read_rows(inputs / "awkward.tsv")
    rows = rows.assign(prediction=rows["form"] + "</script>")
    rows.loc[2, ["features", "prediction"]] = HOSTILE, "null"
    morpholens.errors(rows, out=tmp_path / "errors.html")
    page = visit(tmp_path / "errors.html")
    shown = page.locator(".error-browser tbody tr:visible td:first-child")
    assert shown.all_inner_texts() == rows["lemma"].tolist()
    assert page.locator("b, img").count() == 0
    page.fill("input", "<B>tag")
    assert shown.all_inner_texts() == ["<b>Tag"]
    page.fill("input", "")
    page.select_option("[name=category]", "unchanged")
    assert shown.all_inner_texts() == ["null"]


def test_a_study_has_every_section_that_applies(visit, tmp_path, cli):
    rows = toy_rows(1200)
    rows.assign(form=rows["form"].mask(rows.index % 9 == 0, rows["lemma"] + "s")).to_csv(
        tmp_path / "rows.csv", index=False
    )
    study = ("study", tmp_path / "rows.csv", "--language", "de", "--epochs", 10, "--out", tmp_path / "study")
    assert cli(*study).out.strip() == str(tmp_path / "study/report.html")
    assert "--overwrite" in cli(*study, status=2).err
    page = visit(tmp_path / "study/report.html")
    sections = [section.get_attribute("id") for section in page.locator("section").all()]
    expected = "findings systems data accuracy learning classes-over-training reliance enforced errors wug probes"
    assert sections == [*expected.split(), "interventions"]
    accuracy = morpholens.evaluate(tmp_path / "study/lstm", tmp_path / "rows.csv")["accuracy"][0]
    assert f"lstm\t{accuracy:.1%}" in page.inner_text("#systems table")
    assert "Of 5 systems" in page.inner_text("#findings li")
    assert all(page.locator(f"#{section} svg").count() for section in sections[1:])
    files = [tmp_path / "study" / link.get_attribute("href") for link in page.locator("figcaption a").all()]
    assert len(files) == 2 * page.locator("figure").count()
    starts = {".pdf": b"%PDF", ".png": b"\x89PNG", ".tex": b"\\begin", ".tsv": b""}
    assert all(file.read_bytes().startswith(starts[file.suffix]) for file in files)
    for browser in page.locator(".error-browser").all():
        browser.locator("input").fill("no such word")
        assert browser.locator("output").inner_text().startswith("0 of")
    assert page.locator("#probes [aria-roledescription=circle] title").first.text_content() in set(rows["lemma"])


@pytest.mark.parametrize("features", ["", "PL"])
def test_a_study_of_ten_rows_says_what_it_skipped(tmp_path, cli, features):
    rows = pd.DataFrame([(letter, features, letter + "s") for letter in "abcdefghij"], columns=ROW)
    rows.to_csv(tmp_path / "ten.csv", index=False)
    assert "Skipped probes" in cli("study", tmp_path / "ten.csv", "--epochs", 3, "--out", tmp_path / "study").err
    assert 'id="accuracy"' in (tmp_path / "study/report.html").read_text(encoding="utf-8")


def test_a_study_keeps_awkward_text_as_text(visit, inputs, tmp_path):
    rows = read_rows(inputs / "awkward.tsv")
    rows = pd.concat([rows, rows.assign(features=HOSTILE, form=rows["form"] + "<i>")])
    test = rows.assign(form=rows["form"] + "</script>ب日ж")
    page = visit(morpholens.study({"train": rows, "validation": rows, "test": test}, tmp_path, epochs=1))
    assert page.locator("b, i, img").count() == 0
    shown = page.locator(".error-browser").first.locator("tbody td:first-child").all_inner_texts()
    assert shown == rows["lemma"].tolist()
