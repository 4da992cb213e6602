"""Runs a script in a process forked from a server that has done the imports, which saves many seconds each time."""

import atexit
import functools
import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from unittest.mock import patch

IS_POSSIBLE = sys.platform == "linux"
PYTHONPATH = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))


class Command:
    """A running script, or a module by its name. It has the parts of `subprocess.Popen` that the tests use."""

    def __init__(self, script, arguments, *, cwd):
        self.output = tempfile.NamedTemporaryFile("rb")  # noqa: SIM115 - it lasts as long as this object
        given = (script, list(map(str, arguments)), cwd, {**os.environ}, self.output.name)
        self.process = _server().Process(target=_as_python_would, args=given)
        self.process.start()
        self.pid = self.process.pid

    @property
    def returncode(self):
        return self.process.exitcode

    def printed(self):
        return Path(self.output.name).read_text(encoding="utf-8", errors="replace")

    def send_signal(self, number):
        os.kill(self.pid, number)

    def communicate(self, timeout=400):
        self.process.join(timeout)
        if self.process.is_alive():
            self.send_signal(signal.SIGKILL)
            raise subprocess.TimeoutExpired(self.printed(), timeout)
        return self.printed(), None


@functools.cache
def _server():
    from multiprocessing import forkserver

    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["warm_imports"])
    # wandb reads its variables on import, and a command would have set the timeout before that.
    with patch.dict(os.environ, PYTHONPATH=PYTHONPATH, WANDB_ERROR_REPORTING="false", WANDB_HTTP_TIMEOUT="5"):
        for name in ("TMPDIR", "PYTHONIOENCODING"):  # a test may have set them for its own command
            os.environ.pop(name, None)
        forkserver.ensure_running()
    return processes


def _as_python_would(script, arguments, cwd, environment, output):
    atexit._clear()  # the server's own would delete the temporary folders that all commands share
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    multiprocessing.current_process()._config.pop("tempdir", None)
    file = os.open(output, os.O_WRONLY | os.O_APPEND)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(file, stream.fileno())
        stream.reconfigure(encoding=environment.get("PYTHONIOENCODING", "utf-8"), line_buffering=True)
    own = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    sys.path[:0] = map(os.path.abspath, [Path(script).parent, *own])
    sys.argv[1:] = arguments
    multiprocessing.set_start_method(None, force=True)
    try:
        if isinstance(script, Path):
            runpy.run_path(str(script), run_name="__main__")
        else:
            runpy.run_module(script, run_name="__main__", alter_sys=True)
    finally:  # as Python ends, or joblib's workers and wandb's service would be waited for
        threading._shutdown()
        atexit._run_exitfuncs()
