from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from toy import toy_rows

import morpholens
from morpholens.core.classes import language_scheme
from morpholens.core.models.answers import Candidate
from morpholens.core.models.description import Description
from morpholens.core.models.inflector import Inflector
from morpholens.core.symbols import Segmenter
from morpholens.dataset_scripts.corpus import load_corpus
from morpholens.error_analysis.ranking.analysis import has_relative
from morpholens.languages import get_language
from morpholens.probes.classes import predict_classes
from morpholens.probes.enforced import length
from morpholens.probes.enforced.features import enforce_feature
from morpholens.probes.wug.analysis import group_effect, wug_shares
from morpholens.probes.wug.speakers import class_probabilities, human_likeness
from morpholens.probes.wug.words import listed_words

GERMAN = language_scheme(get_language("de"), ["MASC"])
NAMES = dict(zip(GERMAN.classes, ["en", "e", "zero", "er", "s", "other"], strict=True))


class Scripted(Inflector):
    """Answers with `answer(seed, lemma, tag)`: a form, or forms with their probabilities."""

    def __init__(self, answer, seeds=5):
        self.answer, self.seeds = answer, list(range(1, seeds + 1))
        self.description = Description(
            "scripted", [], ["FEM", "MASC", "NEUT"], True, get_language("de"), GERMAN.to_json(), None, None
        )

    def candidates(self, queries, n, beam):
        answers = [[self.answer(seed, query.lemma, query.tags[0]) for query in queries] for seed in self.seeds]
        answers = [[{a: 1} if isinstance(a, str) else a for a in of_seed] for of_seed in answers]
        return [[[Candidate(form, np.log(p)) for form, p in a.items()][:n] for a in of_seed] for of_seed in answers]

    def scores(self, queries, forms):
        return np.array([[-len(form) for form in forms]] * len(self.seeds))


@pytest.mark.parametrize("epoch", [24, 25])
def test_the_authors_wug_predictions_give_the_authors_shares(shared, published, epoch):
    folder, answers = shared / "reference/dankers2021-predictions/nonce", {}
    words = (folder / "words.txt").read_text(encoding="utf-8").split()
    conditions = {"m": ("", "MASC"), "f": ("", "FEM"), "n": ("", "NEUT")} | {
        f"compound_{w}": (w, "NEUT") for w in ("zahn", "hand", "tier")
    }
    for name, (prefix, tag) in conditions.items():
        for seed in range(1, 6):
            lines = (folder / f"{name}_seed{seed}_epoch{epoch}.txt").read_text(encoding="utf-8").splitlines()[::5]
            answers |= {
                (seed, prefix + word, tag): line.replace(" ", "") for word, line in zip(words, lines, strict=True)
            }
    model = Scripted(lambda *key: answers[key])
    predictions = predict_classes(model, listed_words(model.description, GERMAN).items, GERMAN)
    shares = wug_shares(predictions, GERMAN)
    assert len(shares) == 6 * 2 * 6
    for row in shares.to_dict("records"):
        name = next(name for name, key in conditions.items() if key == (row["compound"].lower(), row["features"]))
        expected = published["nonce"][f"epoch{epoch}"][name][row["group"].replace("-", "_")][NAMES[row["class"]]]
        assert 100 * row["share"] == pytest.approx(expected, abs=0.006)
    neuter = predictions.query("features == 'NEUT' and compound == ''")
    by_seed = (neuter["class"] == "-s").groupby([neuter["group"], neuter["seed"]]).mean()
    found = group_effect(predictions, GERMAN).set_index(["features", "class"]).loc[("NEUT", "-s"), "p_value"]
    assert found == pytest.approx(stats.ttest_rel(by_seed["rhyme"], by_seed["non-rhyme"]).pvalue)


def test_enforced_gender_uses_the_rows_that_lack_it(published):
    model = Scripted(lambda _, lemma, tag: lemma + {"FEM": "en", "MASC": "e", "NEUT": "s"}[tag], seeds=1)
    table = enforce_feature(
        model, load_corpus("dankers2021").split("validation"), GERMAN, ["f", "m", "n"], model.description
    )
    assert table.groupby("enforced").size().tolist() == [published["enforce_gender"][g]["n"] for g in "fmn"]
    assert set(table.query("enforced == 'FEM'")["after"]) == {"-(e)n"}
    assert set(table.query("enforced == 'FEM'")["before"]) == {"-e", "-s"}


@pytest.mark.parametrize("fault", ["shortcut", "copying"])
def test_a_length_shortcut_is_claimed_only_on_intact_stems(fault):
    def answer(seed, lemma, tag):
        if tag == "NEUT" and len(lemma) > 6 and ord(lemma[-1]) % 3:
            return lemma + "e" if fault == "shortcut" else "x" + lemma[2:] + "e"
        return lemma + {"FEM": "en", "MASC": "e", "NEUT": "s"}[tag]

    rows = length.length_sample(toy_rows(600).query("lemma != form"), GERMAN, get_language("de"))
    effects = length.length_effects(length.enforce_length(Scripted(answer), rows, GERMAN, ["Haupt"]))
    long = effects[effects["added"] == "Haupt"].set_index("class")
    assert long.loc["-s", "ending_share"] < 0.7
    assert long["shortcut"].to_dict() == {"-(e)n": False, "-e": False, "-s": fault == "shortcut"}


def test_the_ending_only_rule_and_compounds():
    pairs = [("haupttunnel", "hautunnels"), ("wagen", "wagen"), ("wagen", "wogen"), ("see", "seen")]
    assert [length.class_by_ending(GERMAN, *pair) for pair in pairs] == ["-s", "zero", "other", "-(e)n"]
    assert [length.compound("See", word, Segmenter()) for word in ("Hund", "hund")] == ["Seehund", "seehund"]
    assert length.inflects_at_start(pd.DataFrame({"lemma": ["tu"], "form": ["batu"]}), Segmenter())


def test_a_model_with_the_speakers_shares_is_the_most_human():
    guess = Scripted(lambda _, lemma, tag: {lemma + "e": 0.6, lemma + "en": 0.1, lemma + "n": 0.1}, seeds=2)
    words = listed_words(guess.description, GERMAN)
    counts = words.productions.query("study == '2'").set_index(["lemma", "features"]).sort_index()
    suffixes = dict(zip(GERMAN.classes, ["en", "e", "", "er", "s", "x"], strict=True))
    mimic = Scripted(
        lambda _, lemma, tag: {
            lemma + suffixes[c]: n for c, n in counts.loc[(lemma, tag), ["class", "speakers"]].values
        },
        1,
    )
    assert class_probabilities(guess, words.items[:1], GERMAN)[0, 0] == pytest.approx([0.25, 0.75, 0, 0, 0, 0])
    table = human_likeness({"guess": guess, "mimic": mimic}, words, GERMAN).set_index(["study", "measure"]).sort_index()
    found = table.loc[("2", "probabilities")]
    assert found["system"].tolist() == ["mimic", "speakers' noise ceiling", "guess"]
    assert found["r"].iloc[0] == pytest.approx(1)
    expected = stats.spearmanr(-words.ratings["form"].str.len(), words.ratings["rating"]).statistic
    assert table.loc[("1", "ratings"), "r"].tolist() == pytest.approx([expected] * 2)


def test_a_users_nonce_words_and_counts(trained, tmp_path, cli):
    (tmp_path / "wugs.csv").write_text(
        "Lemma;Gender;Form;Speakers\nbim;f;bimen;9\nbim;f;bims;1\ndak;n;daks;8\ndak;n;daken;2\n"
    )
    result = cli("wug", trained(), "--input", tmp_path / "wugs.csv", "--json").json
    assert [row["class"] for row in result["rows"]] == ["-(e)n", "-s"]
    assert min(row["r"] for row in result["speakers"]) > 0.9
    (tmp_path / "wugs.csv").write_text("lemma,features,form,speakers\nbim,f,bimen,-2\n")
    assert "line 2" in cli("wug", trained(), "--input", tmp_path / "wugs.csv", status=2).err


@pytest.mark.parametrize(
    ("data", "cell", "usual"),
    [("conll2017/english-high", "V;PST", "regular"), ("sigmorphon2016/russian", "N;GEN;PL", "~ов")],
)
def test_other_languages_get_invented_words_and_classes(shared, tmp_path, data, cell, usual):
    morpholens.train(data, tmp_path, architecture="analogy")
    rows = morpholens.wug(tmp_path, cell=cell, lengthen=["re"])
    assert len(rows) == 24
    assert not rows["lemma"].isin(load_corpus(data).split("all")["lemma"]).any()
    assert (rows["class"] == usual).sum() > 4
    lengthened = [row for row in rows.attrs["enforced_length"] if row["added"] == "re"]
    assert len(lengthened) > 1 and [row["shortcut"] for row in lengthened] == [False] * len(lengthened)


def test_the_share_of_nouns_with_a_relative(published):
    corpus = load_corpus("dankers2021")
    expected = published["data_audit"]["overlap"]["test"]["ends_in_train_noun_min4_same_gender"]["count"]
    assert sum(has_relative(corpus.split("test"), corpus.split("train"), corpus.segmenter)) == expected


def test_relatives_and_stems_are_made_of_whole_symbols():
    spaced, training = Segmenter("spaces"), pd.DataFrame({"lemma": ["S a t a", "t a m a"], "features": ""})
    rows = pd.DataFrame({"lemma": ["b u k a tS a t a", "b u k a t a m a"], "features": ""})
    assert has_relative(rows, training, spaced).tolist() == [False, True]
    scheme = replace(GERMAN, segmenter=spaced)
    assert [length.class_by_ending(scheme, "k a", form) for form in ("x a s", "x a ts")] == ["-s", "other"]
