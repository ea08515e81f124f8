"""A graph's edges as they are followed in a direction: along the arcs, against them, or both ways.

Both ways, two opposite arcs stay two edges, so a row can name a neighbour twice. Each such edge has
an *origin*: e for the graph's entry e as it points, and m + e for that entry turned round.

"sides" is both ways between two copies of the vertices. Each arc joins its tail in the first copy
to its head in the second, which gives the symmetric matrix [[0, A], [A.T, 0]].
"""

from __future__ import annotations

from typing import Any

import numpy as np

from gpugraph.kernels.intersections import counting_kernels
from gpugraph.kernels.primitives.types import WeightedCsr
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.host_graph import HostGraph
from gpugraph.layouts.sorting import packed
from gpugraph.runtime.arrays import Array

OPPOSITE = {"out": "in", "in": "out", "both": "both"}


def _is_as_stored(directed: bool, direction: str) -> bool:
    """Whether the graph's own rows are its edges in that direction."""
    return direction == "out" or (direction == "both" and not directed)


def along(graph: DeviceGraph, direction: str) -> DeviceGraph:
    """The graph whose outgoing rows are the edges in that direction. `graph` keeps it."""
    if _is_as_stored(graph.directed, direction):
        return graph
    return (
        graph.layout(DeviceGraph.transposed)
        if direction == "in"
        else graph.layout(_both, direction)
    )


def origins(graph: DeviceGraph, direction: str) -> Array:
    """The origin of each entry of `along(graph, direction)`, unless that is the graph itself."""
    xp = graph.device.xp
    return _origins(xp, _keys(xp, *graph.arcs(), graph.n, direction), graph.m)


def at_origins(values: Array, origins: Array, direction: str) -> Array:
    """The values at these origins. If there are only m, each serves its entry both ways."""
    return values[origins if direction == "out" or not len(origins) else origins % len(values)]


def along_on_host(host: HostGraph, direction: str) -> HostGraph:
    """As `along`. Where the edges are not as stored, their origins stand in for their weights."""
    return host if _is_as_stored(host.directed, direction) else host.layout(_on_host, direction)


def degrees_without_loops(graph: DeviceGraph, direction: str) -> Array:
    """Each vertex's edges in that direction, as int32."""
    if graph.directed and direction == "both":
        loops = graph.degrees() - degrees_without_loops(graph, "out")
        return along(graph, "both").degrees() - 2 * loops
    rows = graph.incoming if direction == "in" else graph.outgoing
    return counting_kernels(graph.device).degrees(graph.device, rows).view(np.int32)


def _both(graph: DeviceGraph, direction: str) -> DeviceGraph:
    keys = _keys(graph.device.xp, *graph.arcs(), graph.n, direction)
    return DeviceGraph.from_keys(graph.device, keys, size_along(graph.n, direction), directed=False)


def _on_host(host: HostGraph, direction: str) -> HostGraph:
    keys = _keys(np, host.tails(range(host.n)), host.csr.indices, host.n, direction)
    origin = _origins(np, keys, host.m)
    keys.sort()
    indptr = keys.searchsorted(np.arange(size_along(host.n, direction) + 1) << 32)
    return HostGraph(
        WeightedCsr(indptr, keys.astype(np.int32), origin), host.directed and direction == "in"
    )


def size_along(n: int, direction: str) -> int:
    """How many vertices the edges in that direction join."""
    return 2 * n if direction == "sides" else n


def _keys(xp: Any, tails: Array, heads: Array, n: int, direction: str) -> Array:
    """The edges in order of origin, each as tail << 32 | head."""
    heads = heads + n if direction == "sides" else heads
    if direction == "in":
        return packed(heads, tails)
    return xp.concatenate([packed(tails, heads), packed(heads, tails)])


def _origins(xp: Any, keys: Array, m: int) -> Array:
    return xp.argsort(keys, kind="stable") + (2 * m - len(keys))
