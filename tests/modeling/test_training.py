import json
import os
import signal
import socket
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import psutil
import pytest
import torch
from safetensors.torch import load_file
from toy import tiny_model, toy_rows

import morpholens
from morpholens.modeling.architectures import MODELS
from morpholens.modeling.training.adadelta import Adadelta
from morpholens.modeling.training.batches import Examples
from morpholens.modeling.training.graphs import GraphedBackward
from morpholens.modeling.training.learner import Learner
from morpholens.modeling.training.recipes import choose_recipe

ROWS = toy_rows(200)


def learner(architecture="lstm", recipe="paper", seeds=(1, 2), **config):
    recipe = replace(choose_recipe(architecture, recipe, len(ROWS)), clip=0.01)
    config = tiny_model(architecture, **recipe.config | config).config
    result = Learner(MODELS[architecture], config, recipe, seeds, torch.device("cpu"))
    result.start_epoch(0)
    examples = Examples(ROWS, config.description, None)
    if architecture == "transducer":
        examples.recall_from({0: examples.words()})
    return result, examples


def weights_of(run):
    return {str(file.relative_to(run)): file.read_bytes() for file in run.rglob("model.safetensors")}


@pytest.mark.parametrize(
    ("architecture", "recipe"), [(a, r) for a in MODELS for r in ("paper", "fast") if (a, r) != ("transducer", "paper")]
)
def test_one_seeds_data_and_loss_cannot_affect_another(architecture, recipe):
    results = []
    for poisoned in (False, True):
        own, examples = learner(architecture, recipe)
        own.weights[1] *= torch.nan if poisoned else 1
        for rows in list(examples.epoch(0, own.seeds, 1, 16, False))[:4]:
            batch = examples.batch(rows)
            if poisoned:
                batch.source[1], batch.target[1] = 5, 6
            own.backward(batch)
            own.update(0.1)
        results.append(own.weights)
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
    own, examples = learner(seeds=[1], dropout=0.0)
    own.dtype, model = torch.float32, MODELS["lstm"](own.config)
    model.load_state_dict({name: weight[0] for name, weight in own.named(own.weights).items()})
    optimiser = torch.optim.Adadelta(model.parameters())
    for rows in examples.epoch(0, [1], 1, 64, True):
        source, target, *_ = batch = examples.batch(rows)
        own.backward(batch)
        own.update(1.0)
        optimiser.zero_grad()
        (model(source[0].T, labels=target[0].T).loss * target.count_nonzero() / 64).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 0.01)
        optimiser.step()
    torch.testing.assert_close(
        own.weights[0], torch.nn.utils.parameters_to_vector(model.parameters()), atol=1e-6, rtol=0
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


@pytest.mark.parametrize("broken", [False, True])
@pytest.mark.parametrize("architecture", ["lstm", "transducer"])
def test_the_gpu_path_trains_as_the_plain_one_and_catches_a_wrong_capture(architecture, broken, caplog):
    noise = ("dropout", "symbol_hiding", "memory_hiding", "paradigm_hiding", "answer_hiding")
    (graphed, examples), (plain, _) = (learner(architecture, "fast", **dict.fromkeys(noise, 0.0)) for _ in range(2))
    graphed.dtype = plain.dtype = torch.float32

    def capture(function):
        result = function()
        return (lambda: result) if broken else function  # A broken graph leaves the gradient unwritten.

    backward = GraphedBackward(graphed, capture)
    for rows in examples.epoch(0, [1, 2], 1, 16, False):
        torch.testing.assert_close(backward(examples.batch(rows)), plain.backward(examples.batch(rows)))
        torch.testing.assert_close(graphed.gradient, plain.gradient)
    assert backward.trusted != broken
    assert ("differs" in caplog.text) == broken


def test_an_ensemble_ranks_its_seeds_candidates_by_mean_probability(trained, toy_file, cli):
    run = trained(seeds=3, epochs=5, keep_epochs=True)
    ensemble, members = morpholens.load(run), [morpholens.load(run / f"seed-{k}") for k in (1, 2, 3)]
    lemmas, cells = ROWS["lemma"].tolist()[:60], ROWS["features"].tolist()[:60]
    assert list(ensemble.inflect_by_seed(lemmas, cells).values()) == [m.inflect(lemmas, cells) for m in members]
    ranked = ensemble.n_best(lemmas, cells)
    forms = ensemble.inflect(lemmas, cells)
    assert forms == [own[0].form for own in ranked]
    mean = np.log(np.mean([np.exp(m.score(lemmas, cells, forms)) for m in members], 0))
    assert [own[0].log_probability for own in ranked] == pytest.approx(mean, abs=1e-3)
    assert ensemble.score(lemmas, cells, forms) == pytest.approx(mean, abs=1e-3)
    result = cli("evaluate", run, toy_file, "--json").json
    alone = [cli("evaluate", run / f"seed-{k}", toy_file, "--json").json["accuracy"] for k in (1, 2, 3)]
    assert [seed["accuracy"] for seed in result["seeds"]] == alone
    assert (result["mean"]["accuracy"], result["deviation"]["accuracy"]) == pytest.approx(
        (np.mean(alone), np.std(alone, ddof=1))
    )
    assert ensemble.source.kept_epochs() == [1, 2, 3, 4, 5]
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


def launcher(ranks):
    if ranks == 1:
        return [sys.executable, "-m", "morpholens"]
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = f"--multi_gpu --num_processes {ranks} --main_process_ip 127.0.0.1 --main_process_port {port}"
    return [sys.executable, "-m", "accelerate.commands.launch", *options.split(), "-m", "morpholens"]


@pytest.mark.parametrize(
    ("ranks", "seeds", "recipe", "architecture", "epochs"),
    [
        (1, 1, "fast", "transducer", 4),
        (1, 3, "paper", "lstm", 10),
        (2, 1, "fast", "transducer", 4),
        (2, 3, "fast", "lstm", 10),
    ],
)
def test_a_killed_run_resumes_to_the_same_weights(toy_file, tmp_path, cli, ranks, seeds, recipe, architecture, epochs):
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}

    def command(out, *more):
        options = [
            "--architecture",
            architecture,
            "--epochs",
            str(epochs),
            "--seeds",
            str(seeds),
            "--recipe",
            recipe,
            "--json",
            *more,
        ]
        return [*launcher(ranks), "train", toy_file, "--out", tmp_path / out, *options]

    whole = subprocess.run(command("whole"), capture_output=True, text=True, check=True, env=environment)
    assert json.loads(whole.stdout)["test"]["total"] == 100  # One object, so one process printed.
    history = morpholens.load(tmp_path / "whole").source.history()
    assert (len(history), set(history["total"])) == (epochs * seeds, {100})
    if recipe == "fast":
        assert history["accuracy"].iloc[-1] > 0.7

    process = subprocess.Popen(command("killed"), env=environment)
    while not list(tmp_path.glob("killed/.resume/*.safetensors")):
        assert process.poll() is None
        time.sleep(0.01)
    children = psutil.Process(process.pid).children(recursive=True)
    for victim in [process, *(children if ranks > 1 else [])]:  # Forked workers must follow on their own.
        victim.send_signal(signal.SIGKILL)
    process.wait()
    assert "--resume" in cli("inflect", tmp_path / "killed", "bad", "MASC", status=2).err
    resumed = subprocess.run(command("killed", "--resume"), capture_output=True, text=True, check=True, env=environment)
    assert resumed.stderr.count(", epoch ") < whole.stderr.count(", epoch ")
    assert weights_of(tmp_path / "killed") == weights_of(tmp_path / "whole")
    assert not (tmp_path / "killed/.resume").exists()
    heads = {load_file(file)["output.bias"][5].item() for file in tmp_path.glob("whole/**/model.safetensors")}
    assert len(heads) == seeds
