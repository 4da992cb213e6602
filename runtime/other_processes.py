"""The processes that help the calling one with a fit on several devices. A failure in any of them ends them all.

A fresh process imports this module before it is silenced, so it imports nothing slow.
"""

import gc
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from multiprocessing import get_context
from multiprocessing.connection import wait
from typing import Any

import cloudpickle
from joblib.externals import loky

from candor.errors import CandorError, refusal
from candor.runtime.ending import exit_when_orphaned, kill

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_SECONDS_TO_NOTICE = 0.5  # between a broken connection and the news of the failure that broke it


class _Others:
    """Processes with the ranks 1, 2 and so on. Each answers with None, or with the exception that stopped it."""

    def __init__(self) -> None:
        self.owner = os.getpid()
        self.processes: dict[Any, Any] = {}  # by their connections

    def start(self, count: int, *, fork: bool) -> None:
        if len(self.processes) == count and all(process.is_alive() for process in self.processes.values()):
            return
        self.end()
        context: Any = get_context("fork") if fork else loky.backend.get_context("loky")
        for rank in range(1, count + 1):
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, rank, self.owner))
            process.start()
            self.processes[ours] = process
            theirs.close()

    def send(self, work: bytes) -> None:
        for connection in self.processes:
            with suppress(OSError):  # it has died, which `first_failure` reports
                connection.send_bytes(work)

    def first_failure(self) -> BaseException | None:
        """Wait until all have answered, or one has failed."""
        pending = set(self.processes)
        while pending:
            answered, failures = wait(list(pending)), []
            for connection in answered:
                try:
                    failures.append(pickle.loads(connection.recv_bytes()))  # type: ignore[union-attr]
                except (EOFError, OSError):  # its death explains whatever the others report
                    return _cause_of_death(self.processes[connection])
            if failures := [failure for failure in failures if failure is not None]:
                return failures[0]
            pending -= set(answered)
        return None

    def kill(self) -> None:
        for process in list(self.processes.values()):
            kill(process)

    def end(self) -> None:
        self.kill()
        while self.processes:
            connection, process = self.processes.popitem()
            process.join()
            connection.close()


_kept: ContextVar[_Others | None] = ContextVar("other_processes", default=None)


@contextmanager
def keeping_other_processes() -> Iterator[_Others]:
    """The fits inside the block share their processes, since a fresh one spends seconds on its imports."""
    if (others := _kept.get()) is not None and others.owner == os.getpid():
        yield others
        return
    token = _kept.set(others := _Others())
    try:
        yield others
    finally:
        others.end()
        _kept.reset(token)


@contextmanager
def alongside(work: bytes, count: int, *, fork: bool, unblock: Callable[[], None]) -> Iterator[None]:
    """Run `work` in `count` other processes while the block runs in this one, and raise the first failure of any.

    Args:
        work: A pickled function of a rank and of `ready`. The block starts once each process has called `ready()`.
        fork: Whether new processes may be forked.
        unblock: Is called from another thread after a failure, to free a block that waits for the others.
    """
    failures: list[BaseException] = []

    def watch() -> None:
        if (failure := others.first_failure()) is not None:
            failures.append(failure)
            others.kill()
            unblock()

    watcher = threading.Thread(target=watch, daemon=True)
    with keeping_other_processes() as others:
        try:
            others.start(count, fork=fork)
            others.send(work)
            if (failure := others.first_failure()) is not None:
                raise failure
            watcher.start()
            try:
                yield
            except RuntimeError:  # as torch reports a lost connection
                watcher.join(_SECONDS_TO_NOTICE)
                if not failures:
                    raise
            watcher.join()
            if failures:
                raise failures[0]
        except BaseException:
            others.kill()
            if watcher.is_alive():
                watcher.join()
            others.end()
            raise


def _cause_of_death(process: Any) -> BaseException:
    process.join(_SECONDS_TO_NOTICE)
    if process.exitcode and -process.exitcode in STOP_SIGNALS:
        return KeyboardInterrupt()
    return refusal("One of the fit's processes was killed, probably for lack of memory. Lower `trainer.devices`.")


def _serve(connection: Any, rank: int, owner: int) -> None:
    gc.freeze()  # what a fork inherited may wait for threads that it did not inherit
    for number in STOP_SIGNALS:  # the owner gets them too, and ends this process
        signal.signal(number, signal.SIG_IGN)
    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115, PTH123 - it lasts as long as the process
    for stream in (1, 2):
        os.dup2(sys.stdout.fileno(), stream)
    exit_when_orphaned(owner)

    def answer(failure: BaseException | None = None) -> None:
        connection.send_bytes(cloudpickle.dumps(failure))

    while True:
        work = connection.recv_bytes()
        try:
            pickle.loads(work)(rank, answer)
        except BaseException as error:
            answer(_portable(error, rank))  # and stay, or the others would report a lost connection instead
        else:
            answer()
            gc.collect()  # a Trainer's cycles hold on to its tensors


def _portable(error: BaseException, rank: int) -> BaseException:
    """A copy that can be pickled. A traceback cannot, so it becomes a note."""
    try:
        copy = pickle.loads(cloudpickle.dumps(error))
    except Exception:
        copy = RuntimeError(f"{type(error).__name__}: {error}")
    if not isinstance(error, CandorError | KeyboardInterrupt):
        copy.add_note(f"It was raised in the process of rank {rank}:\n{''.join(traceback.format_exception(error))}")
    return copy
