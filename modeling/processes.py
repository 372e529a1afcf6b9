"""Runs work on several cores, in forked processes. A second thread adds little to operations as small as ours."""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from functools import partial
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

import numpy as np
import torch

from morpholens.core.errors import InputError

Result = TypeVar("Result")


def forkable_cores() -> int:
    """How many processes to fork. Only Linux forks PyTorch safely; elsewhere one process uses threads."""
    is_worker = multiprocessing.current_process().daemon or threading.current_thread() is not threading.main_thread()
    if sys.platform != "linux" or is_worker:
        return 1
    return min(torch.get_num_threads(), len(os.sched_getaffinity(0)))


def in_shares(count: int, workers: int, work: Callable[[list[int]], Result]) -> list[Result]:
    """`work` on consecutive shares of the numbers below `count`, with up to `workers` cores."""
    workers = min(workers, count, forkable_cores())
    if workers <= 1:
        return [work(list(range(count)))]
    return run_forked([partial(work, share.tolist()) for share in np.array_split(np.arange(count), workers)])


def run_forked(tasks: Sequence[Callable[[], Result]]) -> list[Result]:
    """Run each task on one core. A fork starts at once, where a new interpreter would import for seconds."""
    context, results = multiprocessing.get_context("fork"), {}
    pipes = [context.Pipe(duplex=False) for _ in tasks]
    workers = [context.Process(target=_work, args=(task, pipe[1])) for task, pipe in zip(tasks, pipes, strict=True)]
    try:
        for worker in workers:
            worker.start()
        while pending := [i for i in range(len(tasks)) if i not in results]:
            ready = wait([end for i in pending for end in (pipes[i][0], workers[i].sentinel)])
            for i in pending:
                if pipes[i][0].poll():
                    results[i] = pipes[i][0].recv()
                    if isinstance(results[i], Exception):
                        raise results[i]
                elif workers[i].sentinel in ready:
                    raise OSError("a process was killed, perhaps for lack of memory; training goes on with --resume")
    finally:
        for worker in filter(lambda worker: worker.pid, workers):
            worker.kill()
            worker.join()
    return [results[i] for i in range(len(tasks))]


def _work(task: Callable[[], Any], pipe: Connection) -> None:
    def die_with_parent() -> None:
        wait([multiprocessing.parent_process().sentinel])  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C for all.
    threading.Thread(target=die_with_parent, daemon=True).start()
    torch.set_num_threads(1)  # The parent's OpenMP threads do not exist here.
    try:
        pipe.send(task())
    except (InputError, OSError) as error:
        pipe.send(error)
    except Exception:
        pipe.send(RuntimeError(f"a process failed:\n{traceback.format_exc()}"))
