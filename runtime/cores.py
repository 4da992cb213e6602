"""Works through independent blocks of a large computation on the cores that a job has to spare."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import TypeVar

Block = TypeVar("Block")
Result = TypeVar("Result")

_MOST_AT_ONCE = 8  # each block in hand costs memory
_at_once: ContextVar[int] = ContextVar("blocks_at_once", default=1)


@contextmanager
def blocks_at_once(count: int) -> Iterator[None]:
    token = _at_once.set(min(count, _MOST_AT_ONCE))
    try:
        yield
    finally:
        _at_once.reset(token)


# joblib's and the executor's `map` run ahead of a slow reader without bound, and keep every result until it is read.
def each_block(work: Callable[[Block], Result], blocks: Iterable[Block]) -> Iterator[Result]:
    """`map`, in threads. The first block goes alone, and fills whatever caches the others share."""
    blocks, at_once = iter(blocks), _at_once.get()
    if at_once == 1:
        yield from map(work, blocks)
        return
    yield from map(work, islice(blocks, 1))
    with ThreadPoolExecutor(at_once) as threads:
        begun: deque[Future[Result]] = deque()
        for block in blocks:
            begun.append(threads.submit(work, block))
            if len(begun) > at_once:
                yield begun.popleft().result()
        yield from (future.result() for future in begun)
