"""What a command sets up for its whole process. `tune_process=false` leaves it all out, and so does the library."""

import functools
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from joblib import cpu_count
from joblib.externals.loky.backend.context import set_start_method

from candor.runner.imports import importing
from candor.runner.machine import keep_freed_memory
from candor.runner.settings import Settings
from candor.runner.task import TASKS, pipeline_class


def tune_process(settings: Settings) -> None:
    """Import the job's task with the garbage collector off, and make the allocator keep freed memory."""
    if settings.tune_process:
        _tune(settings.task)


def tune_for_grid(jobs: Sequence[Settings], *, uses_joblib: bool) -> None:
    """Also start a server that imports the tasks while the sweep makes its plan. joblib forks its workers from that.

    Forking the sweep itself would hand its folder's lock and its threads on to the workers.
    """
    if uses_joblib and len(jobs) > 1 and jobs[0].tune_process and sys.platform == "linux" and cpu_count() > 1:
        from multiprocessing import forkserver

        modules = {TASKS[job.task].rpartition(".")[0] for job in jobs}
        forkserver.set_forkserver_preload(["candor.runner.grid.server_imports", *modules])
        with suppress(OSError):  # a long TMPDIR leaves no room for its socket's name, and each worker imports alone
            forkserver.ensure_running()
            set_start_method("forkserver", force=True)
    for job in jobs:
        tune_process(job)


@functools.cache  # `importing` counts every frozen object
def _tune(task: str) -> None:
    with importing():
        pipeline_class(task)
        import_module("candor.runner.job")
    keep_freed_memory()
