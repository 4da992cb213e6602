import platform
import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch

from candor.runner import machine
from candor.runtime.side_by_side import side_by_side
from support import SMALL_TABLE, shell

CODE = """
import numpy as np
from candor.runner import machine

def kept_after_freeing(megabytes):
    before = machine._resident_bytes()
    np.ones(megabytes << 20, dtype=np.uint8)
    return (machine._resident_bytes() - before) >> 20

machine._MOST_GROWTH = 50 << 20
with machine.reusing_memory() as limit_heap:
    limit_heap()
    first = kept_after_freeing(100)
    limit_heap()
    print(first, kept_after_freeing(300))
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="tunes glibc's allocator")
def test_freed_memory_is_kept_for_reuse_only_up_to_a_limit():
    output = subprocess.run([sys.executable, "-c", CODE], capture_output=True, check=True).stdout
    below, beyond = map(int, output.split())
    assert below > 80
    assert beyond < 20


def test_only_a_command_tunes_its_process_and_it_can_be_told_not_to(tmp_path):
    code = f"""
import gc, sys
from candor import train
from candor.runner import machine

def tuned():
    return gc.get_freeze_count() > 0, machine.keeps_freed_memory()

gc.unfreeze()
sys.argv[1:] = [*{SMALL_TABLE}, "method=majority", "wandb.mode=disabled", "workers=1", "tune_process=false"]
train.main()
assert tuned() == (False, False)
sys.argv.pop()
train.main()
assert tuned() == (True, True)
"""
    (tmp_path / "twice.py").write_text(code)
    status, output = shell(tmp_path / "twice.py", cwd=tmp_path)
    assert status == 0, output


def test_an_older_glibc_gets_the_threshold_that_it_takes(monkeypatch):
    taken = {}
    libc = SimpleNamespace(
        mallopt=lambda name, size: (name == -1 or size <= 32 << 20) and not taken.update({name: size}),
        malloc_trim=int,
    )
    monkeypatch.setattr(machine.ctypes, "CDLL", lambda _: libc)
    monkeypatch.setattr(machine, "_resident_bytes", int)
    machine._Heap()
    assert taken[-3] == 32 << 20


def test_after_cuda_has_started_no_worker_is_forked(monkeypatch):
    def work(index, report):
        report(index)
        return torch.cuda.is_initialized()  # a forked process would inherit the patch

    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    news = []
    assert dict(side_by_side(work, [0, 1], workers=2, on_news=news.append)) == {0: False, 1: False}
    assert sorted(news) == [0, 1]
