"""What training and decoding decide for a GPU, tried on a CPU."""

from datetime import timedelta
from itertools import islice

import numpy as np
import pytest
import torch
from toy import job_of, toy_rows

import morpholens
from morpholens import InputError
from morpholens.modeling import neural_inflector
from morpholens.modeling.architectures import ARCHITECTURES
from morpholens.modeling.networks.dropout import HashedDropout
from morpholens.modeling.networks.operators import add_in_order
from morpholens.modeling.training import groups, scheduling
from morpholens.modeling.training.graphs import GraphedBackward
from morpholens.modeling.training.learner import Learner

CPU = torch.device("cpu")


def gpu_learner(job, seeds=(1, 2)):
    learner = Learner(job.layers_class, job.config, job.recipe, seeds, CPU)
    learner.dtype, learner.dropout = torch.float32, HashedDropout(len(seeds), CPU)
    learner.start_epoch(0)
    return learner


def batches(job, count=4):
    return [job.train.batch(rows) for rows in islice(job.train.epoch(0, [1, 2], 1, 16, False), count)]


@pytest.mark.parametrize("broken", [False, True])
@pytest.mark.parametrize("architecture", ["bilstm-attention", "transducer"])
def test_graphs_train_as_the_plain_equations_do_and_a_wrong_capture_is_caught(architecture, broken, caplog, tmp_path):
    job = job_of(architecture, tmp_path)
    graphed, plain = gpu_learner(job), gpu_learner(job)

    def capture(function):
        result = function()
        return (lambda: result) if broken else function  # A broken graph leaves the gradient unwritten.

    backward = GraphedBackward(graphed, job.train, capture)
    for batch in batches(job):
        torch.testing.assert_close(backward(batch), plain.backward(batch), atol=1e-3, rtol=1e-4)
        torch.testing.assert_close(graphed.gradient, plain.gradient, atol=1e-4, rtol=1e-3)
    assert backward.trusted != broken and bool(backward.graphs) != broken
    assert ("differs" in caplog.text) == broken


def test_a_seeds_dropout_does_not_depend_on_its_stack(tmp_path):
    job = job_of("transducer", tmp_path)
    (batch,) = batches(job, 1)
    _, beside_one = gpu_learner(job, (1, 2)).backward(batch)
    learner = gpu_learner(job, (7, 2))
    assert learner.backward(batch)[1] == beside_one != learner.backward(batch)[1]


def test_hashed_masks_are_independent():
    dropout, masks = HashedDropout(2, CPU), []
    dropout.start_epoch([np.random.default_rng(seed) for seed in (1, 2)])
    for _ in range(2):
        dropout.start_step()
        masks += [*dropout.mask((2, 40_001), 0.2, torch.zeros(1)), *dropout.mask((2, 40_001), 0.2, torch.zeros(1))]
    rows = torch.stack([*(mask[1:] for mask in masks), masks[0][:-1]])
    assert rows.mean(1).tolist() == pytest.approx([1] * 9, abs=0.01)
    assert (rows.corrcoef() - torch.eye(9)).abs().max() < 0.02


def test_adding_in_order_is_scatter_add():
    total, values, index = torch.randn(3, 4, 5), torch.randn(3, 4, 9), torch.randint(5, (3, 4, 9))
    torch.testing.assert_close(add_in_order(total, index, values), total.scatter_add(-1, index, values))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_step_runs_on_the_device_without_asking_it_anything(architecture, tmp_path):
    """The meta device holds no values, so it refuses whatever would make the host wait for a GPU."""
    job, meta = job_of(architecture, tmp_path), torch.device("meta")
    batch = job.train.on(meta).batch(next(job.train.epoch(0, [1, 2], 1, 16, False)))
    assert {part.device for part in batch.tensors} == {meta}
    learner = Learner(job.layers_class, job.config, job.recipe, [1, 2], meta)
    assert learner.backward(job.train.in_fewer_shapes(batch)).shape == (2,)


def test_stacks_follow_the_free_memory(tmp_path):
    job = job_of("transducer", tmp_path)
    small, large, ample = (scheduling.largest_stack(job, memory) for memory in (40e6, 160e6, 1e12))
    assert 1 < small <= large / 4 < small + 1 and ample == scheduling.GPU_STACK


def test_running_out_of_memory_halves_the_stack_and_a_begun_stack_is_kept(tmp_path, monkeypatch):
    job, trained = job_of("lstm", tmp_path, seeds=7), []

    def out_of_memory(function):
        raise torch.OutOfMemoryError

    def run(trainer):
        if len(trainer.seeds) > room:
            GraphedBackward(gpu_learner(job), job.train, out_of_memory)(batches(job, 1)[0])
        trained.append(trainer.seeds)

    monkeypatch.setattr(scheduling.StackTrainer, "run", run)
    room = 2
    scheduling._train(job, job.folder.seeds, groups.WorkerGroup())
    assert trained == [[1, 2], [3, 4], [5, 6], [7]]
    job.folder.state.mkdir()
    job.state_path([1, 5]).touch()
    with pytest.raises(InputError, match="ran out of memory"):
        scheduling._train(job, job.folder.seeds, groups.WorkerGroup())
    room = 5
    scheduling._train(job, job.folder.seeds, groups.WorkerGroup())
    assert trained[4:] == [[1, 2, 3, 4, 5], [6, 7]]


def test_decoding_batches_follow_the_free_memory_and_the_seeds(monkeypatch):
    one = morpholens.load("dankers2021-lstm")
    queries = one.queries(toy_rows(300))
    monkeypatch.setattr(neural_inflector, "usable_bytes", lambda _: 30_000_000)
    sizes = [max(len(rows) for rows, _ in model.encodings(queries)) for model in (one, one.ensemble([one] * 32))]
    assert sizes[0] >= 128 and sizes[1] <= 16


def test_an_idle_process_outlasts_the_others_training(monkeypatch):
    real, given = groups.Accelerator, {}
    monkeypatch.setattr(groups, "Accelerator", lambda **options: given.update(options) or real(**options))
    groups.start_accelerator()
    (handler,) = given["kwargs_handlers"]
    assert handler.to_kwargs() == {"timeout": groups.PATIENCE} and handler.timeout > timedelta(days=7)


def test_the_device_is_checked_and_not_recorded(cli, toy_file, tmp_path):
    train = "train", toy_file, "--out", tmp_path / "run", "--architecture", "lstm", "--epochs", 1
    assert "should read like" in cli(*train, "--device", "gpu", status=2).err
    assert "PyTorch finds" in cli(*train, "--device", "cuda:99", status=2).err
    assert not (tmp_path / "run").exists()
    cli(*train, "--device", "cpu")
    cli(*train, "--resume")
    assert morpholens.load(tmp_path / "run", device="cpu").device == CPU
