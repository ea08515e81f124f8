"""The warning that NetworkX is left to run a long call.

NetworkX does not tell a back end whether `backend=` was given, so that is read from the stack.
"""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Iterator
from types import FrameType

import networkx as nx

from gpugraph.nx_backend._calls import BoundCall, is_in_networkx
from gpugraph.nx_backend._offers import OFFERS, work_of

LONG_WORK = 150_000_000  # visits that take NetworkX about half a minute

# The file, line and reason of each warning. Python's own record of them is cleared whenever any
# library changes a filter, and would not stop the calls that NetworkX makes inside a declined one.
_warned: set[tuple[str, int, str]] = set()


def is_backend_named() -> bool:
    """Whether the call in hand has `backend=`, so that NetworkX will not run it if we decline."""
    for frame in _stack():
        if frame.f_code is nx._dispatchable.__call__.__code__:
            return frame.f_locals.get("backend") is not None
    return False


def warn_if_long(call: BoundCall, reason: str) -> None:
    """Say why a call is declined, if NetworkX is about to spend long on it."""
    if is_backend_named() or not is_in_networkx(call.name):
        return
    if work_of(OFFERS[call.name], call.arguments) < LONG_WORK:
        return
    level, caller = _users_frame()
    place = caller.f_code.co_filename, caller.f_lineno, reason
    if place not in _warned:
        message = f"gpugraph leaves {call.name} to NetworkX, which may take minutes: {reason}"
        warnings.warn(message, RuntimeWarning, stacklevel=level)
        _warned.add(place)


def _users_frame() -> tuple[int, FrameType]:
    """The nearest frame outside both libraries, after its `stacklevel` as seen by the caller."""
    for level, frame in enumerate(_stack()):
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        # NetworkX compiles its decorators into functions that belong to no module.
        is_decorator = frame.f_code.co_name.startswith("argmap_")
        if package not in ("gpugraph", "networkx") and not is_decorator:
            return level, frame
    return level, frame  # the outermost, as in a thread whose target is a NetworkX function


def _stack() -> Iterator[FrameType]:
    """The caller's frame, and then each one further out."""
    frame = inspect.currentframe()
    while frame and (frame := frame.f_back):
        yield frame
