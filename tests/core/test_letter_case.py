from itertools import product

import pandas as pd
import pytest

import morpholens
from morpholens.core.acronyms import Acronyms
from morpholens.core.letter_case import restore_case
from morpholens.core.symbols import Segmenter
from morpholens.core.text import lower


def read_words(inputs, name):
    return pd.read_csv(inputs / "words" / f"{name}.tsv", sep="\t")


@pytest.fixture(scope="module")
def german():
    return morpholens.load("german-plurals")


@pytest.mark.parametrize(
    ("lemma", "form"),
    [("Hund", "Hunde"), ("HAUS", "HÄUSER"), ("Apfel", "Äpfel"), ("E-Mail", "E-Mails"), ("Rote Bete", "Roten Beten"),
     ("iPad", "iPads"), ("Spielen", "Gespielt"), ("FUß", "FÜßE"), ("FUẞ", "FÜẞE"), ("A", "As"), ("İl", "İller"),
     ("ΟΔΟΣ", "ΟΔΟΙ"), ("Musik-CD", "Musik-CDs"), ("IJs", "IJzen"), ("IJken", "Geijkt"), ("ǅep", "ǅepovi")],
)  # fmt: skip
def test_case_is_restored(lemma, form):
    assert restore_case(lemma, lower(form)) == form


@pytest.mark.parametrize(
    ("lemma", "small", "capitals"),
    [("ESSEN", "aß", "ASS"), ("ΟΔΟΣ", "οδούς", "ΟΔΟΥΣ"), ("ΤΣΑΓΙΑ", "τσάι", "ΤΣΑΪ"), ("ΟΔΌΣ", "οδοί", "ΟΔΟΊ")],
)
def test_capitals_follow_their_own_orthography(lemma, small, capitals):
    assert restore_case(lemma, small) == capitals


def test_lower_case_keeps_positions_and_the_final_sigma():
    assert lower("İ ΟΔΟΣ") == "i οδος"


def test_acronyms_take_a_small_ending_and_words_in_capitals_do_not(german, inputs):
    rows = read_words(inputs, "acronyms")
    assert german.inflect(rows["lemma"], rows["features"]) == rows["form"].tolist()
    masculine = {"BMW": "BMWs", "CEO": "CEOs", "USB": "USBs", "HUND": "HUNDE", "JOB": "JOBS", "HUT": "HÜTE"}
    feminine = {"LED": "LEDs", "CD-ROM": "CD-ROMs", "MP3": "MP3s", "OMA": "OMAS", "TV-SHOW": "TV-SHOWS", "UHR": "UHREN"}
    assert german.inflect(["BACK-UP"], "NEUT") == ["BACK-UPS"]
    for gender, plurals in (("MASC", masculine), ("FEM", feminine)):
        assert german.inflect(list(plurals), gender) == list(plurals.values())


def test_an_acronym_needs_no_stored_word(tmp_path):
    rows = pd.DataFrame({"lemma": ["auto", "hund"], "features": "PL", "form": ["autos", "hunde"]})
    morpholens.train({"train": rows, "validation": rows}, tmp_path, architecture="majority")
    assert morpholens.load(tmp_path).inflect(["LKW", "AUTO"], "PL") == ["LKWs", "AUTOS"]


def test_double_s_in_capitals_finds_the_stored_word_with_sharp_s(german):
    assert german.lemma_as_read("FUSS") == "fuß"
    assert german.lemma_as_read("MASSE") == "masse"
    ((best, *_),) = german.n_best(["FUSS"], "MASC")
    assert best.form == "FÜSSE"
    assert german.score(["FUSS"], "MASC", ["FÜSSE"]) == pytest.approx([best.log_probability], abs=1e-4)


@pytest.mark.parametrize(
    ("lemmas", "word", "is_acronym"),
    [([], "dvd", True), ([], "dog", False), ([], "кпп", True), ([], "стол", False), ([], "θεός", False),
     (["ნავი"], "ნავი", False), (["auto"], "vlk", True), (["auto", "prsten"], "vlk", False)],
)  # fmt: skip
def test_with_few_stored_words_only_the_lack_of_a_vowel_shows_an_acronym(lemmas, word, is_acronym):
    acronyms = Acronyms(lemmas, "", inflect=lambda lemmas, tags: lemmas)
    assert acronyms.is_acronym(word, (), word + "y") == is_acronym


def test_an_ending_that_all_words_take_shows_no_acronym():
    words = ["".join(letters) for letters in product("bdgklmnpst", "aeiou", "bdgklmnpst", "aeiou", "gt")]
    initials = ["".join(letters) for letters in product("bcdf", repeat=2)]
    acronyms = Acronyms([*words, *initials], "", inflect=lambda lemmas, tags: [lemma + "s" for lemma in lemmas])
    assert [acronyms.is_acronym(word, (), word + "s") for word in ("dog", "gpu")] == [False, True]


@pytest.mark.parametrize("architecture", ["analogy", "atp", "majority"])
def test_a_models_alphabet_shows_that_its_capital_i_is_dotless(inputs, tmp_path, architecture):
    morpholens.train(inputs / "words/turkish-train.tsv", tmp_path, architecture=architecture)
    model = morpholens.load(tmp_path)
    rows = read_words(inputs, "turkish-capitals")
    small = model.inflect(["kız", "yıl", "diş", "ev"], rows["features"])
    capitals = model.inflect(rows["lemma"], rows["features"])
    assert capitals == [form.replace("i", "İ").upper() for form in small]
    assert model.score(rows["lemma"], rows["features"], capitals) == model.score(
        ["kız", "yıl", "diş", "ev"], rows["features"], small
    )
    assert [model.lemma_as_read(word) for word in ("Irmak", "İp", "İp".lower())] == ["ırmak", "ip", "ip"]
    if architecture == "analogy":
        assert capitals == rows["form"].tolist()


def test_a_segmenter_folds_turkish_by_its_words_or_its_language(inputs):
    turkish = Segmenter().with_case_of(read_words(inputs, "turkish-train")["form"].tolist())
    assert turkish.fold("KIZ İŞ") == Segmenter().with_case_of(["ev"], "az").fold("KIZ İŞ") == "kız iş"
    assert Segmenter.from_json("characters", turkish.notation) == turkish
    assert turkish.fingerprint == {"name": "characters", "inventory": [], "vowels": [], "keeps_case": False}
    english = Segmenter().with_case_of(["the quick brown fox jumps over the lazy dog"] * 3 + ["Diyarbakır"])
    assert english == Segmenter() and english.fold("Island") == "island"
