"""Ends worker processes, so that none outlives the work that it was started for."""

import functools
import multiprocessing
import os
import signal
import sys
import threading
import time
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any


def kill(process: Any) -> None:
    """joblib's processes have no `kill` of their own."""
    if process.is_alive():
        with suppress(OSError):
            os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))


@functools.cache
def exit_when_orphaned(owner: int, busy: AbstractContextManager[Any] | None = None) -> None:
    """If the process `owner` started this one, exit once it is gone and the lock `busy` is free."""
    parent = multiprocessing.parent_process()
    is_child = os.getppid() == owner and sys.platform != "win32"  # on Windows an orphan keeps its parent's id

    def watch() -> None:
        if not is_child and parent is not None:  # as for a process that a fork server made
            parent.join()
        while is_child and os.getppid() == owner:
            time.sleep(0.2)
        with busy or nullcontext():
            os._exit(1)

    if is_child or (parent is not None and parent.pid == owner):
        threading.Thread(target=watch, daemon=True).start()
