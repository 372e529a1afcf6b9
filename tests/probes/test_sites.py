"""Probes and interventions by layer and position, on a network whose circuit is planted."""

import numpy as np
import pytest
import torch
from planted_circuit import DECOY, ROWS, USED, Circuit, class_of
from sklearn.linear_model import LogisticRegression
from toy import tiny_model, toy_rows

import morpholens
from morpholens import InputError
from morpholens.core.models.sites import ANSWER, LEMMA, TAGS, Site
from morpholens.modeling.architectures import ARCHITECTURES
from morpholens.probes.replacements.trials import eraser_of


def test_probes_find_the_class_where_it_is_and_only_there():
    result = morpholens.probe(Circuit(), ROWS, language="de")
    (finding,) = result.findings
    assert (finding.is_shown, Site(finding.layer, finding.position)) == (True, USED)
    f1 = result[result["task"] == "class"].set_index("position")["macro_f1"]
    assert f1[ANSWER] > 0.85 > f1[LEMMA] > 0.5 > f1[TAGS]
    assert "not shown" in str(morpholens.probe(Circuit(False), ROWS, language="de").findings[0])


@pytest.mark.parametrize(("method", "least"), [("interchange", 0.99), ("erasure", 0.3), ("steering", 0.8)])
def test_an_intervention_finds_the_circuit_and_not_the_decoy(method, least):
    result = morpholens.intervene(Circuit(), ROWS, language="de", method=method)
    (finding,) = result.findings
    assert Site(result.attrs["layer"], result.attrs["position"]) == USED
    assert finding.is_shown and finding.estimate.value > least and "not shown" not in str(finding)
    for system, place in ((Circuit(), DECOY._asdict()), (Circuit(False), {})):
        (finding,) = morpholens.intervene(system, ROWS, language="de", method=method, **place).findings
        assert finding.estimate.value == 0 and "not shown" in str(finding)


def test_erasing_what_the_circuit_does_not_use_is_not_shown_to_matter():
    (finding,) = morpholens.intervene(Circuit(), ROWS, language="de", method="erasure", label="features").findings
    assert not finding.is_shown
    with pytest.raises(InputError, match="at tags: 1; at lemma: 1; at answer: 2"):
        morpholens.intervene(Circuit(), ROWS, language="de", method="erasure", layer=3)


def test_after_erasure_no_linear_probe_reads_the_label():
    values, labels = Circuit().read_sites(ROWS)[USED], class_of(ROWS["lemma"])
    erased = eraser_of(values, torch.from_numpy(labels))(torch.from_numpy(values).double()).numpy()
    before, after = (LogisticRegression().fit(x, labels).score(x, labels) for x in (values, erased))
    assert before > 0.8 and after == pytest.approx(np.bincount(labels).max() / len(labels), abs=0.01)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_our_networks_read_what_they_trace_and_use_what_is_put_in(architecture):
    tiny = tiny_model(architecture, max_form_length=6, **{"num_layers": 1} if architecture == "transformer" else {})
    model = tiny.inflector()
    rows = toy_rows(30)
    read, before = model.read_sites(rows), model.inflect(rows["lemma"], rows["features"], beam=1)
    assert {site.position for site in read} == {TAGS, LEMMA, ANSWER}
    for lemma_site, traced in zip(read[Site(1, LEMMA)], morpholens.activations(model, rows), strict=True):
        expected = np.concatenate([traced.values[name][0, 0, -2] for name in "hc" if name in traced.values])
        np.testing.assert_allclose(np.sort(lemma_site), np.sort(expected), atol=1e-4)
    assert model.inflect_with(rows, {}) == model.inflect_with(rows, read) == before
    for position in (TAGS, LEMMA, ANSWER):
        site = Site(1, position)
        noise = np.random.default_rng(0).standard_normal(read[site].shape, np.float32) * 50
        assert model.inflect_with(rows, {site: noise}) != before
    if architecture == "lstm":  # Its decoder reads nothing else.
        donors = {site: values[::-1].copy() for site, values in read.items() if site.position == ANSWER}
        assert model.inflect_with(rows, donors) == before[::-1]
