"""The warning that NetworkX is left to run a long call.

NetworkX does not tell a back end whether `backend=` was given, so that is read from the stack.
"""

from __future__ import annotations

import warnings
from types import FrameType

import networkx as nx

from gpugraph.graph.caller import package_of, stack, users_frame
from gpugraph.nx_backend._calls import BoundCall, is_in_networkx
from gpugraph.nx_backend._costs import work_of

LONG_WORK = 150_000_000  # visits that take NetworkX about half a minute

# The file, line and reason of each warning. Python's own record of them is cleared whenever any
# library changes a filter, and would not stop the calls that NetworkX makes inside a declined one.
_warned: set[tuple[str, int, str]] = set()


def _is_backend_named() -> bool:
    """Whether the call in hand has `backend=`, so that NetworkX will not run it if we decline."""
    for frame in stack():
        if frame.f_code is nx._dispatchable.__call__.__code__:
            return frame.f_locals.get("backend") is not None
    return False


def warn_if_long(call: BoundCall, reason: str) -> None:
    """Say why a call is declined, if NetworkX is about to spend long on it."""
    if _is_backend_named() or not is_in_networkx(call.name):
        return
    if work_of(call) < LONG_WORK:
        return
    level, caller = users_frame(_is_networkx)
    place = caller.f_code.co_filename, caller.f_lineno, reason
    if place not in _warned:
        message = f"gpugraph leaves {call.name} to NetworkX, which may take minutes: {reason}"
        warnings.warn(message, RuntimeWarning, stacklevel=level)
        _warned.add(place)


def _is_networkx(frame: FrameType) -> bool:
    # NetworkX compiles its decorators into functions that belong to no module.
    return package_of(frame) == "networkx" or frame.f_code.co_name.startswith("argmap_")
