"""Systems whose truth is planted. The findings must say that, and no more."""

from types import SimpleNamespace

import pandas as pd
import pytest
from toy import toy_rows

import morpholens
from morpholens.dataset_scripts.reading import ReadOptions
from morpholens.experiments.study.analyses import ANALYSES
from morpholens.experiments.study.state import Study
from morpholens.probes.learning.findings import peak_of_overregularisation
from morpholens.probes.probing.findings import what_probes_read
from morpholens.probes.reliance.analysis import reliance
from morpholens.systems.functions import FunctionSystem
from morpholens.systems.materials import Materials
from morpholens.systems.options import AnalysisOptions

BY_GENDER = {"FEM": "en", "MASC": "e", "NEUT": "s"}
ROWS = toy_rows(3000).assign(form=lambda rows: rows["lemma"] + rows["features"].map(BY_GENDER))
RULES = {
    "gender": lambda lemma, gender: lemma + BY_GENDER[gender],
    "length": lambda lemma, gender: lemma + ("e" if gender == "NEUT" and len(lemma) > 11 else BY_GENDER[gender]),
    "last letter": lambda lemma, gender: lemma + ("e" if ord(lemma[-1]) % 2 else "s"),
    "ablaut": lambda lemma, gender: lemma[:1] + {"FEM": "ö", "MASC": "ü", "NEUT": "ä"}[gender] + lemma[2:],
    "no neuter": lambda lemma, gender: lemma + ("en" if gender == "FEM" else "e"),
    "nothing": lambda lemma, gender: lemma + "s",
}


def planted(name):
    return FunctionSystem(lambda lemmas, features: list(map(RULES[name], lemmas, features, strict=True)))


@pytest.mark.parametrize(
    ("name", "parts"),
    [("gender", ["the features"]), ("ablaut", ["the features"]), ("last letter", ["the last symbol"]), ("nothing", [])],
)
def test_reliance_names_the_part_that_decides(name, parts):
    rows = ROWS.assign(form=planted(name).inflect(ROWS["lemma"], ROWS["features"]))
    (finding,) = reliance(planted(name), Materials.of_data(rows, AnalysisOptions())).findings
    assert [part for part, share in finding.parts.items() if share.value > 0.1] == parts
    assert ("inflects alike" in str(finding)) == (not parts)


def test_a_change_inside_the_word_that_training_never_shows_is_no_inflection():
    (finding,) = reliance(planted("ablaut"), Materials.of_data(ROWS, AnalysisOptions())).findings
    assert "inflects alike" in str(finding)


@pytest.mark.parametrize("name", RULES)
def test_only_the_system_that_uses_length_is_said_to(name):
    *_, finding = morpholens.wug(planted(name), ROWS, language="de").findings
    assert ("takes length as a shortcut" in str(finding)) == (name == "length")
    if name == "length":
        assert (finding.inflection_class, finding.added) == ("-s", "Lieblings")
    elif name == "ablaut":
        assert "could not be tested" in str(finding)
    else:
        assert 0 < finding.largest_loss < 0.15 and "could still lose up to" in str(finding)


@pytest.mark.parametrize(
    ("name", "claims"),
    [
        ("gender", {"WhatItReliesOn"}),
        ("length", {"WhatItReliesOn", "LengthShortcut"}),
        ("last letter", {"WhatItReliesOn", "WeakestClass", "TypicalError"}),
        ("nothing", {"FavouriteClass", "TypicalError"}),
    ],
)
def test_a_whole_report_claims_what_was_planted_and_no_more(name, claims):
    system = planted(name)
    materials = Materials.of_data(ROWS[:1500], AnalysisOptions(ReadOptions(language="de")))
    study = Study(materials, {system.name: system, "rival": planted(name)}, [system.name], {})
    sections = filter(None, (analysis.section(study, []) for analysis in ANALYSES))
    findings = [finding for section in sections for finding in section.findings]
    assert {type(finding).__name__ for finding in findings if is_claim(finding)} == claims


def is_claim(finding):
    if type(finding).__name__ in ("NoError", "NoLengthShortcut") or "inflects alike" in str(finding):
        return False
    return getattr(finding, "is_shown", True)


def test_a_report_on_several_seeds_goes_by_their_mean():
    rows = ROWS[:300].drop_duplicates("lemma")
    wrong_for = {1: "FEM", 2: "MASC", 3: "NEUT"}  # So their vote is always right.
    table = pd.concat(
        rows.assign(seed=seed, prediction=rows["form"].mask(rows["features"] == gender, "x"))
        for seed, gender in wrong_for.items()
    )
    evaluation = morpholens.evaluate(table, language="de", by=["class", "length"]).result
    paragraph, *_, by_class, by_length = evaluation.blocks()
    assert by_length.rows["group"].tolist() == [3, 4, 5] and by_length.rows["interval"].map(len).eq(2).all()
    assert "a seed gets 66.7%" in paragraph and "ensemble, they score 100.0%" in paragraph
    assert by_class.rows["accuracy"].tolist() == pytest.approx([2 / 3] * 3)
    assert all(low < 0.1 for low, _ in by_class.rows["interval"])


def test_a_favourite_and_a_weakest_class_are_named_only_if_there_is_one():
    assert "most often chooses the class -s" in str(morpholens.wug(planted("nothing"), language="de").findings[0])
    assert "no clear favourite" in str(morpholens.wug(planted("gender"), language="de").findings[0])
    assert not morpholens.evaluate(planted("gender"), ROWS, language="de").findings
    assert not morpholens.evaluate(planted("nothing"), ROWS, language="de").findings  # Two classes tie for last.
    (finding,) = morpholens.evaluate(planted("no neuter"), ROWS, language="de").findings
    assert finding.inflection_class == "-s"


@pytest.mark.parametrize(
    ("shares", "said"),
    [([0.1, 0.6, 0.1], "most in epoch 2"), ([0.3, 0.31, 0.1], "No single epoch"), ([0, 0, 0], "regularises none")],
)
def test_a_peak_is_named_only_if_it_stands_out(shares, said):
    table = pd.DataFrame({"counted": "types", "seed": 1, "epoch": [1, 2, 3], "share": shares})
    assert said in str(next(peak_of_overregularisation("it", table, 100, 100)))


@pytest.mark.parametrize(
    ("probe", "baseline", "control", "is_shown"),
    [(0.9, 0.5, 0.5, True), (0.719, 0.808, 0.4, False), (0.72, 0.7, 0.4, False), (0.6, 0.4, 0.65, False)],
)
def test_probes_read_the_class_only_if_they_beat_every_control(probe, baseline, control, is_shown):
    kinds = {"task": ["class", "baseline", "baseline", "control"], "component": ["h", "letters", "random", "h"]}
    scores = pd.DataFrame(kinds | {"macro_f1": [probe, baseline, 0.2, control]})
    scores = scores.assign(f1_margin=0.03, seed=1, epoch=1, train_step=-1, step=-1)
    sentence = str(what_probes_read("it", scores, SimpleNamespace(held_out=ROWS, label=None)))
    assert ("probes read" in sentence) == is_shown and "“letters”" in sentence
    assert ("could have been missed" in sentence) == (probe == 0.72)
