import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import morpholens
from morpholens.core.classes import ClassScheme
from morpholens.core.edits import edit_rule
from morpholens.error_analysis.errors.annotations import annotate
from morpholens.error_analysis.errors.categories import Categoriser
from morpholens.error_analysis.errors.labelled import LabelledErrors, reductions
from morpholens.languages import get_language
from morpholens.systems.materials import GoldRows

RUSSIAN = {
    "бумажка": ("-е+о", ["-i е", "+i о"], ["stem-edit"]),
    "абсолютист": ("-т+щ", ["+d т", "+i щ"], ["alternation", "stem-edit"]),
    "держаться": ("-и+а+е", ["-d а", "-i и", "+i е"], ["wrong-class"]),
    "абдомен": ("+а", ["+i а"], ["animacy"]),
    "механизм": ("-ы+о+в", ["-i ы", "+i ов"], ["animacy"]),
    "студент": ("-а", ["-i а"], ["animacy", "unchanged"]),
    "ездить": ("-ж+д", ["-d д", "-i ж"], ["alternation"]),
    "разговорчивый": ("-а+е, +г", ["+d а", "+i е", "+i г"], ["stem-edit"]),
}
# A language that nothing is known of: two plural prefixes, a locative suffix, and k > c before -i.
TRAINING = [
    *((w, "PL", "ba" + w) for w in ("tumo", "selo", "nogo")),
    *((w, "PL", "mi" + w) for w in ("rafu", "desu")),
    *((w, "LOC", w + "ni") for w in ("tumo", "selo", "rafu")),
    *((w, "GEN", w[:-1] + "ci") for w in ("molak", "surek", "tapik")),
    *((w, "GEN", w + "i") for w in ("lonuk", "senuk", "darok", "pilok", "norak", "temak", "busek", "ramek", "dolik")),
]


def test_the_papers_russian_examples(inputs, cli):
    result = cli("errors", inputs / "russian-predictions.tsv", "--language", "ru", "--json").json
    assert result["total"] == 9
    assert {e["lemma"]: (e["diff"], e["annotations"], e["categories"]) for e in result["errors"]} == RUSSIAN
    assert {e["seen_in_training"] for e in result["errors"]} == {None}
    assert "seen_in_training" in result["untested"]


@pytest.mark.parametrize(
    ("error", "labels"),
    [
        (("tumo", "PL", "batumo", "tumoni"), {"wrong-cell": ("attested", "LOC")}),
        (("kelo", "PL", "bakelo", "keloni"), {"wrong-cell": ("inferred", "LOC")}),
        (("kelo", "PL", "bakelo", "mikelo"), {"wrong-class": ("attested", "the rule of 2 training lemmas")}),
        (("kelo", "PL", "bakelo", "bakilo"), {"stem-edit": ("inferred", "the stem is kelo")}),
        (("kelo", "PL", "bakelo", "kelo"), {"unchanged": ("attested", "")}),
        (("kelo", "PL", "bakelo", "zukelo"), {"other": ("inferred", "")}),
        (("kelo", "PL", "bakelo", ""), {"no-form": ("attested", "")}),
        (
            ("fenok", "GEN", "fenoci", "fenoki"),
            {"alternation": ("attested", "k→c missed"), "wrong-class": ("attested", "the rule of 9 training lemmas")},
        ),
    ],
)
def test_categories_from_training_data_alone(error, labels):
    assert Categoriser(get_language(None), TRAINING, TRAINING, []).categorise(*error) == labels


@pytest.mark.parametrize(
    ("language", "error", "categories"),
    [
        ("ru", ("кошка", "N;ACC;PL", "кошек", "кошки"), {"animacy"}),
        ("ru", ("книга", "N;ACC;SG", "книгу", "книги"), {"wrong-cell"}),
        ("ru", ("тетрадь", "N;DAT;SG", "тетради", "тетрадю"), {"wrong-class"}),
        ("ru", ("любить", "V;PRS;1;SG", "люблю", "любю"), {"alternation"}),
        ("ru", ("белый дом", "N;GEN;SG", "белого дома", "белого дому"), {"wrong-cell"}),
        ("de", ("Wald", "MASC", "Wälder", "Walder"), {"alternation", "umlaut"}),
    ],
)
def test_categories_from_the_language_alone(language, error, categories):
    assert set(Categoriser(get_language(language), [], [], []).categorise(*error)) == categories


@given(st.text(min_size=1) | st.text("ab", min_size=1), st.text("ab", min_size=1), st.text() | st.text("ab"))
def test_annotations_account_for_the_difference_in_length(lemma, form, prediction):
    signs = {"+i": 1, "-d": 1, "-i": -1, "+d": -1}
    annotations = annotate(lemma, edit_rule(lemma, form), edit_rule(lemma, prediction))
    assert sum(signs[a[:2]] * len(a[3:]) for a in annotations) == len(prediction) - len(form)


@given(st.text(min_size=1) | st.text("ab", min_size=1), st.text("ab", min_size=1), st.text() | st.text("ab"))
def test_any_text_gets_the_categories_that_its_letters_show(lemma, form, prediction):
    categoriser = Categoriser(get_language("ru"), TRAINING, [(lemma, "N;DAT;SG", form + "x")], [])
    labels = categoriser.categorise(lemma, "N;ACC;PL", form, prediction)
    assert ("unchanged" in labels) == (prediction == lemma)
    assert "other" not in labels or len(labels) == 1
    assert "stem-edit" not in labels or form not in prediction or " " in lemma
    assert "unchanged" in categoriser.categorise(lemma, "N;ACC;PL", form, lemma)
    assert categoriser.categorise(lemma, "N;ACC;PL", form, form + "x")["wrong-cell"] == ("attested", "N;DAT;SG")


def analysis(*predictions):
    rows = pd.DataFrame(
        [(w, "PL", "ba" + w) for w in ("kelo", "pino", "dumo", "lato")], columns=["lemma", "features", "form"]
    )
    training = pd.DataFrame(TRAINING, columns=rows.columns)
    gold = GoldRows(
        rows=rows, scheme=ClassScheme("", ()), language=get_language(None), everything=rows, training=training
    )
    return LabelledErrors.of(rows.assign(prediction=predictions), gold)


def test_evidence_summaries_and_reductions():
    first, second = analysis("mikelo", "mipino", "dumoni", "balato"), analysis("mikelo", "bapino", "badumo", "balato")
    assert first.errors["seen_in_cells"].tolist() == [["PL"], ["PL"], ["LOC"]]
    table = first.by_category().set_index("category")
    assert table.loc["wrong-class", ["count", "share"]].tolist() == [2, 2 / 3]
    assert table.loc["wrong-class", "chance_share"] < 0.1
    assert first.accuracy().set_index("group").loc["new lemma, seen cell", "accuracy"] == 0.25
    assert reductions(first, second).set_index("category")["reduction"].dropna().to_dict() == {
        "wrong-cell": 1,
        "wrong-class": 0.5,
    }
    assert analysis("bakelo", "bapino", "badumo", "balato").by_category().empty


def test_paradigms_are_evidence(tmp_path):
    rows = pd.DataFrame({"lemma": ["go"], "features": "PST", "form": "went", "prediction": "gone", "gloss": "leave"})
    (tmp_path / "known.tsv").write_text("go\tgone\tPTCP\n")
    error = morpholens.errors(rows, paradigms=tmp_path / "known.tsv").iloc[0]
    assert (error["categories"], error["details"], error["gloss"]) == (["wrong-cell"], ["PTCP"], "leave")


def test_real_errors_get_informative_categories(shared):
    german = morpholens.errors(shared / "reference/dankers2021-predictions/test_seed1_epoch25.txt", "dankers2021")
    russian = morpholens.errors(shared / "data/DavidLKing/SCiL-20/data/russian-sample-output.tsv", language="ru")
    for errors in (german, russian):
        shares = {row["category"]: row for row in errors.attrs["categories"] if row["part_of_speech"] == "all"}
        assert shares["other"]["share"] < 0.15
        assert shares["wrong-class"]["share"] > 2 * shares["wrong-class"]["chance_share"]
    copied = [lemma in form and lemma in guess for lemma, form, guess in german[["lemma", "form", "prediction"]].values]
    assert not any("stem-edit" in categories for categories in german.loc[copied, "categories"])
    assert [row["-er"] for row in german.attrs["class_confusions"]] == [1, 12, 0, 212, 4, 2]
