"""Lets joblib's workers start with their imports done."""

import sys
from collections.abc import Iterable
from contextlib import suppress

from joblib import cpu_count
from joblib.externals.loky.backend.context import set_start_method

from candor.runner.task import TASKS


def warm_up(tasks: Iterable[str]) -> None:
    """One server imports the tasks while the sweep makes its plan, and each worker is then forked from it.

    Forking the sweep itself would hand its folder's lock and its threads on to the workers.
    """
    if sys.platform != "linux" or cpu_count() < 2:
        return
    from multiprocessing import forkserver

    modules = [TASKS[task].partition(":")[0] for task in tasks]
    forkserver.set_forkserver_preload(["candor.runner.grid.server_imports", *modules])
    with suppress(OSError):  # a long TMPDIR leaves no room for its socket's name, and each worker imports for itself
        forkserver.ensure_running()
        set_start_method("forkserver", force=True)
