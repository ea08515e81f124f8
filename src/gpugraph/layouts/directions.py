"""A graph's edges as they are followed in a direction: along the arcs, against them, or both ways.

Both ways, a row is the outgoing one and then the incoming one, so it can name a neighbour twice.
Each edge has an *origin*: e for the graph's entry e as it points, and m + e for that turned round.

"sides" is both ways between two copies of the vertices. Each arc joins its tail in the first copy
to its head in the second, which gives the symmetric matrix [[0, A], [A.T, 0]].
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gpugraph.kernels.csr import counting_sort
from gpugraph.kernels.intersections import counting_kernels
from gpugraph.kernels.primitives.types import WeightedCsr
from gpugraph.layouts.device_graph import DeviceGraph, check_both_ways
from gpugraph.layouts.joined import joined, joined_values
from gpugraph.layouts.on_host.csr import Block, HostCsr, indptr_of
from gpugraph.layouts.on_host.graph import HostGraph
from gpugraph.layouts.weights import Weights
from gpugraph.runtime import comm
from gpugraph.runtime.arrays import Array

OPPOSITE = {"out": "in", "in": "out", "both": "both", "sides": "sides"}


class BlockEdges(NamedTuple):
    """Some of the edges in one block of the graph's entries. Their ends are int32."""

    block: Block
    chosen: np.ndarray | slice  # among the block's entries
    tails: np.ndarray
    heads: np.ndarray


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
    """The weighted edges in the direction "out" or "both". Only the rows `span` have entries."""
    if not is_as_stored(host.directed, direction):
        return host.layout(_both_ways_on_host, span)
    return host if len(span) == host.n else host.layout(_stored_rows, span)


def edges_on_host(
    stored: HostCsr, direction: str, span: range, may_be_head: np.ndarray | None = None
) -> Iterator[BlockEdges]:
    """The edges in that direction that leave the vertices `span`, a block at a time.

    With `may_be_head`, only those that enter a vertex which it marks.
    """
    blocks = []
    if direction != "in":
        blocks += stored.blocks(range(min(span.start, stored.n), min(span.stop, stored.n)))
    if direction != "out":  # any row may have an arc into those vertices
        blocks += [block._replace(is_turned=True) for block in stored.blocks()]
    for block in blocks:
        comm.current().check_abort()
        tails = stored.tails(block.rows)
        heads = stored.indices.values[block.entries].astype(np.int32)
        if direction == "sides":
            heads += stored.n
        masks = []
        if block.is_turned:
            tails, heads = heads, tails
            masks.append((span.start <= tails) & (tails < span.stop))
        if may_be_head is not None:
            masks.append(may_be_head.take(heads))
        chosen: Any = np.flatnonzero(np.all(masks, axis=0)) if masks else slice(None)
        yield BlockEdges(block, chosen, tails[chosen], heads[chosen])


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
    """How many edges other than a loop leave each vertex in that direction, as int32."""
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
    """The rows `span`, sorted by counting, so that it never holds more than their arcs."""
    degrees = degrees_along(host, "both")
    degrees[: span.start] = degrees[span.stop :] = 0
    indptr = indptr_of(degrees)
    indices = np.empty(indptr[-1], np.uint32)
    weights = np.empty(indptr[-1], host.weight_column.dtype)
    next_index, next_weight = indptr.copy(), indptr.copy()
    for block, chosen, tails, heads in edges_on_host(host.rows, "both", span):
        values = host.csr.weights[block.entries][chosen].astype(weights.dtype)
        counting_sort().place(tails, heads.view(np.uint32), next_index, indices)
        counting_sort().place(tails, values, next_weight, weights)
    return HostGraph(WeightedCsr(indptr, indices.view(np.int32), weights), directed=True)
