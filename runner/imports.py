"""Keeps the garbage collector away from what the heavy imports create."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """They make 400,000 objects that live for good, which every collection would walk: now, after each fit, at exit."""
    modules, was_enabled = len(sys.modules), gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > modules or not gc.get_freeze_count():  # a forked worker finds its imports done
            gc.freeze()
        if was_enabled:
            gc.enable()
