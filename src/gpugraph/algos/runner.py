"""The one way to run a driver: under the device's lock, on every rank, again if memory is short.

A driver is a function of a `Call`. It returns device arrays, alone or within tuples, lists and
dataclasses, and the runner delivers them where the graph wants its results. A streamed driver may
return host arrays.
"""

from __future__ import annotations

import dataclasses
import logging
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
import scipy.sparse as sp

from gpugraph.algos.call import Call
from gpugraph.distributed.ranks import on_every_rank
from gpugraph.graph.placed import PlacedGraph
from gpugraph.kernels.primitives.types import Csr
from gpugraph.layouts.on_host.graph import as_scipy
from gpugraph.runtime.arrays import Array, is_on_gpu
from gpugraph.runtime.comm import Comm
from gpugraph.runtime.device import Device
from gpugraph.runtime.thin import ThinWork

Answer = TypeVar("Answer")

# More than any streamed call can use. Up to so much of a budget is reserved as one block.
AMPLE_BYTES_PER_VERTEX = 256
AMPLE_BYTES_PER_ENTRY = 32

_log = logging.getLogger("gpugraph")


class PerEntry(NamedTuple):
    """A driver's answer with a value for each entry of `rows`. It returns as a `csr_array`."""

    rows: Csr
    values: Array


class _Attempt(NamedTuple):
    streamed: bool
    low_memory: bool
    remedy: str  # how it differs from the attempt before


_RESIDENT = _Attempt(False, False, ""), _Attempt(False, True, "dropping cached layouts")
_STREAMED = (
    _Attempt(True, False, "leaving the edges on the host"),
    _Attempt(True, True, "taking less scratch"),
)


def run_driver(
    graph: PlacedGraph,
    resident: Callable[[Call], Answer] | None,
    streamed: Callable[[Call], Answer] | None = None,
    *,
    kind: Hashable = None,
    progress: bool | None = None,
    splits_edges: bool = True,
) -> Answer:
    """The answer, from the first attempt that does not run out of memory.

    `resident` has its edges on the device, and `streamed` takes over if they do not fit. Each of
    several ranks has only its own edges if the call can stream and `splits_edges`, and otherwise a
    copy of all. Calls of one `kind` need about the same memory, so a budget that was too small for
    one is not tried again.
    """
    is_split = splits_edges and streamed is not None and graph.n_ranks > 1

    def on_one_rank(attempt: _Attempt, own: PlacedGraph, comm: Comm) -> Any:
        driver = streamed if attempt.streamed else resident
        assert driver is not None
        is_partitioned = is_split or attempt.streamed
        call = Call(own, comm, progress, is_partitioned, attempt.streamed, attempt.low_memory)
        with own.device.active():
            if attempt.streamed or attempt.low_memory:
                own.drop_layouts()
            with own.device.reserving(_ample_bytes(own) if attempt.streamed else 0):
                answer = _on_either(driver, call)
                return _delivered(own, answer) if comm.has_caller else None

    graph.comm.require_same_call()
    graph.verify(graph.comm)
    attempts: tuple[_Attempt, ...] = _RESIDENT + _STREAMED
    if streamed is None:
        attempts = _RESIDENT
    elif resident is None or not graph.may_be_resident() or kind in graph.too_large:
        attempts = _STREAMED
    for attempt, following in pairwise(attempts):
        try:
            return on_every_rank(graph, partial(on_one_rank, attempt))
        except MemoryError:
            _log.info("short of memory, so %s and starting again", following.remedy)
        if following.streamed and graph.least_memory is not None:
            graph.too_large.add(kind)
    return on_every_rank(graph, partial(on_one_rank, attempts[-1]))


def without_running(graph: PlacedGraph, answer: Answer) -> Answer:
    """An answer that needs no driver, as for an empty graph, delivered as a driver's would be."""
    with graph.device.active():
        return _delivered(graph, answer)


def _on_either(driver: Callable[[Call], Answer], call: Call) -> Answer:
    """The driver's answer on the call's device, or on the host's cores if the work is thin."""
    try:
        return driver(call)
    except ThinWork as reason:
        _log.info("%s, so the host's cores take over", reason)
    call = dataclasses.replace(call, graph=call.graph.on_cpu())
    with call.device.locked():
        return driver(call)


def _ample_bytes(graph: PlacedGraph) -> int:
    return AMPLE_BYTES_PER_VERTEX * graph.n_vertices + AMPLE_BYTES_PER_ENTRY * graph.data.n_entries


def _delivered(graph: PlacedGraph, answer: Any) -> Any:
    """The answer with its arrays where `results=` wants them. An iterator becomes a list."""
    device, stays = graph.device, graph.results == "device"
    if is_on_gpu(answer) or isinstance(answer, np.ndarray):
        if stays:
            return device.hand_over(answer)
        return device.download(answer) if is_on_gpu(answer) else answer
    if isinstance(answer, PerEntry):
        return _as_matrix(device, answer, stays)
    if sp.issparse(answer) and stays:
        return device.hand_over_matrix(answer.data, answer.indices, answer.indptr, answer.shape[1])
    if isinstance(answer, Iterator):
        return list(map(device.hand_over, answer)) if stays else device.download_each(answer)
    if isinstance(answer, list | tuple):
        parts = [_delivered(graph, part) for part in answer]
        return getattr(answer, "_make", type(answer))(parts)
    if dataclasses.is_dataclass(answer) and not isinstance(answer, type):
        fields = {name: _delivered(graph, field) for name, field in vars(answer).items()}
        return dataclasses.replace(answer, **fields)
    return answer


def _as_matrix(device: Device, answer: PerEntry, stays: bool) -> Any:
    # The rows are copied, because the matrix's in-place methods would otherwise change the graph.
    indptr, indices = (array.view(np.int32) for array in answer.rows)
    if stays:
        return device.hand_over_matrix(
            answer.values, indices.copy(), indptr.copy(), len(indptr) - 1
        )
    values = answer.values
    values = device.download(values, may_pin=False) if is_on_gpu(values) else values
    return as_scipy(device.download_copy(indptr), device.download_copy(indices), values)
