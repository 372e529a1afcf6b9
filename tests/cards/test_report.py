"""The pages, in a real browser."""

import re
import shutil
import subprocess

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from toy import toy_rows

import morpholens
from morpholens.cards.exports import as_latex
from morpholens.cards.report import Table
from morpholens.core.rows import ROW
from morpholens.dataset_scripts.tables import read_rows

HOSTILE = '<img src=x onerror="alert(1)">'
DECIMAL = re.compile(r"-?\d+\.\d+")
# For each figure on show: whether it has a title, and its size as a share of that at which it was drawn.
FIGURES = """[...document.querySelectorAll("svg")].filter(svg => svg.checkVisibility()).map(svg =>
    [Boolean(svg.querySelector(".role-title-text")?.textContent), svg.clientWidth / svg.width.baseVal.value])"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    with browser.new_page(offline=True) as page:
        problems = []
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on(
            "request",
            lambda request: request.url.startswith(("file:", "data:", "blob:")) or problems.append(request.url),
        )
        yield lambda path: page.goto(path.as_uri()) and page
        assert not problems


def shown_lemmas(page):
    return page.locator(".error-browser td.lemma").all_inner_texts()


def test_the_error_table_filters_and_keeps_text_as_text(visit, inputs, tmp_path):
    rows = read_rows(inputs / "awkward.tsv")
    rows = rows.assign(prediction=rows["form"] + "</script>")
    rows.loc[2, ["features", "prediction"]] = HOSTILE, "null"
    morpholens.errors(rows, out=tmp_path / "errors.html")
    page = visit(tmp_path / "errors.html")
    assert shown_lemmas(page) == rows["lemma"].tolist()
    assert page.locator("b, img").count() == 0
    page.fill("input", "<B>tag")
    assert shown_lemmas(page) == ["<b>Tag"]
    page.fill("input", "")
    page.select_option("[name=category]", "unchanged")
    assert shown_lemmas(page) == ["null"]


@pytest.fixture
def errors_page(visit, tmp_path):
    """Of 60 German errors, 40 are in the class -s."""
    lemmas = [f"{first}{second}o" for first in "bdfgkl" for second in "aeimnprstu"]
    forms = [lemma + ("s" if i % 3 else "n") for i, lemma in enumerate(lemmas)]
    rows = pd.DataFrame({"lemma": lemmas, "features": "NEUT", "form": forms, "prediction": [f"{x}er" for x in lemmas]})
    rows.to_csv(tmp_path / "answers.csv", index=False)
    morpholens.errors(tmp_path / "answers.csv", language="de", out=tmp_path / "errors.html")
    return visit(tmp_path / "errors.html")


def test_filters_and_order_come_back_with_the_address(errors_page, tmp_path):
    page = errors_page
    page.select_option("[name=class]", "-s")
    page.get_by_role("button", name="lemma").focus()
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    lemmas = shown_lemmas(page)
    assert page.inner_text("output").startswith("40 of 60") and lemmas == sorted(lemmas, reverse=True)
    (tmp_path / "other.html").write_text("<link rel=icon href=data:,>")
    address = page.url
    page.goto((tmp_path / "other.html").as_uri())
    for come_back in (page.go_back, page.reload, lambda: page.goto(address)):
        come_back()
        assert shown_lemmas(page) == lemmas and page.input_value("[name=class]") == "-s"
    page.fill("input", "class")  # Only words are searched, and not the category wrong-class.
    assert not shown_lemmas(page)


def test_a_page_alone_names_its_system_and_exports_what_it_shows(errors_page):
    page = errors_page
    assert page.title() == "Errors of answers.csv"
    page.select_option("[name=class]", "-s")
    with page.expect_download() as saved:
        page.click("[name=export]")
    rows = pd.read_csv(saved.value.path())
    assert len(rows) == 40 and set(rows["class"]) == {"'-s"} and rows["form"].str.endswith("s").all()
    with page.expect_download() as saved:
        page.get_by_label("All errors as TSV").click()
    assert saved.value.suggested_filename.endswith("all-errors-answers-csv.tsv")
    assert pd.read_csv(saved.value.path(), sep="\t")["inflection_class"].value_counts()["-s"] == 40


def test_printing_shows_every_error_and_every_folded_table(errors_page):
    count = "[document.querySelectorAll('td.lemma').length, document.querySelectorAll('details:not([open])').length]"
    errors_page.evaluate(f"addEventListener('beforeprint', () => window.printed = {count})")
    on_screen = errors_page.evaluate(count)
    errors_page.pdf()
    assert errors_page.evaluate("printed") == [60, 0] != on_screen == errors_page.evaluate(count)


def test_arabic_is_marked_by_whole_letters_and_reads_from_the_right(visit, tmp_path):
    rows = pd.DataFrame([("كِتَاب", "N;PL", "كُتُب", "كَتُب")], columns=[*ROW, "prediction"])
    morpholens.errors(rows, out=tmp_path / "errors.html")
    form = visit(tmp_path / "errors.html").locator("td.form")
    assert form.locator("del").inner_text() == "كُ"
    assert form.locator("del").bounding_box()["x"] > form.locator("bdi").bounding_box()["x"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("study"), toy_rows(1200)
    rows = rows.assign(form=rows["form"].mask(rows.index % 9 == 0, rows["lemma"] + "s"))
    rows.to_csv(folder / "rows.csv", index=False)
    return morpholens.study(folder / "rows.csv", folder / "study", language="de", epochs=10).parent


def test_a_study_has_every_section_that_applies(visit, study):
    page = visit(study / "report.html")
    sections = [section.get_attribute("id") for section in page.locator("section").all()]
    expected = "findings systems data accuracy learning classes-over-training reliance enforced errors wug probes"
    assert sections == [*expected.split(), "sites", "interventions", "interchange", "erasure", "methods"]
    accuracy = morpholens.evaluate(study / "lstm", study.parent / "rows.csv")["accuracy"][0]
    assert f"lstm\t{accuracy:.1%}" in page.inner_text("#systems table")
    assert "Of 5 systems" in page.inner_text("#findings") and 0 < page.locator(".headlines > li").count() <= 6
    assert {"lstm", "transducer"} <= set(page.locator("#accuracy .wide").first.locator("text").all_text_contents())
    assert page.locator("#probes [aria-roledescription=circle] title").count()
    terms = page.locator("section > .terms dt, #findings dt").all_text_contents()
    assert len(terms) == len(set(terms)) and {"seed", "macro F1"} <= set(terms)
    methods = page.inner_text("#methods")
    assert "lstm, an LSTM" in methods and "at most 10 epochs, 1 seed" in methods and "Berko, J. 1958" in methods


@pytest.mark.parametrize("width", [1280, 390])
def test_each_finding_leads_to_its_numbers_and_each_figure_is_legible(visit, study, width):
    page = visit(study / "report.html")
    page.set_viewport_size({"width": width, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    links = page.locator("#findings a[href*='-finding-']").all()
    assert len(links) > 10
    for link in links:
        sentence, anchor = link.evaluate("link => [link.parentElement.firstChild.textContent, link.hash]")
        link.dispatch_event("click")
        box = page.locator(f"{anchor} td").nth(3).bounding_box()
        assert 0 <= box["y"] < 800 and box["x"] + box["width"] <= width
        rows = " ".join(page.locator(f"tr[id^='{anchor[1:-1]}']").all_inner_texts())
        assert set(DECIMAL.findall(sentence)) <= set(DECIMAL.findall(rows)), sentence
    figures = page.evaluate(FIGURES)
    assert len(figures) > 20 and all(titled and scale > 0.9 for titled, scale in figures)


def test_exported_files_are_named_for_their_content_and_the_tables_compile(visit, study, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    links = visit(study / "report.html").locator("figcaption a")
    files = [study / name for name in links.evaluate_all("links => links.map(link => link.getAttribute('href'))")]
    assert set(files) == {*study.glob("figures/*"), *study.glob("tables/*")}
    assert study / "figures/systems-1-test-accuracy-of-each-system-rows-csv.pdf" in files
    starts = {".pdf": b"%PDF", ".png": b"\x89PNG", ".tex": b"\\begin{table}", ".tsv": b""}
    assert all(file.read_bytes().startswith(starts[file.suffix]) for file in files)
    awkward = Table(pd.DataFrame({"a_b": ["[x] 5% & \\input{y} #$^", "--~"] * 50}), "50% of {x}_y")
    tables = [as_latex(awkward), *(file.read_text(encoding="utf-8") for file in files if file.suffix == ".tex")]
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "all.tex").write_text("\n\\clearpage\n".join([preamble, *tables, r"\end{document}"]), encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-draftmode", "all.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert log.returncode == 0 and "Overfull" not in log.stdout and "too large" not in log.stdout, log.stdout[-2000:]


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
    page.select_option("[name=system]", "lstm")
    assert shown_lemmas(page) == rows["lemma"].tolist()[:25]
