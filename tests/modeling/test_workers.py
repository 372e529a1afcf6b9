import logging
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil
import pytest
import torch
from toy import in_worker

from morpholens.core import worker_pool
from morpholens.core.errors import InputError
from morpholens.modeling.training.groups import SharedMemory
from morpholens.modeling.workers import available_cores, run_tasks, start_workers

pytestmark = pytest.mark.usefixtures("two_cores")


def test_results_come_in_order_from_one_thread_each():
    assert in_worker(lambda: os.getpid()) != os.getpid()
    results = run_tasks([lambda n=n: (n, torch.get_num_threads(), available_cores()) for n in range(50)])
    assert results == [(n, 1, 1) for n in range(50)]
    assert in_worker(lambda: (torch.get_num_threads(), available_cores())) == (1, 1)
    assert (run_tasks([]), available_cores()) == ([], 2)


def test_a_worker_serves_any_thread_in_the_callers_surroundings(tmp_path, monkeypatch, caplog):
    first = in_worker(lambda: os.getpid())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DIALECT", "Swabian")
    caplog.set_level(logging.INFO, "morpholens")

    def report():
        logging.getLogger("morpholens.test").info("%d seeds", 3)
        logging.getLogger("morpholens.test").debug("unasked")
        return os.getpid(), Path.cwd(), os.environ["DIALECT"]

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(in_worker, report).result() == (first, tmp_path, "Swabian")
    assert caplog.messages == ["3 seeds"]


def test_a_group_adds_up_step_after_step():
    def member(memory, rank):
        totals = []
        with memory.join(rank) as group:
            for step in range(200):
                group.add_up(tensor := torch.full((4,), float(step * (rank + 1))))
                totals.append(tensor[3].item())
        return totals

    with SharedMemory.create(3, 4) as memory, ThreadPoolExecutor(3) as threads:
        totals = list(threads.map(partial(member, memory), range(3)))
    assert totals == [[6 * step for step in range(200)]] * 3


def test_an_error_comes_back_as_itself_to_a_caller_that_waits_for_the_worker():
    def wait_in_vain(memory):
        with memory.join(0) as group:
            group.add_up(torch.zeros(1))

    def refuse():
        raise InputError("line 3 has no form")

    with SharedMemory.create(2, 1) as memory, pytest.raises(InputError, match="line 3 has no form"):
        run_tasks([partial(wait_in_vain, memory), refuse])


def test_a_killed_worker_is_reported():
    with pytest.raises(OSError, match="killed"):
        in_worker(lambda: os._exit(9))


def test_an_interrupt_ends_the_workers_and_idle_ones_leave(monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    worker_pool.pool().close()
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    start_workers()
    (worker,) = worker_pool.pool().idle
    with pytest.raises(KeyboardInterrupt):
        run_tasks([interrupt, partial(time.sleep, 600)])
    assert worker.process.poll() == -signal.SIGKILL

    monkeypatch.setattr(worker_pool, "IDLE_SECONDS", 0.2)
    start_workers()
    (worker,) = worker_pool.pool().idle
    assert worker.process.wait(60) == -signal.SIGKILL


def test_training_from_a_script_without_a_main_guard_does_not_fork(toy_file, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(f"""
import os, psutil, morpholens
os.register_at_fork(before=lambda: print("forked", flush=True))
morpholens.train({str(toy_file)!r}, {str(tmp_path / "run")!r}, architecture="lstm", epochs=4)
print(*[child.pid for child in psutil.Process().children()])
""")
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    output = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True, env=environment)
    (worker,) = output.stdout.split()
    assert not psutil.pid_exists(int(worker))
