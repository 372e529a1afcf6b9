import numpy as np
import pandas as pd
import pytest
from toy import toy_rows

import morpholens
from morpholens import InputError
from morpholens.experiments.curve import order_of_learning
from morpholens.probes.growth.findings import Series, u_shape

STEMS = toy_rows(900)["lemma"]


def verbs(stems, is_regular, frequency):
    forms = stems + "ip" + "ed" if is_regular else stems + "up"
    return pd.DataFrame({"lemma": stems + "ip", "features": "V;PST", "form": forms, "frequency": frequency})


def test_a_learner_that_meets_irregulars_then_regulars_then_irregulars_learns_in_a_u_shape(tmp_path):
    train = pd.concat([verbs(STEMS[:20], False, 100), verbs(STEMS[20:100], True, 10), verbs(STEMS[100:700], False, 1)])
    data = {
        "train": train.sample(frac=1, random_state=0),
        "validation": train[:1],
        "test": verbs(STEMS[700:], False, 1),
    }
    options = {"architecture": "majority", "language": "en", "samples": 2}
    result = morpholens.curve(data, sizes="20,100,700", out=tmp_path / "curve.html", **options)
    assert result[result["measure"] == "accuracy"]["share"].tolist() == [1, 0, 1]
    assert result[result["measure"] == "over-regularised"]["share"].tolist() == [0, 1, 0]
    (finding,) = result.findings
    assert (finding.sizes, "learns in a U shape" in str(finding)) == ((20, 100, 700), True)
    assert "shows no U shape" in str(morpholens.curve(data, sizes="100,400,700", **options).findings[0])
    with pytest.raises(InputError, match="between 2 and 700"):
        morpholens.curve(data, sizes=[100, 701], **options)


@pytest.mark.parametrize("samples", [1, 3])
def test_a_flat_curve_is_seldom_called_a_u(samples):
    random, lemmas = np.random.default_rng(0), pd.Series(range(150))

    def is_claimed():
        outcomes = {size: random.random((150, samples)) < 0.7 for size in range(5)}
        return u_shape("flat", {"accuracy": Series(lemmas, outcomes, np.ones((150, samples), bool))}).is_shown

    assert np.mean([is_claimed() for _ in range(60)]) < 0.05


def test_samples_differ_where_frequency_does_not_decide():
    rows = pd.concat([verbs(STEMS[:5], True, "9"), verbs(STEMS[5:50], True, "10")])
    first, second = (order_of_learning(rows, "frequency", sample) for sample in range(2))
    assert set(first[-5:]) == set(second[-5:]) == set(rows["lemma"][:5])
    assert list(first) != list(second)


def test_networks_and_rule_learners_stand_side_by_side(cli, toy_file):
    options = "--architecture lstm --architecture analogy --sizes 30,60 --samples 1 --epochs 1 --json"
    rows = cli("curve", toy_file, *options.split()).json["rows"]
    assert {(row["system"], row["size"]) for row in rows} == {
        (name, n) for name in ("lstm", "analogy") for n in (30, 60)
    }
