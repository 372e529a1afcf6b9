import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import morpholens
from morpholens.core.rows import ROW
from morpholens.core.spelling_variants import Alphabet, StoredWords, as_typed
from morpholens.core.text import composed

ACUTE = "\u0301"


def read_words(inputs, name):
    return pd.read_csv(inputs / "words" / f"{name}.tsv", sep="\t")


def analogy(folder, pairs, **options):
    """A rule learner of pairs such as "dog/dogs cat/cats"."""
    rows = pd.DataFrame([pair.replace("/", "/PL/").split("/") for pair in pairs.split(" ")], columns=ROW)
    morpholens.train({"train": rows, "validation": rows}, folder, architecture="analogy", **options)
    return morpholens.load(folder)


@pytest.fixture(scope="module")
def russian():
    return morpholens.load("russian")


@pytest.mark.parametrize("name", ["stress-marks", "e-for-yo"])
def test_russian_knows_a_word_in_another_spelling(russian, inputs, name):
    rows = read_words(inputs, name)
    best = [ranked[0] for ranked in russian.n_best(rows["lemma"], rows["features"])]
    assert [candidate.form for candidate in best] == russian.predict(rows)["prediction"].tolist() == [*rows["form"]]
    scores = russian.score(rows["lemma"], rows["features"], rows["form"])
    assert scores == pytest.approx([candidate.log_probability for candidate in best], abs=1e-4)


def test_a_form_has_yo_only_if_its_lemma_was_typed_with_it(russian):
    lemmas = ["котёнок", "котенок", "КОТЕНОК"]
    assert russian.inflect(lemmas, "N;GEN;SG") == ["котёнка", "котенка", "КОТЕНКА"]
    with_yo, with_e = russian.score(lemmas[:2], "N;GEN;SG", ["котёнка", "котенка"])
    assert with_e == pytest.approx(with_yo, abs=1e-4)
    assert russian.raw().lemma_as_read("котенок") == "котенок"


def test_the_key_of_a_word_ignores_only_what_the_model_ignores(russian):
    key = russian.description.same_word_key
    assert key("Ребенок") == key("ребёнок") == key("ребё\u00adнок")
    assert key(f"рука{ACUTE}") == key("рука")
    assert key("мой") != key("мои")
    assert russian.description.without_unseen_marks(f"Её руко{ACUTE}й") == "Её рукой"


def test_an_apostrophe_comes_back_as_it_was_typed(inputs, tmp_path):
    morpholens.train(inputs / "words/apostrophes-train.tsv", tmp_path, architecture="analogy")
    rows = read_words(inputs, "apostrophes")
    assert morpholens.load(tmp_path).inflect(rows["lemma"], rows["features"]) == rows["form"].tolist()


@pytest.mark.parametrize(
    ("pairs", "lemma", "form"),
    [
        ("a-b/a-b-en cb/cbs db/dbs", "a\u2011b", "a\u2011b\u2011en"),
        ("man/men can/cans pan/pans", "ma\u00adn", "me\u00adn"),
        ("man/men can/cans pan/pans", "man\u200e", "men\u200e"),
        ("man/men can/cans pan/pans", "mán", "men"),
        ("fish/fish dish/dishes wish/wishes", "ﬁsh", "ﬁsh"),
        ("œil/yeux œuf/œufs fil/fils cil/cils oie/oies", "oeil", "yeux"),
        ("oeuf/oeufz neuf/neufs veuf/veufs", "œuf", "œufz"),
        ("șut/șuți lut/luturi rut/ruturi", "şut", "şuţi"),
        ("еж/ежи меж/межа", "ёж", "ёжи"),
        ("ёж/ежи меж/межа", "еж", "ежи"),
        ("черт/черти ёрш/ерши борт/борта сорт/сорта", "чёрт", "чёрти"),
        ("сестра\u0301/сёстры рука\u0301/ру\u0301ки", "рука", "руки"),
        ("οδός/οδοί θεός/θεοί φως/φώτα", "οδος", "οδοι"),
        ("rankà/rànkos galvà/gálvos", "ranka", "rankos"),
        ("كتاب/كتب باب/بابات ناب/نابات", "كِتَاب", "كتب"),
        ("كتاب/كتب باب/بابات ناب/نابات", "کتاب", "کتب"),
        ("كتاب/كتب باب/بابات ناب/نابات", "كـتاب", "كـتب"),
        ("كِتَاب/كُتُب بَاب/بَابَات", "كتاب", "كتب"),
        ("בַּיִת/בָּתִּים זַיִת/זֵיתִים", "בית", "בתים"),
    ],
)
def test_another_spelling_is_inflected_as_the_word_itself(tmp_path, pairs, lemma, form):
    model = analogy(tmp_path, pairs)
    ((best, *_),) = model.n_best([lemma], "PL")
    assert best.form == form
    assert model.score([lemma], "PL", [form]) == [best.log_probability]


@pytest.mark.parametrize(
    ("stored", "word"),
    [
        ("небо нёбо", "небо"),
        ("небо нёбо", "нёбо"),
        ("за\u0301мок замо\u0301к", "замок"),
        ("за\u0301мок", "замо\u0301к"),
        (composed("كَتَبَ دَرَّسَ"), composed("كَتَّبَ")),
        ("мой її", "мои"),
        ("мои іі", "її"),
        ("ѓон", "гон"),
        ("bär", "bar"),
        ("bar", "bär"),
        ("má pà ka ta", "ma"),
        ("ma pà ká", "má"),
        ("ma pà", "pa"),
    ],
)
def test_distinctions_that_matter_are_kept(stored, word):
    alphabet = Alphabet(list(stored))
    assert StoredWords(stored.split(), has_marks=alphabet.has_marks).spelling_of(alphabet.read(word)) == word


def test_one_stray_stress_mark_in_training_does_not_make_stress_matter():
    lemmas = ["до" + "м" * length for length in range(1, 100)]
    stored = StoredWords([*lemmas, f"нога{ACUTE}"], has_marks=True)
    assert stored.spelling_of(f"рука{ACUTE}") == "рука"


def test_the_users_own_symbols_are_never_respelt(tmp_path):
    rows = pd.DataFrame([("t ' a", "PL", "t ' a s")], columns=ROW)
    morpholens.train({"train": rows, "validation": rows}, tmp_path, architecture="analogy", segments="spaces")
    assert morpholens.load(tmp_path).lemma_as_read("t ` a") == "t ` a"


def test_an_ordinary_word_is_not_looked_up_among_the_stored_ones(tmp_path):
    model = analogy(tmp_path, "ёж/ежи дом/дома")
    asked = []
    model.stored_lemmas = lambda: asked.append(True) or ["ёж", "дом"]
    assert model.inflect(["Дом"], "PL") == ["Дома"] and not asked
    assert model.inflect(["еж", "меж"], "PL")[0] == "ежи" and len(asked) == 1


@given(st.text("abfi'’-\u2011\u00ad\u200bﬁáёеœoşș", min_size=1, max_size=8))
def test_a_lemma_that_the_model_leaves_alone_comes_back_as_typed(typed):
    read = Alphabet(list("abfi'-еoeș")).read(typed)
    assert as_typed(typed, read, read) == typed
