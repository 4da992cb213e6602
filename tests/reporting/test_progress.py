import io

import pytest
from rich.console import Console

from candor.reporting import progress as display
from candor.runtime import stages
from support import wait_until


@pytest.mark.parametrize("is_terminal", [False, True])
def test_only_a_long_stage_is_shown_and_a_terminal_gets_bars(monkeypatch, is_terminal):
    shown = io.StringIO()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(display, "err", Console(file=shown, force_terminal=is_terminal, markup=False, highlight=False))
    with display.progress("Brief"):
        pass
    assert shown.getvalue() == ""
    for delay in ("_BAR_AFTER", "_LINE_AFTER", "_LINE_EVERY"):
        monkeypatch.setattr(display, delay, 0)
    with display.progress("Outer"):
        for number in stages.counted(range(4), "Screening [all]"):
            if number == 1:
                wait_until(lambda: "25% in" in shown.getvalue(), seconds=20)
    assert "Screening [all]" in shown.getvalue()
    assert ("━" in shown.getvalue()) == ("Outer" in shown.getvalue()) == is_terminal
    assert not stages.running
