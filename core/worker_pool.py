"""Fresh interpreters that run pickled tasks, and wait a while for more.

A fork of the caller would be unsafe beside its threads, and multiprocessing's `spawn` would run its script again.
Tasks go through `modeling.workers`. This file loads no torch, so that workers can import it while their caller does.
"""

import atexit
import gc
import importlib
import logging
import logging.handlers
import os
import pickle
import socket
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from multiprocessing.connection import Connection
from types import SimpleNamespace
from typing import Any, NamedTuple

import cloudpickle

IDLE_SECONDS = 120
EARLY_WORKERS = 3  # With their caller, as many as can share the batches of one seed.
PRELOADED = "morpholens.modeling.training.scheduling"
PROGRAM = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(int(sys.argv[1]))"
KILLED = "a process was killed, perhaps for lack of memory; training goes on with --resume"

# Within a task, the errors so far of the tasks that run beside it. Outside one, None.
FAILURES: ContextVar[list[BaseException] | None] = ContextVar("failures", default=None)


class Assignment(NamedTuple):
    """A pickled list of tasks, and the surroundings of their caller."""

    tasks: bytes
    folder: str
    environment: dict[str, str]
    module_path: list[str]

    @classmethod
    def of(cls, tasks: Sequence[Callable[[], Any]]) -> Assignment:
        return cls(cloudpickle.dumps(list(tasks)), os.getcwd(), dict(os.environ), list(sys.path))  # noqa: PTH109

    def open(self) -> list[Callable[[], Any]]:
        os.chdir(self.folder)
        os.environ.clear()
        os.environ.update(self.environment)
        sys.path[:] = self.module_path
        return pickle.loads(self.tasks)


class Worker:
    """The caller's handle on one interpreter."""

    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        ours.setblocking(True)  # Whatever `socket.setdefaulttimeout` was told.
        theirs.setblocking(True)
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-c", PROGRAM, str(theirs.fileno()), *map(str, sys.path)],
                stdin=subprocess.PIPE,  # It closes when the caller dies, which ends the worker.
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # The caller answers Ctrl-C for all.
            )
        self.connection = Connection(ours.detach())
        self.has_started = False
        self.assignment: Assignment | None = None

    def is_ready(self, seconds: float) -> bool:
        """Whether it has finished importing, after waiting for so long at most."""
        if not self.has_started and self.connection.poll(seconds):
            self._receive()
            self.has_started = True
        return self.has_started

    def run(self, assignment: Assignment, index: int) -> Any:
        """The result of that task. Its log messages go to this process's handlers meanwhile."""
        self._send((None if assignment is self.assignment else assignment, index))
        self.assignment = assignment
        while True:
            kind, content = self._receive()
            if kind == "result":
                return content
            if kind == "error":
                raise content
            logger = logging.getLogger(content.name)
            if logger.isEnabledFor(content.levelno):
                logger.handle(content)

    def forget_tasks(self) -> None:
        if self.assignment is not None:
            self.assignment = None
            self._send((None, None))

    def close(self) -> None:
        with self.process:  # Closes its input, and waits for it.
            self.process.kill()
        self.connection.close()

    def _send(self, message: tuple[Assignment | None, int | None]) -> None:
        try:
            self.connection.send(message)
        except ConnectionError:
            raise OSError(KILLED) from None

    def _receive(self) -> tuple[str, Any]:
        try:
            message = self.connection.recv_bytes()
        except EOFError, OSError:
            raise OSError(KILLED) from None
        return pickle.loads(message)


class Pool:
    """The idle workers, each with the timer that will end it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.idle: dict[Worker, threading.Timer] = {}
        atexit.register(self.close)

    def take(self) -> Worker:
        """The worker that has waited longest, or else a new one."""
        for worker in list(self.idle):
            if not self._claim(worker):
                continue
            if worker.process.poll() is None:
                return worker
            worker.close()
        return Worker()

    def count_ready(self) -> int:
        with self.lock:
            return sum(worker.has_started or worker.connection.poll() for worker in self.idle)

    def give_back(self, worker: Worker) -> None:
        timer = threading.Timer(IDLE_SECONDS, self._dismiss, [worker])
        timer.daemon = True
        with self.lock:
            self.idle[worker] = timer
        timer.start()

    def close(self) -> None:
        for worker in list(self.idle):
            self._dismiss(worker)

    def _dismiss(self, worker: Worker) -> None:
        if self._claim(worker):
            worker.close()

    def _claim(self, worker: Worker) -> bool:
        with self.lock:
            timer = self.idle.pop(worker, None)
        if timer:
            timer.cancel()
        return timer is not None


_pools: dict[int, Pool] = {}


def pool() -> Pool:
    """This process's own: a fork that the user makes must not share its parent's workers."""
    if os.getpid() not in _pools:
        _pools[os.getpid()] = Pool()
    return _pools[os.getpid()]


def allowed_cores() -> int:
    """The cores that workers may have. Outside Linux, and within a task, one process does all."""
    if sys.platform != "linux" or FAILURES.get() is not None:
        return 1
    return len(os.sched_getaffinity(0))


def start_workers() -> None:
    """Return at once, and let workers import while the caller does something else."""
    if "WORLD_SIZE" in os.environ:  # `accelerate launch` has started the processes.
        return
    threads = os.environ.get("OMP_NUM_THREADS", "")
    cores = min(allowed_cores(), int(threads)) if threads.isdecimal() else allowed_cores()
    for worker in [pool().take() for _ in range(min(cores - 1, EARLY_WORKERS))]:
        pool().give_back(worker)


def serve(descriptor: int) -> None:
    """A worker's whole life."""
    threading.Thread(target=_end_with_caller, daemon=True).start()
    connection = Connection(descriptor)
    sending = threading.Lock()

    def send(kind: str, content: Any) -> None:
        message = cloudpickle.dumps((kind, content))
        with sending:
            connection.send_bytes(message)

    logger = logging.getLogger("morpholens")
    logger.addHandler(logging.handlers.QueueHandler(SimpleNamespace(put_nowait=lambda record: send("log", record))))
    logger.setLevel(logging.DEBUG)  # The caller's levels decide.
    logger.propagate = False
    gc.set_threshold(200_000)  # At the default, collections take a quarter of the time of importing transformers.
    importlib.import_module(PRELOADED)
    gc.freeze()
    FAILURES.set([])
    try:
        send("ready", None)
        _run_assignments(connection, send)
    except EOFError, ConnectionError:  # The caller has gone.
        os._exit(1)


def _run_assignments(connection: Connection, send: Callable[[str, Any], None]) -> None:
    tasks: list[Callable[[], Any]] = []
    while True:
        assignment, index = connection.recv()
        if index is None:
            tasks = []
            continue
        try:
            if assignment:
                tasks = assignment.open()
            send("result", tasks[index]())
        except Exception as error:
            send("error", _portable(error))


def _portable(error: Exception) -> Exception:
    """The error with its traceback as a note, or else that text alone, if the error does not survive pickling."""
    trace = f"In a worker process:\n{traceback.format_exc()}"
    try:
        copied = pickle.loads(cloudpickle.dumps(error))
    except Exception:
        return RuntimeError(trace)
    copied.add_note(trace)
    return copied


def _end_with_caller() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)
