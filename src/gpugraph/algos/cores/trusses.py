"""Truss numbers: the largest k for which an edge is in a subgraph where all are in k - 2 triangles.

The triangles of each edge are counted, and the edges are then peeled. Each time that half of them
have gone, the rows are compacted, which shortens the searches (Che et al., VLDB 2020).
"""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp

from gpugraph.algos.call import Call
from gpugraph.algos.frontier import frontiers
from gpugraph.algos.intersections.counting import checked_graph, count_by_arc, oriented_graph
from gpugraph.algos.runner import PerEntry, run_driver
from gpugraph.graph.coerce import GraphLike
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.kernels.cores import trusses
from gpugraph.kernels.frontier.types import Traversal
from gpugraph.kernels.primitives.types import NOBODY, Csr
from gpugraph.layouts.device_graph import DeviceGraph, with_entries
from gpugraph.layouts.oriented import OrientedGraph
from gpugraph.runtime.arrays import Array

__all__ = ["truss_number"]

COMPACT_AT = 0.5  # of the edges in the rows are left: more shortens searches, but takes more passes


@collective
def truss_number(
    graph: GraphLike,
    *,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> sp.csr_array:
    """The largest k for which each edge is in the k-truss.

    The k-truss is what remains once edges in fewer than k - 2 triangles have been removed, again
    and again. The arguments are those of `common_neighbors`.

    Returns
    -------
    int32 csr_array
        With the entries of ``graph.to_scipy()``, in the same order. An edge in no triangle has 2,
        and a self-loop has 0.

    Examples
    --------
    >>> import gpugraph as gg
    >>> graph = gg.Graph.from_edges([0, 0, 1, 2], [1, 2, 2, 3])
    >>> gg.truss_number(graph).toarray().tolist()
    [[0, 3, 3, 0], [3, 0, 3, 0], [3, 3, 0, 2], [0, 0, 2, 0]]
    """
    placed = checked_graph("truss_number", graph, "auto", progress, directed, device)
    return run_driver(placed, _truss_numbers, progress=progress)


def _truss_numbers(call: Call) -> PerEntry:
    xp, graph = call.xp, call.device_graph
    oriented = oriented_graph(call)
    ends, all_edges = graph.layout(_numbered_edges, oriented)
    # A loop counts as one more edge, after the others, whose truss number comes out as 0.
    triangles = xp.full(oriented.m + 1, -2, np.int32)
    triangles[:-1] = count_by_arc(call, oriented, "auto")

    rows, edge_of_entry = graph.outgoing, all_edges
    level = 1  # an edge in no triangle has none to break
    with frontiers(call) as engine:
        while int(triangles.max()) > level:
            kept = xp.flatnonzero((triangles >= level).take(edge_of_entry))
            rows, edge_of_entry = with_entries(xp, rows, kept), edge_of_entry.take(kept)
            del kept
            goes_in = xp.full(oriented.m, NOBODY, np.uint32)
            state = trusses.State(rows, edge_of_entry, ends, triangles, goes_in)
            min_edges = int(len(edge_of_entry) // 2 * COMPACT_AT)
            searches = _max_searches(call, rows)
            level = engine.traverse(
                Traversal(trusses, state, oriented.m, searches, level, min_edges)
            )
    triangles += 2
    return PerEntry(graph.outgoing, triangles.take(all_edges))


def _numbered_edges(
    graph: DeviceGraph, oriented: OrientedGraph
) -> tuple[tuple[Array, Array], Array]:
    """The rows at the ends of each arc, and each entry's arc. A loop has the number after them."""
    row = oriented.row_of_vertex.view(np.uint32)
    ends = row.take(oriented.arcs.tail), row.take(oriented.arcs.head)
    from_last = oriented.to_entries(graph.device.xp.arange(oriented.m, 0, -1, dtype=np.int32))
    return ends, (oriented.m - from_last).view(np.uint32)


def _max_searches(call: Call, rows: Csr) -> int:
    """A bound on the sum, over the edges, of the shorter list at their ends."""
    lengths = call.xp.diff(rows.indptr).astype(np.int64)
    squares = int((lengths * lengths).sum())
    return min(squares // 2, int(len(rows.indices) ** 1.5))  # Chiba and Nishizeki's is the second
