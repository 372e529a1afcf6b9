"""The compiled operators against the plain equations, and the bound on what pruning leaves out."""

import numpy as np
import pytest
import torch
from toy import job_of, toy_rows

import morpholens
from morpholens.modeling import kernels
from morpholens.modeling.architectures import ARCHITECTURES
from morpholens.modeling.training.learner import Learner
from morpholens.modeling.transducer import examples
from morpholens.modeling.transducer.edit_lattice import MOST_LEFT_OUT


def learner_after(job, steps):
    learner = Learner(job.layers_class, job.config, job.recipe, [1, 2], job.device)
    learner.start_epoch(0)
    batches = map(job.train.batch, job.train.epoch(0, [1, 2], 1, 16, sort_targets=False))
    for _ in range(steps):
        learner.backward(next(batches))
        learner.update(0.05)
    return learner, next(batches)


def loss_and_gradient(learner, batch, **options):
    learner.start_epoch(0)
    return learner.backward(batch, **options), learner.gradient.clone()


@pytest.mark.parametrize("steps", [0, 30], ids=["untrained", "pruning"])
@pytest.mark.parametrize("large_alphabet", [256, 0])
def test_the_transducers_loss_and_gradients_are_those_of_its_equations(tmp_path, monkeypatch, steps, large_alphabet):
    monkeypatch.setattr(examples, "LARGE_ALPHABET", large_alphabet)
    # The tolerances are for float32. In bfloat16, the two ways round differently.
    monkeypatch.setattr("morpholens.modeling.training.learner.compute_dtype", lambda device: torch.float32)
    job = job_of("transducer", tmp_path)
    assert (job.config.insertable is None) == bool(large_alphabet)
    learner, batch = learner_after(job, steps)
    (loss, gradient), (plain_loss, plain) = (loss_and_gradient(learner, batch, kernels=k) for k in (True, False))
    torch.testing.assert_close(loss, plain_loss, atol=2e-3, rtol=1e-4)
    for name, expected in learner.named(plain).items():
        assert (learner.named(gradient)[name] - expected).norm() <= 2e-3 * expected.norm() + 1e-6, name


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_in_bfloat16_the_gradient_keeps_its_direction(tmp_path, architecture):
    learner, batch = learner_after(job_of(architecture, tmp_path), 0)
    gradients = []
    for learner.dtype in (torch.float32, torch.bfloat16):
        gradients.append(loss_and_gradient(learner, batch)[1])
    assert torch.cosine_similarity(*gradients).min() > 0.99


def test_pruning_changes_no_answer_and_keeps_within_its_bound(monkeypatch):
    model = morpholens.load("german-plurals")
    rows = morpholens.load_data("german-nouns")["test"].to_pandas()[:150]
    lemmas, cells = ["Ur" + lemma.lower() for lemma in rows["lemma"]], rows["features"].tolist()
    # Only pruned paths explain these.
    shortened = [lemma[:3] + lemma[6:] + "en" for lemma in lemmas[:75]] + [lemma[:-3] for lemma in lemmas[75:]]
    results = []
    for is_compiled in (False, True):
        monkeypatch.setattr(kernels, "are_worth_loading", lambda answer=is_compiled: answer)
        best = [ranked[0] for ranked in model.n_best(lemmas, cells, n=1)]
        forms = [form for form, _ in best]
        scores = model.score(lemmas * 2, cells * 2, forms + shortened)
        results.append((forms, [score for _, score in best] + scores))
    (plain_forms, plain_scores), (forms, scores) = results
    assert forms == plain_forms and np.median(scores[-150:]) < -12
    assert scores == pytest.approx(plain_scores, abs=MOST_LEFT_OUT) and scores != plain_scores


def test_with_a_large_alphabet_it_inserts_only_what_training_does_and_copies_all(tmp_path):
    random = np.random.default_rng(0)
    lemmas = ["".join(map(chr, word)) for word in random.integers(0x4E00, 0x4E00 + 600, (300, 3))]
    rows = toy_rows(300).assign(lemma=lemmas, features="PL", form=[lemma + "们" for lemma in lemmas])
    morpholens.train(rows, tmp_path, epochs=1)
    model = morpholens.load(tmp_path)
    assert len(model.description.symbols) > 256 and len(model.network.config.insertable) <= 2
    new = [lemmas[0][::-1] + lemmas[1], "a" + lemmas[2][0] * 2]
    assert model.inflect(new, "PL") == [lemma + "们" for lemma in new]
    ranked = model.n_best(new[:1], "PL")[0]
    scores = model.score(new[:1] * len(ranked), "PL", [form for form, _ in ranked])
    assert scores == pytest.approx([score for _, score in ranked], abs=1e-3)
