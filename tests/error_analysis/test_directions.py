"""Directions of errors, and classes that are more than an affix."""

import pandas as pd
import pytest
from toy import toy_rows

import morpholens
from morpholens.core.induction import induce_scheme
from morpholens.core.symbols import Segmenter
from morpholens.dataset_scripts.corpus import load_corpus

STEMS = toy_rows(300)["lemma"] + "an"


def errors_of(features, triples, data=None, **options):
    rows = pd.DataFrame([triple.split() for triple in triples], columns=["lemma", "form", "prediction"])
    rows = rows.assign(features=features)
    data = (
        None if data is None else {"train": load_corpus(data).split("train"), "test": rows.drop(columns="prediction")}
    )
    return morpholens.errors(rows, data, **options)


ENGLISH = {
    "sweep swept sweeped": ["over-regularised"],
    "think thought thunk": ["over-irregularised"],
    "take took tooked": ["over-regularised", "marked-twice"],
    "jump jumped jumpeded": ["marked-twice"],
    "mimic mimicked mimiced": ["misspelt"],
    "stop stopped stoped": ["misspelt"],
    "jump jumped jumqed": [],
}


@pytest.mark.parametrize("data", [None, "acquisition2022/eng-1000"])
def test_english_errors_have_their_direction(data, shared):
    assert errors_of("V;PST", ENGLISH, data, language="en")["directions"].tolist() == list(ENGLISH.values())


@pytest.mark.parametrize("data", [None, "acquisition2022/ara-1000"])
def test_another_arabic_pattern_is_no_alternation_and_no_other_cell(data, shared):
    found = errors_of("N;NHUM;MASC;PL", ["قَلَم أَقْلام قَلَمات", "جَبَل جِبال أَجْبال", "مَكْتَب مَكاتِب مَكاتِم"], data)
    assert found["categories"].tolist() == [["wrong-class"], ["wrong-class"], ["stem-edit"]]
    assert found["directions"].tolist()[:2] == [["over-regularised"], ["over-irregularised"]]


def test_the_default_class_comes_from_the_data():
    for default, other in (("ka", "mi"), ("mi", "ka")):
        forms = STEMS + [other if row % 5 == 0 else default for row in range(len(STEMS))]
        train = pd.DataFrame({"lemma": STEMS, "features": "PL", "form": forms})
        test = pd.DataFrame({"lemma": ["xan", "yan"], "features": "PL", "form": ["xan" + other, "yan" + default]})
        found = morpholens.errors(
            test.assign(prediction=["xan" + default, "yan" + other]), {"train": train, "test": test}
        )
        assert found["directions"].tolist() == [["over-regularised"], ["over-irregularised"]]


def test_russian_errors_beside_a_fleeting_vowel(shared):
    found = errors_of(
        "N;ACC;PL",
        ["кусок куски кусков", "зайка заек зайки", "владелец владельцев владельцы"],
        "sigmorphon2016/russian",
        language="ru",
    )
    assert all("animacy" in labels and "alternation" not in labels for labels in found["categories"])
    kept = errors_of("N;DAT;SG", ["пудель пуделю пудлю", "стебель стеблю стебелю"], language="ru")
    assert [details[0] for details in kept["details"]] == ["a fleeting е dropped", "a fleeting е kept"]


def test_arabic_plurals_have_few_others_and_one_sound_feminine(shared):
    corpus = load_corpus("acquisition2022/ara-1000")
    scheme = induce_scheme(corpus.split("train"), corpus.segmenter)
    for rows in corpus.splits.values():
        classes = pd.Series(scheme.classify_rows(rows), rows.index)
        assert (classes == "other").mean() < 0.15
        assert (classes[rows["form"].str.endswith("ات")] == "~ات").mean() > 0.95


@pytest.mark.parametrize(
    ("name", "inflect"),
    [
        ("first part doubled", lambda lemma: lemma[:2] + lemma),
        ("doubled ~-~", lambda lemma: f"{lemma}-{lemma}"),
        ("~~ > ~um~", lambda lemma: lemma[0] + "um" + lemma[1:]),
        ("CuCuC", lambda lemma: f"{lemma[0]}u{lemma[2]}u{lemma[-1]}"),
    ],
)
def test_reduplication_infixes_and_vowel_patterns_are_one_class_each(name, inflect):
    lemmas = pd.Series([a + v + b + w + "n" for a in "bdhklmt" for v in "aiou" for b in "bdklm" for w in "aio"])
    rows = pd.DataFrame({"lemma": lemmas, "features": "PL", "form": lemmas.map(inflect)})
    scheme = induce_scheme(rows[::2], Segmenter())
    assert set(scheme.classify_rows(rows[1::2])) == {name}
    assert set(scheme.classify(["bakan"], ["tutus"])) == {"other"}
