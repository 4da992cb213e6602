from pathlib import Path

import pytest
from matplotlib.figure import Figure


@pytest.fixture
def blank_figures(monkeypatch):
    """For tests that look at no figure. Drawing them would take most of their time."""
    monkeypatch.setattr(Figure, "savefig", lambda _, file, **options: isinstance(file, Path) and file.write_text("pdf"))
