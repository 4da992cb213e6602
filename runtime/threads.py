"""The arithmetic that a fit runs under, which is the same from the shell and from Python."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits


@contextmanager
def limited_threads(threads: int) -> Iterator[None]:
    """Sums depend on the number of threads, so it is fixed. The caller gets its own settings back."""
    before, was_flushing = torch.get_num_threads(), not torch.tensor(2e-38, dtype=torch.float32) / 4 > 0
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # decayed momenta would otherwise slow every step
    try:
        with threadpool_limits(threads):
            yield
    finally:
        torch.set_flush_denormal(was_flushing)
        torch.set_num_threads(before)
