"""Keeping MPI ranks in step across a public call."""

from __future__ import annotations

import atexit
import functools
import sys
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from gpugraph.graph.digests import describe_call
from gpugraph.runtime import mpi
from gpugraph.runtime.comm import ALONE, Comm
from gpugraph.runtime.jit import notice

Answer = TypeVar("Answer")
Arguments = ParamSpec("Arguments")


def as_comm(given: Any) -> Comm:
    """The communicator that the argument `comm=` asks for."""
    if given is None or isinstance(given, Comm):
        return given or ALONE
    return mpi.attach(given)


@atexit.register  # mpi4py finalises after every such function
def _leave_mpi() -> None:
    """Registered at import, since a rank may fail while the others build their first graph."""
    if "mpi4py.MPI" in sys.modules:
        mpi.leave()


def collective(function: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    """Mark a public function that all MPI ranks call, so that none is left waiting by an error.

    The ranks are those of `comm=`, or of any `Graph`, layer or index that has a `_comm`.
    """

    @functools.wraps(function)
    def guarded(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Answer:
        notice.begin_call()
        comm = as_comm(keywords.get("comm"))
        first = arguments[0] if arguments else keywords.get("graphs")
        layers = first if isinstance(first, list | tuple) else ()
        for subject in *arguments[:2], keywords.get("graph"), *layers:
            if isinstance(found := getattr(subject, "_comm", None), Comm) and found.size > 1:
                comm = found
        if comm.size == 1:
            return function(*arguments, **keywords)
        with comm.together(lambda: describe_call(function, arguments, keywords)):
            return function(*arguments, **keywords)

    return guarded
