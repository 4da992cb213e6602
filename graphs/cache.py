"""Keeps what is computed from a graph for as long as that graph lives, in bounded memory."""

from collections.abc import Callable, Hashable
from threading import RLock
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

Value = TypeVar("Value")


class Cache:
    """The latest results of each kind. A result is freed with its owner, so it must not refer to that owner.

    Threads may share a cache. A copy or a pickle of it starts empty.
    """

    def __init__(self) -> None:
        self._results: dict[Hashable, WeakKeyDictionary[Any, tuple[Any, Any]]] = {}
        self._lock = RLock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Cache, ()

    def get(self, kind: Hashable, owner: Any, compute: Callable[[], Value], *, key: Any = (), keep: int = 1) -> Value:
        """The `owner`'s result of that `kind`, computed again if its `key` differs. Only `keep` owners have one."""
        with self._lock:
            results = self._results.setdefault(kind, WeakKeyDictionary())
            found = results.pop(owner, None)
            while len(owners := list(results)) >= keep:
                del results[owners[0]]
            if found is None or found[0] != key:
                found = key, compute()
            results[owner] = found
            return found[1]
