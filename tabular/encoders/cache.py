"""Keeps embeddings by their content, so that each text or picture is encoded once."""

import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from candor.errors import CandorError
from candor.runtime.stages import counted

_BATCH = 32


def cached(
    name: str, keys: Sequence[bytes], encode: Callable[[list[int]], np.ndarray], *, width: int, unit: str
) -> np.ndarray:
    """(len(keys), width). `encode` gets the places of the keys that are new, a batch at a time, and each is kept."""
    path = Path(os.environ.get("CANDOR_CACHE") or user_cache_path("candor")) / "embeddings" / f"{name}.sqlite"
    vectors, new = np.zeros((len(keys), width), dtype=np.float32), []
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=60)) as store:
            store.execute("create table if not exists vectors (key blob primary key, vector blob)")
            for place, key in enumerate(keys):
                if found := store.execute("select vector from vectors where key = ?", [key]).fetchone():
                    vectors[place] = np.frombuffer(found[0], dtype=np.float32)
                else:
                    new.append(place)
            for start in counted(range(0, len(new), _BATCH), f"Encoding {unit}".strip()):
                batch = new[start : start + _BATCH]
                vectors[batch] = encode(batch)
                with store:
                    rows = [(keys[place], vectors[place].tobytes()) for place in batch]
                    store.executemany("insert or replace into vectors values (?, ?)", rows)
    except (OSError, sqlite3.Error) as error:
        raise CandorError(
            f"The cache of embeddings, {path}, cannot be used ({error}). Delete it, or set CANDOR_CACHE to a folder "
            "that can be written."
        ) from error
    return vectors
