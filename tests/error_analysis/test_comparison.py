import numpy as np
import pandas as pd
import pytest

import morpholens
from morpholens import InputError


def answers(*accuracies, rows=6000, per_lemma=1, start=0):
    """A table of predictions with a seed for each accuracy. Each seed's errors are one run of rows."""
    numbers = np.arange(rows)
    gold = pd.DataFrame(
        {"lemma": [f"w{n // per_lemma}" for n in numbers], "features": [f"C{n % per_lemma}" for n in numbers]}
    )
    gold["form"] = gold["lemma"] + "s"
    return pd.concat(
        gold.assign(prediction=gold["form"].where((numbers - start) % rows < round(accuracy * rows), "x"), seed=seed)
        for seed, accuracy in enumerate(accuracies, 1)
    )


def judged(first, second, **options):
    attrs = morpholens.compare(first, second, **options).attrs
    return attrs["winner"], attrs["verdict"]


def test_one_seed_supports_a_claim_about_the_fitted_model_and_several_about_the_recipe():
    assert judged(answers(0.90), answers(0.92)) == (
        "second",
        "the second is better, for these fitted models; one seed each says nothing of their recipes",
    )
    assert judged(answers(0.92, 0.921, 0.919), answers(0.90, 0.901, 0.899)) == (
        "first",
        "the first is better, for the recipes, from 3 and 3 seeds",
    )
    noisy = morpholens.compare(answers(0.90, 0.93, 0.88), answers(0.92, 0.89, 0.93))
    assert noisy.attrs["interval"][0] > 0 and noisy.attrs["recipe_interval"][0] < 0
    assert noisy.attrs["winner"] is None and noisy.attrs["verdict"].startswith("cannot tell")
    assert list(noisy.findings[0].estimate.interval) == noisy.attrs["recipe_interval"]


def test_about_equal_is_told_from_cannot_tell():
    assert judged(answers(0.9), answers(0.9, start=20))[1].startswith("about equal")
    assert judged(answers(0.9, rows=50), answers(0.9, rows=50))[1].startswith("cannot tell, since a gap of up to 5.7")


def test_a_gap_that_rests_on_one_lemma_has_no_winner():
    result = morpholens.compare(answers(0.9, rows=200, per_lemma=20), answers(1, rows=200, per_lemma=20))
    assert result.attrs["p_value"] < 0.001 and result.attrs["winner"] is None


def test_more_systems_are_compared_pair_by_pair_with_a_correction(cli, tmp_path):
    files = [tmp_path / name for name in ("a.csv", "b.csv", "c.csv")]
    for file, accuracy in zip(files, (0.9, 0.907, 0.99), strict=True):
        answers(accuracy, rows=1000).to_csv(file, index=False)
    assert cli("compare", *files[:2], "--json").json["winner"] == "second"
    pairs = cli("compare", *files[:2], "--also", files[2], "--json").json["pairs"]
    assert [(pair["first"][-5:], pair["second"][-5:], pair["winner"]) for pair in pairs] == [
        ("a.csv", "b.csv", None),
        ("a.csv", "c.csv", "second"),
        ("b.csv", "c.csv", "second"),
    ]


def test_accuracy_by_what_was_seen_in_training(tmp_path):
    def table(*rows):
        return pd.DataFrame([(lemma, cell, lemma + "s") for lemma, cell in rows], columns=["lemma", "features", "form"])

    def knows_only_dog(lemmas, features):
        return [lemma + "s" * (lemma == "dog") for lemma in lemmas]

    def groups(system, data):
        rows = morpholens.evaluate(system, data, by="seen").query("by == 'seen' and seed.isna()")
        return {row.group: (row.correct, row.total) for row in rows.itertuples()}

    train = table(("dog", "PL"), ("cat", "GEN"))
    test = table(("dog", "GEN"), ("dog", "DAT"), ("cat", "DAT"), ("hen", "PL"), ("hen", "DAT"))
    data = {"train": train, "validation": test, "test": test}
    assert groups(knows_only_dog, data) == {"both": (1, 1), "lemma": (1, 2), "features": (0, 1), "neither": (0, 1)}
    on_hens = morpholens.train(data | {"train": table(("hen", "GEN"))}, tmp_path, architecture="analogy")
    assert {name: total for name, (_, total) in groups(on_hens, data).items()} == {
        "lemma": 2,
        "features": 1,
        "neither": 2,
    }
    with pytest.raises(InputError, match="--by seen needs the training rows"):
        morpholens.evaluate(answers(0.9, rows=10), by="seen")
