import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import morpholens
from morpholens.core.rows import ROW
from morpholens.core.text import composed, decomposed
from morpholens.core.user_spelling import UserSpelling

SHADDA, FATHA, KASRA = "\u0651", "\u064e", "\u0650"
DAGESH, QAMATS, HIRIQ = "\u05bc", "\u05b8", "\u05b4"
ODD_TEXT = st.text(
    f"aäe\u0323\u0302\u0308ب{SHADDA}{FATHA}한\u1112\u1161\u11ab\u0958\u0915\u093c\u212b\u1f71", min_size=1
)


@pytest.mark.parametrize(
    ("shown", "new_word"),
    [
        (decomposed("Bär"), decomposed("Öfen été")),
        ("Bär", "Öfen"),
        (f"ب{SHADDA}{FATHA}", f"أد{SHADDA}{KASRA}"),
        (f"ب{FATHA}{SHADDA}", f"د{KASRA}{SHADDA}"),
        (f"ב{DAGESH}{QAMATS}", f"כ{DAGESH}{HIRIQ}"),
        (decomposed("하다"), decomposed("먹었다")),
        ("\u0958लम", "\u095bि\u095c"),
        ("\u0915\u093cलम", "\u091c\u093cि"),
        ("Vi\u00ea\u0323t Bär", "ki\u00ea\u0323n"),
        ("\u1f71λφα", "γ\u1f71τα"),
        (decomposed("하다") + " Bär", decomposed("먹다") + " Öfen"),
    ],
    ids=ascii,
)
def test_a_new_word_in_any_normal_form_is_spelt_by_the_users_convention(shown, new_word):
    spelling = UserSpelling.of([shown])
    assert spelling.restore(composed(new_word)) == new_word
    assert spelling.restore(decomposed(new_word)).replace(decomposed("أ"), "أ") == new_word


@pytest.mark.parametrize("shown", ["Hund", "стол", decomposed("하다"), f"ب{SHADDA}{FATHA}"], ids=ascii)
def test_what_the_text_does_not_show_is_left_alone(shown):
    for word in ("Bären", decomposed("Bären"), "\u0958", "\u0915\u093c"):
        assert UserSpelling.of([shown]).restore(word) == word


@given(st.lists(ODD_TEXT, unique_by=composed), ODD_TEXT)
def test_known_words_come_back_exactly_and_others_stay_the_same_text(words, other):
    spelling = UserSpelling.of(words[::2]) | UserSpelling.of(words[1::2])
    assert [spelling.restore(composed(word)) for word in words] == words
    assert composed(spelling.restore(other)) == composed(other)


def test_the_later_file_prevails():
    nfc, nfd = UserSpelling.of(["Bär"]), UserSpelling.of([decomposed("Bär")])
    assert [(nfc | nfd).restore(word) for word in ("Bär", "Öl")] == [decomposed("Bär"), decomposed("Öl")]
    assert [(nfd | nfc).restore(word) for word in ("Bär", "Öl")] == ["Bär", "Öl"]


def test_rows_keep_their_missing_values_and_numbers():
    rows = pd.DataFrame({"lemma": ["Bär", None], "count": [1, 2]})
    restored = UserSpelling.of([decomposed("Öl")]).restore_rows(rows, ["lemma", "count", "form"])
    pd.testing.assert_frame_equal(restored, rows.assign(lemma=[decomposed("Bär"), None]))


def train_on_nouns(folder, normal_form):
    rows = pd.DataFrame([("haus", "PL", "häuser"), ("bär", "PL", "bären")], columns=ROW).map(normal_form)
    morpholens.train({"train": rows, "validation": rows}, folder, architecture="analogy")
    return morpholens.load(folder)


def test_a_model_answers_as_the_lemmas_are_written(tmp_path):
    model = train_on_nouns(tmp_path, composed)
    lemmas = ["haus", decomposed("bär")]
    forms = [decomposed("häuser"), decomposed("bären")]
    assert model.inflect(iter(lemmas), "PL") == model.inflect_by_seed(lemmas, "PL")[1] == forms
    assert [ranked[0].form for ranked in model.n_best(lemmas, "PL")] == forms
    assert model.inflect(["bär", decomposed("bär")], "PL") == ["bären", decomposed("bären")]
    rows = pd.DataFrame({"lemma": lemmas, "features": "PL"})
    assert model.predict(rows)["prediction"].tolist() == model.predict_together(rows).forms == ["häuser", "bären"]
    assert "spelling" not in model.description.notation


def test_where_the_lemmas_show_nothing_a_model_answers_as_its_training_data_was_written(tmp_path):
    model = train_on_nouns(tmp_path, decomposed)
    assert model.inflect(["haus"], "PL") == [decomposed("häuser")]
    assert model.inflect(["haus", "bär"], "PL") == ["häuser", "bären"]
    saved = json.loads((tmp_path / "config.json").read_text(encoding="utf-8"))["notation"]["spelling"]
    assert saved == {"is_decomposed": {"letters": True}, "goes_first": {}, "exceptions": {}}


def test_marks_that_meet_at_the_end_of_a_stem_are_answered_and_scored_in_nfc(tmp_path):
    rows = pd.DataFrame([(f"ح{SHADDA}د", "ACC", f"ح{SHADDA}د{FATHA}")], columns=ROW)
    morpholens.train({"train": rows, "validation": rows}, tmp_path, architecture="analogy")
    model = morpholens.load(tmp_path)
    ((best,),) = model.n_best([f"جد{SHADDA}"], "ACC", 1)
    assert best.form == f"جد{FATHA}{SHADDA}"
    assert model.score([f"جد{SHADDA}"], "ACC", [best.form]) == [best.log_probability]


def test_arabic_forms_equal_the_gold_file_as_often_as_evaluate_says(shared, tmp_path):
    folder = shared / "data/sigmorphon/2022InflectionST/part1/development_languages"
    splits = {"train": folder / "ara_small.train", "validation": folder / "ara.dev", "test": folder / "ara.gold"}
    data = {
        split: pd.read_csv(path, sep="\t", names=["lemma", "form", "features"], dtype=str)
        for split, path in splits.items()
    }
    morpholens.train(data, tmp_path, architecture="analogy")
    gold = data["test"]
    forms = morpholens.load(tmp_path).inflect(gold["lemma"], gold["features"], ignore_unseen_tags=True)
    assert (gold["form"] == forms).mean() == pytest.approx(morpholens.evaluate(tmp_path, data)["accuracy"][0])
