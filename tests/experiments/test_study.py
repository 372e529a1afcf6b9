import json
import math
import shutil
from dataclasses import replace

import pandas as pd
import pytest
from toy import toy_rows

import morpholens
from morpholens import InputError
from morpholens.cards.exports import as_latex
from morpholens.cards.report import Table
from morpholens.core.results import Estimate
from morpholens.dataset_scripts.corpus import load_corpus
from morpholens.experiments import reproduction, verdicts
from morpholens.experiments.dankers2021.analyses import Experiments
from morpholens.experiments.dankers2021.verdicts import interventions
from morpholens.experiments.study import command, plan
from morpholens.experiments.study.analyses import ANALYSES
from morpholens.probes.reliance.analysis import reliance
from morpholens.systems.materials import Materials
from morpholens.systems.options import AnalysisOptions

NAMED = {analysis.name: analysis for analysis in ANALYSES}
QUICK = [NAMED["systems"], NAMED["data"], NAMED["errors"]]


def test_an_interrupted_study_goes_on_and_other_data_or_settings_are_never_reused(tmp_path, monkeypatch, two_cores):
    calls, rows = [], toy_rows(200)

    def systems(*arguments):
        calls.append("systems")
        return NAMED["systems"].run(*arguments)

    def errors(*arguments):
        calls.append("errors")
        if calls.count("errors") == 1:
            raise KeyboardInterrupt
        return NAMED["errors"].run(*arguments)

    monkeypatch.setattr(
        command,
        "ANALYSES",
        [replace(NAMED["systems"], run=systems), replace(NAMED["errors"], run=errors, only_one=True)],
    )
    with pytest.raises(KeyboardInterrupt):
        morpholens.study(rows, tmp_path, epochs=1)
    written = (weights := tmp_path / "transducer/model.safetensors").stat().st_mtime_ns
    for data, options, name in (
        (rows[1:], {}, "data"),
        (rows, {"seeds": 2}, "seeds"),
        (rows, {"split_seed": 1}, "data"),
    ):
        with pytest.raises(InputError, match=f"other {name}"):
            morpholens.study(data, tmp_path, epochs=1, resume=True, **options)
    page = morpholens.study(rows, tmp_path, epochs=1).read_text(encoding="utf-8")
    assert calls == ["systems", "errors", "errors"] and weights.stat().st_mtime_ns == written
    assert 'id="systems"' in page and 'id="errors"' in page and 'id="probes"' not in page
    (tmp_path / "figures/mine.png").write_text("mine")
    monkeypatch.setattr(command, "ANALYSES", [NAMED["data"]])
    morpholens.study(rows[1:], tmp_path, epochs=1, overwrite=True)
    figures = sorted(file.name[:6] + file.suffix for file in (tmp_path / "figures").glob("*-*"))
    assert figures == ["data-1.pdf", "data-1.png"] and (tmp_path / "figures/mine.png").exists()
    assert weights.stat().st_mtime_ns != written


def test_all_systems_get_the_same_sample_and_the_report_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "SAMPLE_ROWS", 100)
    monkeypatch.setattr(command, "ANALYSES", QUICK)
    toy_rows(400).to_csv(data := tmp_path / "rows.csv", index=False)
    page = morpholens.study(data, tmp_path / "a", epochs=1).read_text(encoding="utf-8")
    record = json.loads((tmp_path / "a/record.json").read_text(encoding="utf-8"))
    assert "100 of the 320 training rows" in page and record["versions"]["torch"] and record["seeds"]["lstm"] == [1]
    for name in record["seeds"]:
        assert morpholens.load(tmp_path / "a" / name).description.data["checksum"] == record["data"]["checksum"]
        assert "Of 5 systems" in (tmp_path / "a" / name / "README.md").read_text(encoding="utf-8")
    assert morpholens.evaluate(tmp_path / "a/lstm", data, split="train")["total"][0] == 100
    assert morpholens.evaluate(tmp_path / "a/lstm", toy_rows(300, 3), split="all")["total"][0] == 300


def test_every_analysis_takes_an_epoch_and_a_cell(trained, toy_file, tmp_path, monkeypatch):
    monkeypatch.setattr(command, "ANALYSES", [NAMED["accuracy"]])
    run, chosen = trained(keep_epochs=True), {"epoch": 2, "cell": "FEM"}
    rows = load_corpus(toy_file).split("test").query("features == 'FEM'")
    right = {
        epoch: morpholens.load(run, epoch=epoch).inflect(rows["lemma"], "FEM") == rows["form"] for epoch in (2, 12)
    }
    early = right[2].sum()
    assert early < right[12].sum()
    assert morpholens.evaluate(run, toy_file, **chosen)[["correct", "total"]].iloc[0].tolist() == [early, len(rows)]
    assert len(morpholens.errors(run, toy_file, **chosen)) == len(rows) - early
    assert morpholens.compare(run, run, toy_file, **chosen).attrs["first_accuracy"] == early / len(rows)
    page = morpholens.study(toy_file, tmp_path, model=run, **chosen).read_text(encoding="utf-8")
    assert f"gets {early} of {len(rows)} forms right" in page
    for analysis in (morpholens.wug, morpholens.probe, morpholens.intervene):
        with pytest.raises(InputError, match="epoch 99"):
            analysis(run, toy_file, epoch=99)
        with pytest.raises(InputError, match="DAT"):
            analysis(run, toy_file, cell="DAT")


def test_a_given_model_is_studied_and_a_changed_one_is_noticed(trained, toy_file, tmp_path, monkeypatch):
    monkeypatch.setattr(command, "ANALYSES", QUICK)
    model = shutil.copytree(trained(), tmp_path / "model")
    morpholens.study(toy_file, tmp_path / "a", model=model)
    assert not (tmp_path / "a/transducer").exists()
    shutil.copytree(trained("med"), model, dirs_exist_ok=True)
    with pytest.raises(InputError, match="other model"):
        morpholens.study(toy_file, tmp_path / "a", model=model, resume=True)


def test_reliance_finds_what_the_toy_language_depends_on(trained, toy_file):
    table = reliance(morpholens.load(trained("transducer")), Materials.of_data(toy_file, AnalysisOptions())).rows
    shares = table.set_index("changed")["share"]
    assert shares["the features"] > 0.95 > 0.2 > shares["the last symbol"] > shares["the first symbol"] == 0


def test_latex_keeps_text_as_text():
    lines = as_latex(Table(pd.DataFrame({"a_b": ["[x] 5% & \\input{y}", "--~"], "accuracy": [0.5, 1.0]}))).splitlines()
    assert lines[8:10] == [
        r"{[}x] 5\% \& \textbackslash{}input\{y\} & 50.0\% \\",
        r"-{}-\textasciitilde{} & 100.0\% \\",
    ]


def test_verdicts_follow_from_the_numbers():
    tight, loose = [0.50, 0.51, 0.49, 0.50, 0.50], [0.4, 0.6, 0.5, 0.45, 0.55]
    pairs = (0.505, tight), (0.55, tight), (0.45, tight), (0.55, loose)
    assert [verdicts.figure("", "", *pair).verdict for pair in pairs] == ["agrees", "lower", "higher", "cannot tell"]
    assert verdicts.figure("", "", 0.95, [0.2, 0.4]).verdict == "cannot tell"
    intervals = (-0.002, 0.003), (-0.1, 0.7), (0.001, 0.03), (math.nan, math.nan)
    found = [verdicts.null_finding("", "", Estimate.of(0.002, interval)).verdict for interval in intervals]
    assert found == ["holds", "cannot tell", "fails", "cannot tell"]
    intervals = (0.01, 0.05), (-0.2, -0.1), (-0.02, 0.05), (-0.02, 0.2), (math.nan, math.nan)
    found = [verdicts.finding("", "", 0.1, Estimate.of(0, interval)).verdict for interval in intervals]
    assert found == ["holds", "fails", "fails", "cannot tell", "cannot tell"]


def test_a_verdict_allows_for_the_words_and_leaves_out_a_seed_that_was_not_measured():
    def gap(words):
        shares = {"class": ["-(e)n"] * 3 + ["-s"] * 2, "corrected_share": [0.5, 0.51, 0.9, 0.2, 0.211]}
        sweep = pd.DataFrame(shares).assign(seed=[1, 2, 3, 1, 2], direction="probe", alpha=2.0, words=words)
        return next(found for found in interventions(sweep) if found.what == "-s is harder to reach than -(e)n")

    assert gap(500).our_share == pytest.approx(0.2995)
    assert (gap(500).verdict, gap(10).verdict) == ("holds", "cannot tell")


def test_reproduce_dankers_says_how_long_it_takes_and_judges_each_result(shared, cli, tmp_path, monkeypatch):
    corpus = load_corpus("dankers2021")
    short = {name: rows[rows["lemma"].str.len() < 6] for name, rows in corpus.splits.items()}
    monkeypatch.setattr(reproduction, "load_corpus", lambda _: replace(corpus, splits=short))
    monkeypatch.setattr("morpholens.experiments.dankers2021.analyses.PROBED_EPOCHS", ())
    monkeypatch.setattr("morpholens.experiments.dankers2021.analyses.MAP_WORDS", 10)
    found = cli("reproduce", "dankers2021", "--out", tmp_path, "--seeds", 2, "--recipe", "fast", "--epochs", 6)
    assert found.err.startswith("This takes about")
    judged = pd.concat(pd.read_csv(file, sep="\t") for file in tmp_path.glob("tables/verdicts-[12]-*.tsv")).set_index(
        "what"
    )
    assert {"Table 1", "Table 2", "Table 3", "Figure 3", "Figure 4a", "Figure 5", "Figure 6a"} <= set(judged["where"])
    assert judged.loc["feminine draws -(e)n more than neuter does", "our_share"] > 0.2
    assert judged.loc["share of -s", "verdict"] == "higher"  # Among short nouns.
    all_skipped = [found for *_, judge in Experiments({}, None).in_order() for found in judge()]
    assert {(found.what, found.verdict) for found in all_skipped} == {(what, "cannot tell") for what in judged.index}


def test_a_study_never_replaces_a_run_that_it_did_not_make(trained, toy_file, tmp_path):
    shutil.copytree(trained(), tmp_path / "lstm")
    with pytest.raises(InputError, match="lstm already exists"):
        morpholens.study(toy_file, tmp_path)
