"""Ratings, the rival learners against their published figures, and invented words."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from toy import toy_rows

import morpholens
from morpholens import InputError
from morpholens.dataset_scripts.corpus import load_corpus
from morpholens.probes.wug.invented import invented_words
from morpholens.probes.wug.ratings import noise_ceiling
from morpholens.systems.materials import Materials
from morpholens.systems.options import AnalysisOptions

WORDS = toy_rows(40, seed=5)
FORMS = pd.concat(
    [WORDS.assign(form=WORDS["lemma"] + suffix, group=suffix) for suffix in ("e", "s")], ignore_index=True
)


@pytest.fixture(scope="module")
def model(trained):
    return morpholens.load(trained("analogy", epochs=None))


def test_raw_and_averaged_ratings_give_scipys_correlations_within_each_group(model, tmp_path):
    probabilities = np.exp(model.score(FORMS["lemma"], FORMS["features"], FORMS["form"]))
    random = np.random.default_rng(0)
    raw = pd.concat(
        FORMS.assign(Participant=n, Rating=(5 * probabilities + random.normal(size=80)).round(2)) for n in range(6)
    )
    means = raw.groupby(["lemma", "features", "form", "group"], sort=False, as_index=False)["Rating"].mean()
    raw.to_csv(tmp_path / "raw.csv", sep=";", decimal=",", index=False)
    for table in (means, tmp_path / "raw.csv"):
        result = morpholens.wug(model, input=table, out=tmp_path / "wug.html", overwrite=True)
        assert len(result) == len(WORDS)
        found = result.tables["ratings"].set_index("group")
        for group, rows in [*means.groupby("group"), ("all", means)]:
            pair = probabilities[rows.index], rows["Rating"]
            assert found.loc[group, ["r", "rho"]].tolist() == pytest.approx(
                [stats.pearsonr(*pair)[0], stats.spearmanr(*pair)[0]]
            )
        assert found["ceiling"].isna().all() == (table is means)
        assert result.findings[-1].shown_groups == ["e", "s"]
    assert f">{FORMS['form'][0]}<" in (tmp_path / "wug.html").read_text()


def test_a_liking_for_one_group_alone_is_not_called_following_speakers(model):
    forms = FORMS[FORMS["features"] == "NEUT"]
    ratings = forms.assign(rating=4 * (forms["group"] == "s") + np.random.default_rng(1).normal(size=len(forms)))
    result = morpholens.wug(model, input=ratings)
    assert result.tables["ratings"].set_index("group").loc["all", "r"] > 0.7
    assert "not shown to follow" in str(result.findings[-1])


def test_the_noise_ceiling_is_what_the_true_means_score():
    random = np.random.default_rng(0)
    truth = random.normal(size=400)
    singles = truth[:, None] + 2 * random.normal(size=(400, 8))
    expected = np.corrcoef(truth, singles.mean(1))[0, 1]
    assert noise_ceiling(pd.DataFrame({"mean_of": singles.tolist()})) == pytest.approx(expected, abs=0.04)


def test_productions_may_be_single_answers_counts_or_shares(model):
    counts = FORMS.assign(speakers=np.random.default_rng(0).integers(1, 9, len(FORMS))).drop(columns="group")
    single = counts.loc[counts.index.repeat(counts["speakers"])].rename(columns={"speakers": "participant"})
    shares = counts.assign(proportion=counts["speakers"] / 20).drop(columns="speakers")
    first, *others = (morpholens.wug(model, input=table).tables["speakers"] for table in (counts, single, shares))
    pd.testing.assert_frame_equal(first, others[0])
    assert others[1]["r"].tolist() == pytest.approx(first.loc[first["system"] == model.name, "r"].tolist())


def test_a_rating_that_is_no_number_is_refused_with_its_line(model, tmp_path):
    (tmp_path / "wugs.csv").write_text("lemma,features,form,rating\nbim,FEM,bimen,4\nbim,FEM,bims,good\n")
    with pytest.raises(InputError, match="line 3: the rating is not a number"):
        morpholens.wug(model, input=tmp_path / "wugs.csv")


def test_the_rivals_match_albright_and_hayes(shared, tmp_path, cli):
    verbs = load_corpus("albright-hayes2003/all").split("train")
    assert len(verbs) == 4253
    for name in ("mgl", "gcm"):
        morpholens.train("albright-hayes2003/all", tmp_path / name, architecture=name)
    found = cli("wug", tmp_path / "mgl", "--speakers", "albright-hayes2003", "--also", tmp_path / "gcm", "--json").json
    r = {(row["system"], row["group"]): row["r"] for row in found["ratings"]}
    assert [row["forms"] for row in found["ratings"][:3]] == [41, 52, 93]
    assert r["mgl", "regular"] > 0.74 - 0.05 and r["mgl", "irregular"] > 0.55 - 0.05
    assert r["gcm", "regular"] > 0.45 and r["gcm", "irregular"] > 0.51 - 0.05
    assert len(found["rows"]) == 41 and "∅ → t / [s f ʃ θ] __ #" in found["rows"][1]["reason"]
    rated = morpholens.wug(tmp_path / "mgl", speakers="sigmorphon2021/eng").tables["ratings"].set_index("group")
    assert rated.loc["all", "forms"] == 158 and rated.loc["all", "r"] < rated.loc["all", "ceiling"] < 1


def test_invented_english_words_are_not_in_the_dictionary_either(shared):
    invented = invented_words(Materials.of_data("acquisition2022/eng-1000", AnalysisOptions()))["lemma"]
    assert len(invented) == 24 and set(invented).isdisjoint(["strop", "per", "lop", "pip", "wand"])


def test_invented_words_are_not_real_even_outside_the_rows_at_hand():
    whole = load_corpus("german-nouns")
    materials = Materials.of_data(whole.sample(3000), AnalysisOptions())
    assert set(invented_words(materials)["lemma"]).isdisjoint(whole.split("all")["lemma"])


def test_words_near_a_class_get_it_from_a_learner_by_analogy_and_far_ones_do_not(model, toy_file):
    result = morpholens.wug(model, toy_file, neighbourhoods=True, cell="MASC")
    gets_zero = (result["class"] == "zero").groupby(result["group"]).mean()
    assert (gets_zero["near zero"], gets_zero["far from zero"]) == (1, 0)
