import shutil
import subprocess
import sys

import pytest

from candor import read_sweep
from candor.errors import CandorError, CandorWarning
from candor.reporting.records import Record
from support import ROOT, SMALL_TABLE, run


@pytest.mark.parametrize("folder", sorted(ROOT.glob("tests/releases/format*/sweep/out")), ids=lambda p: p.parts[-3])
def test_a_released_sweep_gives_a_row_for_each_fold(folder):
    frame, records = read_sweep(folder), [Record.read(path.parent) for path in folder.glob("jobs/*/result.json")]
    assert list(frame)[:5] == ["dataset", "method", "seed", "fold", "chosen"]
    assert len(frame) == sum(len(record.splits) for record in records)
    for record in records:
        key = "test/aupr" if record.task == "links" else "test/accuracy"
        assert frame.loc[frame["folder"] == str(record.folder), key].tolist() == record.values(key)


def test_options_that_vary_become_columns_and_each_split_chooses_one_setting(tmp_path):
    job = [*SMALL_TABLE, "method=dnpl", "trainer.max_epochs=1", "dataset.validation_share=0.2", "dataset.max_folds=2"]
    for width in (4, 32):  # without sweep.json, as after train.py -m
        run(tmp_path / "outputs/grid" / str(width), *job, f"method.network.hidden=[{width}]")
    frame = read_sweep(tmp_path, select_by="cc_risk")
    assert list(frame)[4:6] == ["method.network.hidden", "chosen"]
    assert frame.groupby("method.network.hidden").size().to_dict() == {"[4]": 2, "[32]": 2}
    assert set(frame.index[frame["chosen"]]) == set(frame.groupby("fold")["val/cc_risk"].idxmin())
    with pytest.raises(CandorError, match="validation figure named risk"):
        read_sweep(tmp_path, select_by="risk")


def test_unfinished_jobs_are_warned_of_and_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(CandorError, match=r"holds no finished job\.$"):
        read_sweep(tmp_path)
    shutil.copytree(ROOT / "tests/releases/format3/sweep/out", tmp_path / "out")
    next(tmp_path.glob("out/jobs/wine_sure*/result.json")).unlink()
    with pytest.warns(CandorWarning, match="1 of 5 jobs failed"):
        assert "sure" not in set(read_sweep(tmp_path / "out")["method"])


def test_it_imports_no_torch():
    code = "import sys, candor; candor.read_sweep('releases/format3/sweep/out'); assert 'torch' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT / "tests").returncode == 0
