"""What every public function does with its arguments, its answer, and a shortage of memory."""

from __future__ import annotations

import logging
import math
import numbers
import sys
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
import scipy.sparse as sp

from gpugraph.distributed.ranks import Rank, on_every_rank
from gpugraph.graph import Graph, as_graph
from gpugraph.graph.convert.matrix import without_weights
from gpugraph.layouts.device_graph import Pattern
from gpugraph.layouts.weights import Weights
from gpugraph.runtime.arrays import to_host
from gpugraph.runtime.device import Array, Devices, choose

Answer = TypeVar("Answer")

_log = logging.getLogger("gpugraph")


def attempt(
    graph: Graph, kind: Hashable, work: Callable[[bool], Answer], in_parts: Callable[[Rank], Answer]
) -> Answer:
    """`work(frugal)` with the device active: first freely, then without optional layouts.

    If the graph has several ranks, or still does not fit, `in_parts` answers instead. Calls
    of one `kind` need about the same memory, so a budget that was too small is not tried again.
    """
    graph._verify()
    for frugal in (
        (False, True) if graph._may_be_resident() and kind not in graph._too_large else ()
    ):
        try:
            with graph._device.active():
                return work(frugal)
        except MemoryError:
            remedy = "leaving the edges on the host" if frugal else "dropping cached layouts"
            _log.info("short of memory, so %s and starting again", remedy)
        with graph._device.locked():  # another thread's call may be using them
            graph._drop_layouts()
        if frugal and graph._device.memory is not None:
            graph._too_large.add(kind)
    return on_every_rank(graph, in_parts)


def as_matrix(pattern: Pattern, values: Array) -> sp.csr_array:
    """On the host, from one value per entry."""
    # Copies, because SciPy's in-place methods would otherwise change the graph.
    arrays = values, *(array.astype(np.int32) for array in reversed(pattern.outgoing))
    arrays = tuple(pattern.device.download(array, may_pin=False) for array in arrays)
    return sp.csr_array(arrays, shape=(pattern.n, pattern.n))


def checked_number(
    name: str, value: Any, most: float = sys.float_info.max, allowed: str = "finite and at least 0"
) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name}={value!r} must be a number")
    # An integer may be too large for a float, and `most` too large for a float32.
    number = int(value) if isinstance(value, numbers.Integral) else float(value)
    if not 0 <= number <= most or sys.float_info.max < number < math.inf:
        raise ValueError(f"{name}={value} must be {allowed}")
    return float(value)


def checked_rows(name: str, given: Any, n: int) -> np.ndarray:
    """One row or several, sorted."""
    given = to_host(given)
    is_lazy = np.iterable(given) and not hasattr(given, "__array__")
    rows = np.atleast_1d(list(given) if is_lazy else given)
    if rows.ndim != 1 or (len(rows) and rows.dtype.kind not in "iu"):
        raise TypeError(
            f"{name} must be a row or a list of integer rows, not {rows.ndim}-D {rows.dtype}; "
            "Graph.index turns ids into rows, and numpy.flatnonzero a mask"
        )
    if len(outside := rows[(rows < 0) | (rows >= n)]):
        raise ValueError(
            f"{name} holds {outside[0]}, but the graph has {n} rows, numbered from 0; "
            "Graph.index turns ids into rows"
        )
    return np.sort(rows).astype(np.int64)


def nonnegative_weights(graph: Graph, needed_by: str, on_host: bool = False) -> Weights:
    weights = graph._weights(on_host)
    if weights.least < 0:
        entry = graph._describe_entry(int(weights.values.argmin()))
        raise ValueError(f"{entry}, but {needed_by} cannot use a negative weight; correct it")
    return weights


def unequal_weights(graph: Graph, needed_by: str, on_host: bool = False) -> Weights | None:
    """For answers that depend only on the weights' ratios: None if all are alike."""
    weights = nonnegative_weights(graph, needed_by, on_host)
    if weights.most == math.inf:
        entry = graph._describe_entry(int(weights.values.argmax()))
        raise ValueError(f"{entry}, but {needed_by} needs finite weights; correct the infinite one")
    return None if 0 < weights.least == weights.most else weights


def as_undirected(graph: Any, directed: bool | None, device: Devices, needed_by: str) -> Graph:
    graph = as_graph(graph, directed, device)
    if graph.directed:
        reason = graph._describe_asymmetry()
        raise ValueError(
            f"{needed_by} needs an undirected graph, but this one is directed: {reason}; "
            "load it with directed=False (--undirected) to ignore direction"
        )
    return graph


def unweighted(graph: Any, device: Devices) -> Any:
    """The argument `graph` of a call whose answer neither weights nor their symmetry can change."""
    if sp.issparse(graph) and graph.format == "csr" and isinstance(device, str | None):
        return without_weights(graph, choose(device))
    return graph


def as_arcs(graph: Any, directed: bool | None, device: Devices) -> Graph:
    """For answers that symmetry cannot change: testing a matrix for it would outlast the call."""
    is_unstated = directed is None and not isinstance(graph, Graph)
    return as_graph(graph, True if is_unstated else directed, device)
