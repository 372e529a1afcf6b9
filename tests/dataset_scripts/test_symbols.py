import unicodedata

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import morpholens
from morpholens.core.induction import choose_scheme
from morpholens.core.rows import ROW
from morpholens.core.symbols import Packing, Segmenter
from morpholens.dataset_scripts.corpus import load_corpus
from morpholens.dataset_scripts.inventories import read_inventory
from morpholens.languages import get_language

GRAPHEMES = Segmenter("graphemes")


@pytest.mark.parametrize("word", ["t͡ʃ a", "kʷʼ a t͡ʃʰ", "b ɛ́", "m a ⁵⁵", "ˈ m iː ˧˥", "ʔ ã́ː", "क ि".replace(" ", "")])
def test_graphemes_keep_ties_modifiers_marks_and_tones_whole(word):
    symbols = unicodedata.normalize("NFC", word).split()
    assert GRAPHEMES.split("".join(symbols)) == tuple(symbols)


@given(st.text("at͡ʃʷ́⁵ Sŋ", max_size=12), st.sampled_from(["characters", "graphemes"]))
def test_packing_loses_nothing_and_gives_one_letter_a_symbol(word, name):
    packing = Packing(Segmenter(name, keeps_case=True), ["t͡ʃ", "a"])
    assert packing.unpack(packing.pack(word)) == word
    assert len(packing.pack(word)) == len(packing.segmenter.split(word))


@pytest.mark.parametrize(
    "text",
    [
        "a\nn\ng\nng\n◌́\n",
        "a, n, g, ng, ◌́",
        "My sounds\n\nIPA\tGrapheme\na\ta\nn\tn\nɡ\tg\nŋ\tng\nH\t◌́\n",
        "\ufeffa n g ng ◌́\r\n",
    ],
)
def test_an_inventory_gives_the_longest_symbols_with_their_listed_marks(tmp_path, text):
    (tmp_path / "sounds.txt").write_text(text, encoding="utf-8")
    segmenter = Segmenter("inventory", read_inventory(tmp_path / "sounds.txt", "utf-8"))
    assert segmenter.split("ngán ga") == ("ng", "á", "n", " ", "g", "a")
    assert (segmenter.problem("ngán"), segmenter.problem("ngàn")) == (None, "'à' is not in the inventory")


def test_a_diff_a_distance_and_a_class_never_cut_a_symbol():
    rows = pd.DataFrame([("kat͡ʃ", "PL", "kat͡ʃa", "kat͡sa")], columns=[*ROW, "prediction"])
    assert morpholens.errors(rows, segments="graphemes")["diff"].item() == "-t͡ʃ+t͡s"
    longer = rows.assign(prediction="kaka")
    distances = [morpholens.evaluate(longer, segments=kind)["edit_distance"][0] for kind in ("graphemes", "characters")]
    assert distances == [1, 3]
    pairs = pd.DataFrame([(f"{s}at͡ʃ", "PL", f"{s}at͡s") for s in "kb"], columns=ROW)
    scheme = choose_scheme(pairs, get_language(None), GRAPHEMES)
    assert scheme.classify(["mat͡ʃ", "mad͡ʃ"], ["mat͡s", "mad͡s"]) == ["~t͡ʃ > ~t͡s", "other"]


def test_case_is_never_folded_where_it_tells_sounds_apart():
    rows = pd.DataFrame([(f"{a}{b}", "PST", f"{a}{b}t") for a in ("wa", "mi", "pu") for b in "Ss"], columns=ROW)
    corpus = load_corpus({"train": rows, "validation": rows})
    scheme = choose_scheme(rows, get_language(None), corpus.segmenter)
    assert scheme.classify(["waS", "waS"], ["waSt", "wast"]) == ["~t", "other"]
    error = morpholens.errors(rows.assign(prediction=rows["form"].str.lower()), {"train": rows, "test": rows})
    assert all("stem-edit" in categories for categories in error["categories"]) and len(error) == 3
    assert not load_corpus("german-nouns").segmenter.keeps_case


def test_the_users_vowels_decide_what_a_vowel_change_is():
    rows = pd.DataFrame([("s I N", "PST", "s { N"), ("w Q S", "PST", "w Q S t")] * 2, columns=ROW)
    counts = [
        morpholens.data_show(rows, language="en", segments="spaces", vowels=vowels).set_index("class")["count"]
        for vowels in (None, "I,{,Q")
    ]
    assert ["vowel change" in classes for classes in counts] == [False, True]


def test_english_classes_in_spelling_and_in_ipa():
    classes = {
        "regular": "walk/walked bake/baked try/tried stop/stopped wɔk/wɔkt wɑt͡ʃ/wɑt͡ʃt niːd/niːdɪd pleɪ/pleɪd",
        "no change": "hit/hit kʌt/kʌt",
        "vowel change": "sing/sang take/took eat/ate sɪŋ/sæŋ raɪd/roʊd siː/sɔː",
        "other": "go/went hear/heard keep/kept kiːp/kɛpt bɜrn/bɜrnt",
    }
    for segmenter in (Segmenter(), GRAPHEMES):
        scheme = choose_scheme(pd.DataFrame({"features": ["V;PST"]}), get_language("en"), segmenter)
        for name, pairs in classes.items():
            assert set(scheme.classify(*zip(*(pair.split("/") for pair in pairs.split()), strict=True))) == {name}
