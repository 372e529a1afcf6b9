"""Runs tasks on several cores, a process to each. A second thread adds little to operations as small as ours."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch

from morpholens.core.worker_pool import FAILURES, Assignment, Worker, allowed_cores, pool, start_workers

__all__ = ["available_cores", "in_shares", "run_tasks", "start_workers", "stop_if_another_task_failed"]

POLL_SECONDS = 0.02
THREADS = 2  # More would only wait for the interpreter's lock.


def available_cores() -> int:
    """How many tasks can run at once. Inside a task, one."""
    return min(torch.get_num_threads(), allowed_cores())


def run_tasks[Result](tasks: Sequence[Callable[[], Result]]) -> list[Result]:
    """The tasks' results in order. Each runs on one core, with one torch thread; the first error ends all.

    The caller runs the first task, so put the longest there. Each further one goes to whichever process is free, so
    none waits for a worker that is still importing. A worker gets copies: a task should return what it makes.
    """
    return _run(tasks, worker_count=min(len(tasks), available_cores()) - 1)


def in_shares[Result](
    count: int, workers: int, work: Callable[[list[int]], Result], new_workers: int | None = None
) -> list[Result]:
    """`work` on consecutive shares of the numbers below `count`, with up to `workers` cores.

    It starts at most `new_workers`. If that leaves it none, threads do the work, since they have nothing to import.
    The shares, and so the results, are the same either way.
    """
    workers = min(workers, count, available_cores())
    if workers <= 1:
        return [work(list(range(count)))]
    tasks = [partial(work, share.tolist()) for share in np.array_split(np.arange(count), workers)]
    if new_workers is None:
        return run_tasks(tasks)
    if affordable := pool().count_ready() + new_workers:
        return _run(tasks, worker_count=min(workers - 1, affordable))
    with ThreadPoolExecutor(THREADS) as threads:
        return list(threads.map(_on_one_core, tasks))


def stop_if_another_task_failed() -> None:
    """For a task that is long, or waits for another: the caller's own share cannot be killed as a worker's is."""
    if failures := FAILURES.get():
        raise failures[0]


def _run[Result](tasks: Sequence[Callable[[], Result]], worker_count: int) -> list[Result]:
    if worker_count < 1:
        with _as_task(FAILURES.get() or []):
            return [task() for task in tasks]
    queue = _TaskQueue(tasks)
    return queue.run([pool().take() for _ in range(worker_count)])


class _TaskQueue:
    """One call's tasks. A thread for each worker hands it the next one."""

    def __init__(self, tasks: Sequence[Callable[[], Any]]) -> None:
        self.tasks = tasks
        self.assignment = Assignment.of([partial(_on_one_core, task) for task in tasks[1:]])
        self.waiting = list(range(len(tasks) - 1, 0, -1))  # The next is the last.
        self.results: list[Any] = [None] * len(tasks)
        self.failures: list[BaseException] = []

    def run(self, workers: list[Worker]) -> list[Any]:
        threads = [threading.Thread(target=self._feed, args=[worker], daemon=True) for worker in workers]
        for thread in threads:
            thread.start()
        try:
            self._run_in_caller()
            for thread in threads:
                while thread.is_alive() and not self.failures:
                    thread.join(POLL_SECONDS)
            if self.failures:
                raise self.failures[0]
        except BaseException:
            self.waiting.clear()
            for worker, thread in zip(workers, threads, strict=True):
                worker.process.kill()
                thread.join()
                worker.close()
            raise
        for worker in workers:
            pool().give_back(worker)
        return self.results

    def _next(self) -> int | None:
        try:
            return self.waiting.pop()
        except IndexError:
            return None

    def _run_in_caller(self) -> None:
        index: int | None = 0
        with _as_task(self.failures):
            while index is not None and not self.failures:
                self.results[index] = self.tasks[index]()
                index = self._next()

    def _feed(self, worker: Worker) -> None:
        try:
            while self.waiting:
                if worker.is_ready(POLL_SECONDS) and (index := self._next()) is not None:
                    self.results[index] = worker.run(self.assignment, index - 1)
            worker.forget_tasks()
        except BaseException as error:
            self.failures.append(error)


def _on_one_core[Result](task: Callable[[], Result]) -> Result:
    with _as_task([]):
        return task()


@contextmanager
def _as_task(failures: list[BaseException]) -> Iterator[None]:
    threads = torch.get_num_threads()
    token = FAILURES.set(failures)
    if threads > 1:
        torch.set_num_threads(1)
        # That also set the number with which the caller's other threads would start, so one of those sets it back.
        other_thread = threading.Thread(target=torch.set_num_threads, args=[threads])
        other_thread.start()
        other_thread.join()
    try:
        yield
    finally:
        FAILURES.reset(token)
        if threads > 1:
            torch.set_num_threads(threads)
