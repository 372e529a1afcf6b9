import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
import torch
from safetensors.torch import load_file
from toy import launcher, tiny_model, toy_rows

import morpholens
from morpholens.dataset_scripts.corpus import load_corpus
from morpholens.dataset_scripts.reading import ReadOptions
from morpholens.modeling.architectures import ARCHITECTURES
from morpholens.modeling.huggingface.classes import model_class_of
from morpholens.modeling.training.adadelta import Adadelta
from morpholens.modeling.training.learner import Learner
from morpholens.modeling.training.recipes import TrainingSet

ROWS = toy_rows(200)


def learner(architecture="lstm", recipe="paper", seeds=(1, 2), **config):
    recipe = replace(ARCHITECTURES[architecture].recipe(recipe, TrainingSet(len(ROWS))), clip=0.01)
    config = tiny_model(architecture, **recipe.config | config).config
    result = Learner(ARCHITECTURES[architecture].layers_class, config, recipe, seeds, torch.device("cpu"))
    result.start_epoch(0)
    examples = ARCHITECTURES[architecture].examples_class(ROWS, config.description, None)
    examples.consult({0: examples.to_store().buffers})
    return result, examples


def weights_of(run):
    return {str(file.relative_to(run)): file.read_bytes() for file in run.rglob("model.safetensors")}


@pytest.mark.parametrize(
    ("architecture", "recipe"), [(name, recipe) for name in ARCHITECTURES for recipe in ARCHITECTURES[name].recipes]
)
def test_one_seeds_data_and_loss_cannot_affect_another(architecture, recipe):
    results = []
    for poisoned in (False, True):
        stack, examples = learner(architecture, recipe)
        stack.weights[1] *= torch.nan if poisoned else 1
        for rows in list(examples.epoch(0, stack.seeds, 1, 16, False))[:4]:
            batch = examples.batch(rows)
            if poisoned:
                batch.source[1], batch.target[1] = 5, 6
            stack.backward(batch)
            stack.update(0.1)
        results.append(stack.weights)
    assert torch.equal(results[0][0], results[1][0])
    assert results[1][1].isnan().all()
    assert not torch.equal(results[0][0], results[0][1])


@pytest.mark.parametrize("sort_targets", [False, True])
def test_each_seed_sees_each_row_once_in_unpadded_sources(sort_targets):
    _, examples = learner()
    batches = list(examples.epoch(0, [1, 2], 1, 16, sort_targets))
    seen = np.concatenate(batches, 1)
    assert (np.sort(seen) == np.arange(len(ROWS))).all()
    assert (seen[0] != seen[1]).mean() > 0.8
    assert all(examples.batch(rows).source.all() for rows in batches)


def test_a_step_equals_torchs_clipping_and_adadelta():
    stack, examples = learner(seeds=[1], dropout=0.0)
    stack.dtype, model = torch.float32, model_class_of(stack.layers_class)(stack.config)
    model.load_state_dict({name: weight[0] for name, weight in stack.named(stack.weights).items()})
    optimiser = torch.optim.Adadelta(model.parameters())
    for rows in examples.epoch(0, [1], 1, 64, True):
        source, target, *_ = batch = examples.batch(rows)
        stack.backward(batch)
        stack.update(1.0)
        optimiser.zero_grad()
        (model(source[0].T, labels=target[0].T).loss * target.count_nonzero() / 64).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 0.01)
        optimiser.step()
    torch.testing.assert_close(
        stack.weights[0], torch.nn.utils.parameters_to_vector(model.parameters()), atol=1e-6, rtol=0
    )


def test_adadelta_follows_torchs_over_many_steps():
    torch.manual_seed(0)
    ours, theirs = torch.zeros(2, 50), torch.zeros(2, 50)
    optimisers = Adadelta(ours, 0.95), torch.optim.Adadelta([theirs], rho=0.95)
    for _ in range(200):
        ours.grad = theirs.grad = torch.randn(2, 50) * torch.logspace(-6, 1, 50)
        for optimiser in optimisers:
            optimiser.step()
    torch.testing.assert_close(ours, theirs, atol=1e-6, rtol=1e-3)


def test_an_ensemble_ranks_its_seeds_candidates_by_mean_probability(trained, toy_file, cli):
    run = trained(seeds=3, epochs=5, keep_epochs=True)
    ensemble, members = morpholens.load(run), [morpholens.load(run / f"seed-{k}") for k in (1, 2, 3)]
    lemmas, cells = ROWS["lemma"].tolist()[:60], ROWS["features"].tolist()[:60]
    assert list(ensemble.inflect_by_seed(lemmas, cells).values()) == [m.inflect(lemmas, cells) for m in members]
    ranked = ensemble.n_best(lemmas, cells)
    forms = ensemble.inflect(lemmas, cells)
    assert forms == [beam[0].form for beam in ranked]
    mean = np.log(np.mean([np.exp(m.score(lemmas, cells, forms)) for m in members], 0))
    assert [beam[0].log_probability for beam in ranked] == pytest.approx(mean, abs=1e-3)
    assert ensemble.score(lemmas, cells, forms) == pytest.approx(mean, abs=1e-3)
    result = cli("evaluate", run, toy_file, "--json").json
    alone = [cli("evaluate", run / f"seed-{k}", toy_file, "--json").json["accuracy"] for k in (1, 2, 3)]
    assert [seed["accuracy"] for seed in result["seeds"]] == alone
    assert (result["mean"]["accuracy"], result["deviation"]["accuracy"]) == pytest.approx(
        (np.mean(alone), np.std(alone, ddof=1))
    )
    assert ensemble.source.kept_epochs() == [1, 2, 3, 4, 5]
    assert ensemble.member(1).at_epoch(3).seeds == ensemble.member(1).history()["seed"].unique().tolist() == [2]
    assert (
        morpholens.load(run, epoch=5).inflect(lemmas, cells)
        == forms
        != morpholens.load(run, epoch=1).inflect(lemmas, cells)
    )


def test_a_cased_model_keeps_case_as_data(tmp_path):
    pairs = [("CD", "CDs", "PL"), ("Gael", "na Gaeil", "DEF"), ("cd", "cde", "PL")] * 20
    rows = pd.DataFrame(pairs, columns=["lemma", "form", "features"])
    morpholens.train({"train": rows, "validation": rows}, tmp_path, epochs=3)
    assert morpholens.inflect(tmp_path, ["CD", "Gael", "cd"], ["PL", "DEF", "PL"]) == [
        "CDs",
        "na Gaeil",
        "cde",
    ]


def test_nothing_is_replaced_unasked_and_overwrite_spares_the_users_files(toy_file, tmp_path, cli):
    train = ("train", toy_file, "--out", tmp_path, "--architecture", "lstm", "--epochs", 1)
    first = cli(*train, "--seeds", 2, "--json").json
    assert first["seconds"] > first["steps"] * first["ms_per_step"] / 1000 > 0
    (tmp_path / "notes.txt").write_text("mine")
    before = weights_of(tmp_path)
    assert "--overwrite" in cli(*train, status=2).err
    assert "seeds (2 then, 1 now)" in cli(*train, "--resume", status=2).err
    cli(*train, "--seeds", 2, "--resume")
    assert weights_of(tmp_path) == before
    cli(*train, "--overwrite")
    assert list(weights_of(tmp_path)) == ["model.safetensors"]
    assert (tmp_path / "notes.txt").read_text() == "mine"


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def with_children_at_first_state(process, out):
    """The process and its descendants, as soon as the run has something to resume from."""
    while not list(out.glob(".resume/*.safetensors")):
        assert process.poll() is None
        time.sleep(0.01)
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]


def assert_resumed_as_whole(folder, whole, resumed, seeds, recipe, epochs):
    assert json.loads(whole.out)["test"]["total"] == 100  # One object, so one process printed.
    history = morpholens.load(folder / "whole").history()
    assert (len(history), set(history["total"])) == (epochs * seeds, {100})
    if recipe == "fast":
        assert history["accuracy"].iloc[-1] > 0.7
    assert 0 < resumed.err.count(", epoch ") < whole.err.count(", epoch ")
    assert weights_of(folder / "killed") == weights_of(folder / "whole")
    assert not (folder / "killed/.resume").exists()
    heads = {load_file(file)["output.bias"][5].item() for file in folder.glob("whole/**/model.safetensors")}
    assert len(heads) == seeds


@pytest.mark.parametrize(
    ("seeds", "recipe", "architecture", "epochs"), [(1, "fast", "transducer", 4), (3, "paper", "lstm", 10)]
)
def test_a_killed_run_resumes_to_the_same_weights(
    toy_file, tmp_path, cli, two_cores, seeds, recipe, architecture, epochs
):
    options = f"--architecture {architecture} --epochs {epochs} --seeds {seeds} --recipe {recipe} --json".split()
    train = ["train", toy_file, *options, "--out"]
    environment = os.environ | {"OMP_NUM_THREADS": str(torch.get_num_threads())}
    process = subprocess.Popen([sys.executable, "-m", "morpholens", *train, tmp_path / "killed"], env=environment)
    _, *workers = with_children_at_first_state(process, tmp_path / "killed")
    process.kill()
    process.wait()
    deadline = time.monotonic() + 60
    while any(map(is_alive, workers)):
        assert time.monotonic() < deadline, "a worker outlived its parent"
        time.sleep(0.01)
    assert "--resume" in cli("inflect", tmp_path / "killed", "bad", "MASC", status=2).err
    whole = cli(*train, tmp_path / "whole")
    resumed = cli(*train, tmp_path / "killed", "--resume")
    assert_resumed_as_whole(tmp_path, whole, resumed, seeds, recipe, epochs)


@pytest.mark.parametrize(("seeds", "architecture", "epochs"), [(1, "transducer", 4), (3, "lstm", 10)])
def test_a_launched_run_resumes_to_the_same_weights(toy_file, tmp_path, seeds, architecture, epochs):
    """A copy of a paused run's folder is what a kill would leave, and spares a third launch."""

    def launch(out, *more):
        options = f"--architecture {architecture} --epochs {epochs} --seeds {seeds} --json".split()
        command = [*launcher(2), "train", toy_file, "--out", tmp_path / out, *options, *more]
        environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=environment)

    def finish(process):
        out, err = process.communicate()
        assert process.returncode == 0, err
        return SimpleNamespace(out=out, err=err)

    process = launch("whole")
    paused = with_children_at_first_state(process, tmp_path / "whole")
    try:
        for member in paused:
            member.suspend()
        while any(member.status() != psutil.STATUS_STOPPED for member in paused):
            time.sleep(0.01)
        shutil.copytree(tmp_path / "whole", tmp_path / "killed")
    finally:
        for member in paused:
            member.resume()
    whole = finish(process)
    assert_resumed_as_whole(tmp_path, whole, finish(launch("killed", "--resume")), seeds, "fast", epochs)


@pytest.mark.parametrize("architecture", ["transducer", "analogy"])
def test_stored_rows_are_the_training_rows_with_their_standard_cells(tmp_path, architecture):
    rows = pd.DataFrame(
        [
            ("tS a t", "PL;N", "tS a t s"),
            ("tS a t", "PL;N", "tS a t e n"),
            ("g o", "V;NOM(SG,3);PST", "w e n t"),
            ("g o", "V;ARG(1,SG);ARG(3,PL)", "g e g o"),
            ("i k", "N;NOM(PSS(1,SG),PL)", "i"),
            ("a x", "", "a x"),
        ],
        columns=["lemma", "features", "form"],
    )
    data = {"train": rows, "validation": rows, "test": rows}
    epochs = 1 if architecture == "transducer" else None
    morpholens.train(data, tmp_path, architecture=architecture, epochs=epochs, segments="spaces")
    model = morpholens.load(tmp_path)
    expected = load_corpus(data, ReadOptions(segments="spaces")).examples
    assert sorted(model.stored_rows().to_numpy().tolist()) == sorted(expected.to_numpy().tolist())
    if architecture == "transducer":
        assert model.stored_lemmas() == set(rows["lemma"])
