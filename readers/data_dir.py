"""Where benchmark data is kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def default_data_dir() -> Path:
    return Path(os.environ.get("CANDOR_DATA") or user_cache_path("candor"))
