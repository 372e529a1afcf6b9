"""Paralex packages and CoNLL-U treebanks."""

import json
from collections import Counter

import conllu
import frictionless
import pandas as pd
import pytest
from paralex.validate import ParalexValidator

import morpholens
from morpholens.core.rows import ROW
from morpholens.dataset_scripts.corpus import load_corpus
from morpholens.dataset_scripts.reading import ReadOptions

TABLES = {
    "forms": """form_id,lexeme,cell,orth_form,phon_form
1,dream_1,prs,dream,d r iː m
2,dream_1,pst,dreamt,d r ɛ m t
3,dream_1,pst,dreamed,d r iː m d
4,beware_1,prs,beware,b ɪ w ɛ r
5,beware_1,pst,#DEF#,#DEF#
6,lie_1,prs,lie,l aɪ
7,lie_1,pst,lay,l eɪ
8,lie_2,prs,lie,l aɪ
9,lie_2,pst,lied,l aɪ d
""",
    "lexemes": "lexeme_id,label,meaning\ndream_1,dream,a\nbeware_1,beware,b\nlie_1,lie,rest\nlie_2,lie,fib\n",
    "cells": "cell_id,unimorph\nprs,V;PRS\npst,V;PST\n",
    "sounds": "sound_id,syllabic\nd,-\niː,+\naɪ,+\n",
    "frequencies": "freq_id,form,frequency,source\na,2,5,x\nb,2,2,y\nc,7,30,x\n",
}


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "verbs"
    folder.mkdir()
    for name, text in TABLES.items():
        (folder / f"{name}.csv").write_text(text, encoding="utf-8")
    resources = [{"name": name, "path": f"{name}.csv"} for name in TABLES]
    metadata = {"name": "verbs", "languages_iso639": ["eng"], "resources": resources}
    (folder / "verbs.package.json").write_text(json.dumps(metadata), encoding="utf-8")
    return folder


def test_a_paralex_package_is_read_in_spelling_or_in_sounds(package):
    corpus = load_corpus(package)
    past = corpus.split("all").query("features == 'V;PST'")
    assert past[["lemma", "form", "frequency", "meaning"]].to_numpy().tolist() == [
        ["dream", "dreamt", "7", "a"],
        ["dream", "dreamed", "0", "a"],
        ["lie", "lay", "30", "rest"],
        ["lie", "lied", "0", "fib"],
    ]
    assert corpus.rows_without_form == 1 and corpus.language.code == "en"
    in_sounds = load_corpus(package / "verbs.package.json", ReadOptions(segments="spaces"))
    assert ["d r iː m", "V;PST", "d r ɛ m t"] in in_sounds.split("all")[ROW].to_numpy().tolist()
    assert set(in_sounds.segmenter.vowels) == {"iː", "aɪ"}


def test_a_cell_that_the_package_does_not_list_is_refused(package):
    (package / "forms.csv").write_text(TABLES["forms"].replace("lie_2,pst", "lie_2,past"), encoding="utf-8")
    with pytest.raises(morpholens.InputError, match="cell 'past'"):
        load_corpus(package)


def test_a_package_cannot_name_a_file_outside_itself(package):
    file = package / "verbs.package.json"
    file.write_text(file.read_text(encoding="utf-8").replace('"cells.csv"', '"../cells.csv"'), encoding="utf-8")
    with pytest.raises(morpholens.InputError, match="outside its folder"):
        load_corpus(package)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("package", {}),
        ("package", {"segments": "spaces"}),
        ("tables/defective-wide.csv", {}),
        ("tables/subject-object.tsv", {}),
        ("awkward.tsv", {}),
    ],
)
def test_an_export_is_valid_paralex_and_reads_back(name, options, package, inputs, tmp_path):
    data, out = package if name == "package" else inputs / name, tmp_path / "out"
    morpholens.data_export(data, out, format="paralex", **options)
    written = frictionless.Package(out / "lexicon.package.json")
    passed, total = ParalexValidator(out / "lexicon.package.json", out).validate("musts")
    assert passed == total > 0 and written.validate().valid
    before, after = load_corpus(data, ReadOptions(**options)), load_corpus(out)
    pd.testing.assert_frame_equal(after.split("all")[ROW], before.split("all")[ROW])
    assert after.rows_without_form == before.rows_without_form


def test_a_treebank_gives_rows_with_token_frequencies(tmp_path):
    tokens = [
        "# text = A sentence",
        "1 Häuser Haus NOUN _ Case=Nom|Number=Plur",
        "2-3 im _ _ _ _",
        "2 in in ADP _ _",
        "3 dem der DET _ Case=Dat|Number=Sing",
        "4 HÄUSER Haus NOUN _ Case=Nom|Number=Plur",
        "4.1 sah sehen VERB _ Tense=Past",
        "5 Sah sehen VERB _ Number=Sing|Person=3|Tense=Past",
        "6 Huas Haus NOUN _ Case=Nom|Number=Sing|Typo=Yes",
        "7 . . PUNCT _ _",
    ]
    lines = [tokens[0], *("\t".join([*token.split(), *"____"]) for token in tokens[1:])]
    (path := tmp_path / "de.conllu").write_text("\n".join(lines), encoding="utf-8")
    assert load_corpus(path).split("all")[[*ROW, "frequency"]].to_numpy().tolist() == [
        ["Haus", "N;NOM;PL", "Häuser", "2"],
        ["der", "DAT;DET;SG", "dem", "1"],
        ["sehen", "V;PST;3;SG", "sah", "1"],
    ]
    path.write_text("\n".join([*lines, "8 Haus"]), encoding="utf-8")
    with pytest.raises(morpholens.InputError, match="line 11"):
        load_corpus(path)


def test_a_real_treebanks_counts_are_those_of_the_conllu_package(shared):
    path = min((shared / "data/UniversalDependencies").rglob("*.conllu"), key=lambda path: path.stat().st_size)
    tokens = [token for sentence in conllu.parse(path.read_text(encoding="utf-8")) for token in sentence]
    expected = Counter(
        token["form"].lower() for token in tokens if token["lemma"] == "год" and "Abbr" not in token["feats"]
    )
    rows = load_corpus(path).split("all").query("lemma == 'год'")
    assert rows["frequency"].astype(int).groupby(rows["form"]).sum().to_dict() == expected and len(expected) > 5
