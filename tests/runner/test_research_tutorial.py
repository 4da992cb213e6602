import os
import shlex

from matplotlib.collections import PolyCollection

import warm
from candor.reporting.chart import Chart
from candor.reporting.grid_report import write_report
from candor.reporting.results import ReportOptions
from support import code_blocks, shell


def test_the_research_tutorial_even_with_windows_encoding_and_a_long_tmpdir(tmp_path, monkeypatch):
    [code], [experiment], [commands], [latex] = (
        code_blocks("tutorial-research", language) for language in ("python", "yaml", "sh", "latex")
    )
    (tmp_path / "focal.py").write_text(code)
    (tmp_path / "study.yaml").write_text(experiment)
    (long := tmp_path / ("long" * 30 * (os.name == "posix") + "tmp")).mkdir()
    path = os.pathsep.join([".", warm.PYTHONPATH])
    for name, value in {"PYTHONPATH": path, "PYTHONIOENCODING": "cp1252", "TMPDIR": str(long)}.items():
        monkeypatch.setenv(name, value)
    command = [*shlex.split(commands.splitlines()[-1])[1:], "trainer.max_epochs=2", "dataset.max_folds=2", "workers=1"]
    status, output = shell("sweep.py", *command, "search.trials=2", cwd=tmp_path)
    assert status == 0, output
    assert "Warning" not in output

    more = ["search.trials=3", "hydra/launcher=basic", "report.names.digits='Δ●'"]
    status, output = shell("sweep.py", *command, *more, cwd=tmp_path)
    assert status == 0, output
    assert "4 done, 2 to run" in output
    assert "Delta*" in output
    table, figure = (tmp_path / line.rpartition("{")[2][:-1] for line in latex.splitlines()[-2:])
    rows = table.read_text(encoding="utf-8").splitlines()
    assert [row.partition(" & ")[0] for row in rows if r"$\pm$" in row and "&" in row] == ["Focal (ours)", "DNPL"]
    assert figure.read_bytes().startswith(b"%PDF")
    charts = {chart.name: chart.figure for chart in write_report(figure.parents[1], ReportOptions()).parts(Chart)}
    assert [isinstance(band, PolyCollection) for band in charts[figure.stem].axes[0].collections] == [True, True]
    assert {axes.get_xlabel() for axes in charts["settings_digits_focal"].axes} == {"loss.gamma", "optimizer.lr"}
