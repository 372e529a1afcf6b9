"""What `load_data` returns goes back in as the data set that it was."""

import pandas as pd
import pytest
from toy import toy_rows

import morpholens
from morpholens.dataset_scripts.corpus import load_corpus
from morpholens.dataset_scripts.inventories import read_inventory
from morpholens.dataset_scripts.reading import ReadOptions

OPTIONS = {
    "weight": "count",
    "log_weight": True,
    "segments": "graphemes",
    "vowels": "a,i",
    "variants": "/",
    "split_seed": 4,
    "language": "de",
}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "nouns.csv"
    rows = toy_rows(60).assign(count=range(1, 61))
    rows.assign(form=rows["form"] + "/" + rows["lemma"]).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def corpus(table):
    return load_corpus(table, ReadOptions(**OPTIONS))


def test_a_dataset_keeps_its_options_splits_name_and_checksum(corpus):
    data = corpus.to_datasets()
    for returned in (data, dict(data), data.map(lambda row: row), data.filter(lambda row: True)):
        again = load_corpus(returned)
        assert (again.fingerprint, again.name) == (corpus.fingerprint, "nouns.csv")
    fewer = load_corpus({**data, "train": data["train"].select(range(20))})
    assert (fewer.options, fewer.segmenter) == (corpus.options, corpus.segmenter)
    assert fewer.record["rows"] == corpus.record["rows"] | {"train": 20}


def test_training_gets_the_options_of_load_data(table, corpus, tmp_path):
    morpholens.train(morpholens.load_data(table, **OPTIONS), tmp_path, architecture="analogy")
    model = morpholens.load(tmp_path).description
    assert (model.data["options"], model.data["checksum"]) == (corpus.options, corpus.checksum)
    assert (model.segmenter, model.language.code) == ("graphemes", "de")


def test_explicit_options_prevail(table, corpus):
    explicit = {"segments": "characters", "split_seed": 5, "language": "en"}
    again = load_corpus(corpus.to_datasets(), ReadOptions(**explicit))
    direct = load_corpus(table, ReadOptions(**OPTIONS | explicit))
    assert (again.options, again.segmenter, again.language) == (direct.options, direct.segmenter, direct.language)
    assert set(again.split("test")["lemma"]) == set(direct.split("test")["lemma"])


@pytest.mark.parametrize("split", ["train", "validation", "test"])
def test_a_single_split_stays_that_split(corpus, split):
    again = load_corpus(corpus.to_datasets()[split])
    assert again.default_split == split
    assert again.split(split).equals(corpus.split(split)) and len(again.split("all")) == len(corpus.split(split))


def test_built_in_data_keeps_every_row_and_stays_built_in_until_it_changes(shared):
    corpus = load_corpus("dankers2021")
    data = corpus.to_datasets()
    again = load_corpus(data)
    assert (again.origin, again.checksum, again.rows_without_form) == ("built-in", corpus.checksum, 0)
    assert load_corpus({**data, "test": data["test"].select(range(9))}).origin == "memory"


def test_an_inventory_may_be_a_list_or_a_frame():
    profile = pd.DataFrame({"IPA": ["ʃ", "a"], "Grapheme": ["sh", "a"]})
    assert read_inventory(profile) == read_inventory(["sh", "a"]) == ("sh", "a")
    corpus = load_corpus(pd.DataFrame({"lemma": ["sha"], "form": ["shasha"]}), ReadOptions(segments=profile))
    assert corpus.segmenter.split("asha") == ("a", "sh", "a")


def test_any_path_like_is_a_path(table):
    class Place:
        def __fspath__(self):
            return str(table)

    assert load_corpus(Place()).checksum == load_corpus(table).checksum
