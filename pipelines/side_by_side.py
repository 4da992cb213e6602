"""Runs the fits of one pipeline side by side."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from candor.errors import CandorError

Result = TypeVar("Result")
Work = Callable[[int, Callable[[Any], None]], Result]  # takes its index and a way to send news

_worker: dict[str, Any] = {}


def side_by_side(
    work: Work[Result], indices: Sequence[int], *, workers: int, on_news: Callable[[Any], None]
) -> Iterator[tuple[int, Result]]:
    """Yield each index with its result, in the order in which they finish."""
    workers = min(workers, len(indices))
    if workers <= 1:
        yield from ((index, work(index, on_news)) for index in indices)
        return
    # Forked workers inherit the imports and the data, which joblib's would each spend seconds on.
    processes: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    news = processes.SimpleQueue()
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(workers, processes, _start_worker, (work, news)) as pool:
        try:
            pending = {pool.submit(_run, index): index for index in indices}
            while pending:
                finished, _ = wait(pending, timeout=0.05, return_when=FIRST_COMPLETED)
                while not news.empty():
                    on_news(news.get())
                for future in finished:
                    yield pending.pop(future), future.result()
        except BrokenProcessPool:
            raise CandorError("A worker was killed, probably for lack of memory. Lower `workers`.") from None
        except BaseException:
            for process in set(multiprocessing.active_children()) - others:
                process.kill()
            raise


def _start_worker(work: Work[Any], news: Any) -> None:
    _worker.update(work=work, news=news)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if (parent := multiprocessing.parent_process()) is not None:
        parent.join()
        os._exit(1)


def _run(index: int) -> Any:
    return _worker["work"](index, _worker["news"].put)
