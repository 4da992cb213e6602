"""Runs a script in a process forked from one that has imported the heavy libraries, which saves seconds each time.

Candor itself and wandb, which reads its variables on import, are imported anew in each.
"""

import atexit
import multiprocessing
import os
import runpy
import sys
import tempfile
import threading
from pathlib import Path

IS_POSSIBLE = sys.platform == "linux"
LIBRARIES = ["pytorch_lightning", "sklearn.linear_model", "sklearn.datasets", "pandas", "networkx"]


def run_warm(script, arguments, *, cwd, timeout):
    """Return the script's status and everything that it printed."""
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(LIBRARIES)
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as output:
        process = processes.Process(target=_as_python_would, args=(script, arguments, cwd, {**os.environ}, output.name))
        process.start()
        process.join(timeout)
        if process.is_alive():
            process.kill()
        return process.exitcode, output.read()


def _as_python_would(script, arguments, cwd, environment, output):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    file = os.open(output, os.O_WRONLY | os.O_APPEND)
    for stream in (1, 2):
        os.dup2(file, stream)
    own = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    sys.path[:0] = map(os.path.abspath, [Path(script).parent, *own])
    sys.argv[1:] = map(str, arguments)
    multiprocessing.set_start_method(None, force=True)
    try:
        runpy.run_path(str(script), run_name="__main__")
    finally:  # as Python ends, or joblib's workers and wandb's service would be waited for
        threading._shutdown()
        atexit._run_exitfuncs()
