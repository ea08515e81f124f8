"""A graph's edges as they are followed in a direction: along the arcs, against them, or both ways.

Both ways, a row is the outgoing one and then the incoming one, so it can name a neighbour twice.
Each edge has an *origin*: e for the graph's entry e as it points, and m + e for that turned round.

"sides" is both ways between two copies of the vertices. Each arc joins its tail in the first copy
to its head in the second, which gives the symmetric matrix [[0, A], [A.T, 0]].
"""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse as sp

from gpugraph.kernels.intersections import counting_kernels
from gpugraph.kernels.primitives.types import WeightedCsr
from gpugraph.layouts.device_graph import DeviceGraph, check_both_ways
from gpugraph.layouts.host_graph import HostGraph, as_scipy
from gpugraph.layouts.joined import joined, joined_on_host, joined_values
from gpugraph.layouts.weights import Weights
from gpugraph.runtime.arrays import Array

OPPOSITE = {"out": "in", "in": "out", "both": "both", "sides": "sides"}


def is_as_stored(directed: bool, direction: str) -> bool:
    return direction == "out" or (direction == "both" and not directed)


def size_along(n: int, direction: str) -> int:
    """How many vertices the edges in that direction join."""
    return 2 * n if direction == "sides" else n


def along(graph: DeviceGraph, direction: str) -> DeviceGraph:
    """The graph whose outgoing rows are the edges in that direction. `graph` keeps it."""
    if is_as_stored(graph.directed, direction):
        return graph
    if direction == "in":
        return graph.layout(DeviceGraph.transposed)
    return graph.layout(_both_ways, direction)


def degrees_along(host: HostGraph, direction: str) -> np.ndarray:
    """How many edges leave each vertex in that direction."""
    if direction in ("out", "in"):
        return host.out_degrees() if direction == "out" else host.in_degrees()
    both = host.out_degrees(), host.in_degrees()
    return np.concatenate(both) if direction == "sides" else np.add(*both)


def weights_along(graph: DeviceGraph, weights: Weights, direction: str) -> Weights:
    """The graph's weights, for the entries of `along(graph, direction)`. `graph` keeps them."""
    if is_as_stored(graph.directed, direction):
        return weights
    return graph.layout(_weights_at_origins, weights, direction)


def rows_on_host(host: HostGraph, direction: str, span: range) -> HostGraph:
    """As `along` for "out" or "both", with the weights, but with only the rows `span` filled."""
    if not is_as_stored(host.directed, direction):
        return host.layout(_both_ways_on_host, span)
    return host if len(span) == host.n else host.layout(_stored_rows, span)


def origins(graph: DeviceGraph, direction: str) -> Array:
    """The origin of each entry of `along(graph, direction)`, unless that is the graph itself."""
    turned = graph.incoming_origin().view(np.uint32) + np.uint32(graph.m)
    if direction == "in":
        return turned
    forward = graph.device.xp.arange(graph.m, dtype=np.uint32)
    if direction == "sides":
        return graph.device.xp.concatenate([forward, turned])
    parts = graph.outgoing, graph.incoming
    return joined_values(graph.device, parts, (forward, turned), np.uint32)


def at_origins(xp: Any, values: Array, origins: Array, m: int, direction: str) -> Array:
    """The values at these origins. If there are only m, each serves its entry both ways."""
    is_short = len(values) == m and direction != "out"
    return (xp.concatenate([values, values]) if is_short else values).take(origins)


def degrees_without_loops(graph: DeviceGraph, direction: str) -> Array:
    """Each vertex's edges in that direction, as int32."""
    if graph.directed and direction == "both":
        return degrees_without_loops(graph, "out") + degrees_without_loops(graph, "in")
    rows = graph.incoming if direction == "in" else graph.outgoing
    return counting_kernels(graph.device).degrees(graph.device, rows).view(np.int32)


def _weights_at_origins(graph: DeviceGraph, weights: Weights, direction: str) -> Weights:
    origin = origins(graph, direction)
    return Weights(at_origins(graph.device.xp, weights.values, origin, graph.m, direction))


def _both_ways(graph: DeviceGraph, direction: str) -> DeviceGraph:
    check_both_ways(2 * graph.m)
    outgoing, incoming = graph.outgoing, graph.incoming
    if direction == "both":
        return joined(graph.device, [outgoing, incoming])
    xp = graph.device.xp
    indices = xp.concatenate([outgoing.indices + np.uint32(graph.n), incoming.indices])
    indptr = xp.concatenate([outgoing.indptr[:-1], incoming.indptr + np.uint32(graph.m)])
    return DeviceGraph(graph.device, indptr, indices, directed=False)


def _stored_rows(host: HostGraph, span: range) -> HostGraph:
    entries = host.rows.entries(span)
    indptr = host.rows.indptr.clip(entries.start, entries.stop) - entries.start
    rows = WeightedCsr(indptr, host.csr.indices[entries], host.csr.weights[entries])
    return HostGraph(rows, directed=True)


def _both_ways_on_host(host: HostGraph, span: range) -> HostGraph:
    """It reads a block at a time, and so never holds more than the arcs at those rows."""
    found = []
    for rows, entries, _ in host.rows.blocks():
        heads = host.csr.indices[entries]
        is_own = (span.start <= heads) & (heads < span.stop)
        columns = host.csr.weights[entries], heads, host.rows.tails(rows)
        found.append([column[is_own] for column in columns])
    dtype = host.weight_column.dtype
    weights, *ends = map(np.concatenate, zip(*found, strict=True))
    del found
    incoming = sp.csr_array((weights.astype(dtype, copy=False), ends), (host.n, host.n))
    del weights, ends
    indptr, indices, weights = rows_on_host(host, "out", span).csr
    return joined_on_host([as_scipy(indptr, indices, weights.astype(dtype, copy=False)), incoming])
