"""Keeps embeddings by their content, so that each text or picture is encoded once."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from candor.errors import CandorError
from candor.runtime.stages import counted

_BATCH = 32
_MOST_BYTES = 4 * 2**30  # of one encoder's hidden states


def cached(
    name: str, keys: Sequence[bytes], encode: Callable[[list[int]], np.ndarray], *, width: int, unit: str
) -> np.ndarray:
    """(len(keys), width). `encode` gets the places of the keys that are new, a batch at a time, and each is kept."""
    vectors, new = np.zeros((len(keys), width), dtype=np.float32), []
    with _opened(name) as store:
        for place, key in enumerate(keys):
            if found := _find(store, key):
                vectors[place] = np.frombuffer(found, dtype=np.float32)
            else:
                new.append(place)
        for start in counted(range(0, len(new), _BATCH), f"Encoding {unit}".strip()):
            batch = new[start : start + _BATCH]
            vectors[batch] = encode(batch)
            with store:
                rows = [(keys[place], vectors[place].tobytes()) for place in batch]
                store.executemany("insert or replace into vectors values (?, ?)", rows)
    return vectors


def cached_states(name: str, keys: Sequence[bytes], compute: Callable[[int], bytes]) -> list[bytes]:
    """Like `cached`, for hidden states. They are hundreds of times as large, so the oldest make room for new ones."""
    with _opened(name) as store:
        found = [_find(store, key) for key in keys]
        states = [state or compute(place) for place, state in enumerate(found)]
        if new := [(key, state) for key, state, old in zip(keys, states, found, strict=True) if not old]:
            with store:
                store.executemany("insert or replace into vectors values (?, ?)", new)
                while _bytes_used(store) > _MOST_BYTES:
                    store.execute("delete from vectors where rowid = (select min(rowid) from vectors)")
    return states


def _find(store: sqlite3.Connection, key: bytes) -> bytes | None:
    found = store.execute("select vector from vectors where key = ?", [key]).fetchone()
    return found and found[0]


def _bytes_used(store: sqlite3.Connection) -> int:
    pages, free, size = (
        store.execute(f"pragma {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * size


@contextmanager
def _opened(name: str) -> Iterator[sqlite3.Connection]:
    path = Path(os.environ.get("CANDOR_CACHE") or user_cache_path("candor")) / "embeddings" / f"{name}.sqlite"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=60)) as store:
            store.execute("create table if not exists vectors (key blob primary key, vector blob)")
            yield store
    except (OSError, sqlite3.Error) as error:
        raise CandorError(
            f"The cache of embeddings, {path}, cannot be used ({error}). Delete it, or set CANDOR_CACHE to a folder "
            "that can be written."
        ) from error
