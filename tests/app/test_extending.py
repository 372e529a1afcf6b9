"""Each row of "What a change costs" in docs/development.md. That of an architecture is in tests/modeling."""

import json

import pandas as pd
import pytest
import toy_analysis
from toy import toy_rows
from toy_system import ByGender

import morpholens
from morpholens import languages
from morpholens.cli import app, command_of
from morpholens.experiments.study import command


def feminines_unchanged(lemmas, features):
    return [lemma if gender == "FEM" else lemma + "s" for lemma, gender in zip(lemmas, features, strict=True)]


def test_an_analysis_is_one_file_one_list_and_its_command(trained, toy_file, tmp_path, monkeypatch, cli):
    test = morpholens.load_data(toy_file)["test"].to_pandas()
    result = toy_analysis.copies(feminines_unchanged, toy_file, out=tmp_path / "copies.html")
    (finding,) = result.findings
    assert (finding.estimate.value, result.attrs["words"]) == ((test["features"] == "FEM").mean(), len(test))
    assert result.set_index("features")["share"].to_dict() == {"FEM": 1, "MASC": 0, "NEUT": 0}
    for page in ((tmp_path / "copies.html").read_text(encoding="utf-8"), result._repr_html_()):
        assert str(finding) in page and "<svg" in page

    monkeypatch.setattr(app, "registered_commands", [])
    app.command()(command_of(toy_analysis.copies))
    run = trained("analogy", epochs=None)
    assert "In 0.0% (" in cli("copies", run, toy_file, "--cell", "FEM").out
    assert cli("copies", run, toy_file, "--json").json["findings"][0]["kind"] == "CopiesLemma"

    monkeypatch.setattr(command, "ANALYSES", [toy_analysis.IN_A_STUDY])
    report = morpholens.study(toy_file, tmp_path / "study", model=feminines_unchanged)
    record = json.loads((report.parent / "record.json").read_text(encoding="utf-8"))
    assert (
        str(finding) in record["findings"] and record["finding_data"][-1]["estimate"]["value"] == finding.estimate.value
    )
    assert str(finding) in report.read_text(encoding="utf-8") and any(
        report.parent.glob("figures/copying-1-unchanged-lemmas-*.pdf")
    )
    assert "leaves the lemma as it is" in (report.parent / "atp/README.md").read_text(encoding="utf-8")


def test_a_kind_of_system_is_one_file(toy_file, tmp_path):
    system, test = ByGender(), morpholens.load_data(toy_file)["test"].to_pandas()
    takes_zero = (test["lemma"] == test["form"]).sum()
    overall = morpholens.evaluate(system, toy_file).query("by == 'all'").set_index("seed")["correct"]
    assert [overall[1], overall[2]] == [100 - takes_zero, 100 - takes_zero - (test["features"] == "NEUT").sum()]
    assert morpholens.errors(system, toy_file)["seed"].value_counts().sort_index().tolist() == [
        100 - overall[1],
        100 - overall[2],
    ]
    wugs = morpholens.wug(system, language="de").query("features == 'NEUT'")
    assert wugs.groupby("seed")["class"].unique().map(list).to_dict() == {1: ["-s"], 2: ["-e"]}
    for analysis in (morpholens.probe, morpholens.intervene):
        with pytest.raises(morpholens.MissingCapability, match="by gender lacks the capability 'activations'"):
            analysis(system, toy_file)
    page = morpholens.study(toy_file, tmp_path, model=system, language="de").read_text(encoding="utf-8")
    assert all(f'id="{name}"' in page for name in ("systems", "accuracy", "reliance", "enforced", "errors", "wug"))
    assert all(f"lacks the capability &#39;{name}&#39;" in page for name in ("kept epochs", "activations"))


def test_a_language_is_one_toml_file(tmp_path, monkeypatch):
    (tmp_path / "qaa.toml").write_text(
        'names = ["toyish"]\nvowels = "aw"\n[tag_aliases]\nMANY = "PL"\n'
        '[classes]\nname = "Toyish plurals"\ntags = ["PL"]\nignore_diacritics = false\n'
        'patterns = [["suffix", "~", "~ni"], ["ablaut", "~{V}~", "~{V}~"]]\n'
    )
    monkeypatch.setattr(languages, "FOLDER", tmp_path)
    rows = pd.concat(
        [toy_rows(9).assign(form=lambda rows: rows["lemma"] + "ni"), toy_rows(1).assign(lemma="tak", form="twk")]
    )
    shown = morpholens.data_show(rows.assign(features="many"), language="toyish")
    assert dict(zip(shown["class"], shown["count"], strict=True)) == {"suffix": 9, "ablaut": 1}
    assert (shown.attrs["language"], shown.attrs["features"]) == ("qaa", {"PL": 10})
