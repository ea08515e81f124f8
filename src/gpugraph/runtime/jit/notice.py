"""Telling a waiting user, once, that a call is compiling, and how to spare later ones."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gpugraph.runtime import progress

MESSAGE = (
    "gpugraph is compiling kernels, and will keep them for later. "
    "To compile them all now, on every core, run: gpugraph warm"
)

_seconds = 0.0  # that the present call has spent compiling
_is_timing = False  # one kernel may compile another
_was_given = False


def begin_call() -> None:
    global _seconds
    _seconds = 0.0


def silence() -> None:
    """Never give the notice in this process."""
    global _was_given
    _was_given = True


@contextmanager
def compiling() -> Iterator[None]:
    """Count the time spent inside. The notice comes as soon as the call's total is too long."""
    global _seconds, _is_timing
    if _was_given or _is_timing or not progress.someone_is_watching():
        yield
        return
    timer = threading.Timer(progress.QUIET_SECONDS - _seconds, _give)
    began = time.perf_counter()
    _is_timing = True
    try:
        with suppress(RuntimeError):  # no thread can start, as when Python is shutting down
            timer.start()
        yield
    finally:
        timer.cancel()
        _is_timing = False
        _seconds += time.perf_counter() - began


def _give() -> None:
    silence()
    print(MESSAGE, file=sys.stderr, flush=True)
