"""Runs the fits of one pipeline side by side."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

import torch
from joblib.externals import loky

from candor.errors import refusal
from candor.runtime.cores import blocks_at_once
from candor.runtime.ending import exit_when_orphaned, kill

Result = TypeVar("Result")
Work = Callable[[int, Callable[[Any], None]], Result]  # takes its index and a way to send news

_worker: dict[str, Any] = {}


def side_by_side(
    work: Work[Result], indices: Sequence[int], *, workers: int, on_news: Callable[[Any], None] = lambda news: None
) -> Iterator[tuple[int, Result]]:
    """Yield each index with its result, in the order in which they finish. A lone fit gets all the `workers`."""
    if min(workers, len(indices)) <= 1:
        for index in indices:
            with blocks_at_once(workers):
                result = work(index, on_news)
            yield index, result
        return
    workers = min(workers, len(indices))
    # Forked workers inherit the imports and the data, which joblib's each spend seconds on.
    processes: Any = multiprocessing.get_context("fork") if can_fork() else loky.backend.get_context("loky")
    executor = ProcessPoolExecutor if can_fork() else loky.ProcessPoolExecutor
    context = {"mp_context" if can_fork() else "context": processes}
    news = processes.SimpleQueue()
    others = set(multiprocessing.active_children())
    with executor(workers, initializer=_start_worker, initargs=(work, news, os.getpid()), **context) as pool:
        try:
            pending = {pool.submit(_run, index): index for index in indices}
            while pending:
                finished, _ = wait(pending, timeout=0.05, return_when=FIRST_COMPLETED)
                while not news.empty():
                    on_news(news.get())
                for future in finished:
                    yield pending.pop(future), future.result()
        except BrokenProcessPool:
            raise refusal("A worker was killed, probably for lack of memory. Lower `workers`.") from None
        except BaseException:
            for process in set(multiprocessing.active_children()) - others:
                kill(process)
            raise


def can_fork() -> bool:
    """Lightning starts CUDA wherever there is a GPU, even for a fit on the CPU, and CUDA does not survive a fork."""
    return sys.platform == "linux" and not torch.cuda.is_initialized() and not torch.cuda.device_count()


def _start_worker(work: Work[Any], news: Any, parent: int) -> None:
    _worker.update(work=work, news=news)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    exit_when_orphaned(parent)


def _run(index: int) -> Any:
    return _worker["work"](index, _worker["news"].put)
