"""What common neighbours give: counts and similarities of edges, and triangles.

All of them ignore weights and self-loops. "auto" orients edges by degree and finds each triangle
once (Schank and Wagner's forward algorithm). The named methods are SCAN-XP's (Che et al.).
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp

from gpugraph.algos.call import Call
from gpugraph.algos.intersections import streamed
from gpugraph.algos.intersections.counting import (
    checked_graph,
    count_by_arc,
    count_by_vertex,
    oriented_graph,
)
from gpugraph.algos.intersections.pairs import checked_measure, totals_of_pairs
from gpugraph.algos.runner import PerEntry, run_driver
from gpugraph.graph.coerce import GraphLike
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.graph.placed import PlacedGraph
from gpugraph.kernels.intersections.measures import WEIGHED, added_by_edge, score
from gpugraph.layouts.oriented import OrientedGraph
from gpugraph.runtime.arrays import Array

__all__ = ["common_neighbors", "similarity", "triangles"]


@collective
def common_neighbors(
    graph: GraphLike,
    *,
    method: str = "auto",
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> sp.csr_array:
    """For each edge, how many vertices are joined to both its ends: the triangles it is in.

    Parameters
    ----------
    graph : Graph, or anything that Graph takes
        Undirected. Weights and self-loops are ignored.
    method : {"auto", "merge", "bitmap"}
        All give the same answer. "auto" finds each triangle once, and is the fastest.
    progress : bool, optional
        By default a bar appears after two seconds, in a terminal or notebook.
    directed, device
        As for `Graph`.

    Returns
    -------
    int32 csr_array
        With the entries of ``graph.to_scipy()``, in the same order. Zeros are stored too, and a
        self-loop has 0.

    Examples
    --------
    >>> import gpugraph as gg
    >>> graph = gg.Graph.from_edges([0, 0, 1, 2], [1, 2, 2, 3])
    >>> gg.common_neighbors(graph).toarray().tolist()
    [[0, 1, 1, 0], [1, 0, 1, 0], [1, 1, 0, 0], [0, 0, 0, 0]]
    """
    placed = checked_graph("common_neighbors", graph, method, progress, directed, device)
    return _per_entry(placed, "common_neighbors", method, progress, None)


@collective
def similarity(
    graph: GraphLike,
    measure: str = "jaccard",
    *,
    method: str = "auto",
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> sp.csr_array:
    """For each edge, how alike the neighbourhoods of its ends are.

    Parameters
    ----------
    measure : str
        With c common neighbours and degrees a and b, "jaccard" is c / (a + b - c), "cosine" is
        c / √(ab), "overlap" is c / min(a, b), and "common" is c. "scan" counts a vertex as its own
        neighbour, which for an edge gives (c + 2) / √((a + 1)(b + 1)). "adamic_adar" adds up
        1 / log(degree) over the common neighbours, and "resource_allocation" 1 / degree.
    graph, method, progress, directed, device
        As for `common_neighbors`.

    Returns
    -------
    float64 csr_array
        With the entries of `common_neighbors`.

    Examples
    --------
    >>> import gpugraph as gg
    >>> graph = gg.Graph.from_edges([0, 0, 1, 2], [1, 2, 2, 3])
    >>> float(gg.similarity(graph)[0, 2]), float(gg.similarity(graph, "scan")[0, 1])
    (0.25, 1.0)
    """
    code = checked_measure(measure)
    placed = checked_graph("similarity", graph, method, progress, directed, device)
    return _per_entry(placed, "similarity", method, progress, code)


@collective
def triangles(
    graph: GraphLike,
    *,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """How many triangles each vertex is in. The graph has a third of their sum.

    The arguments are those of `common_neighbors`.

    Returns
    -------
    int64 array
        One count per row.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.triangles(gg.Graph.from_edges([0, 0, 1, 2], [1, 2, 2, 3])).tolist()
    [1, 1, 1, 0]
    """
    placed = checked_graph("triangles", graph, "auto", progress, directed, device)
    return per_row(placed, "triangles", progress, lambda counts, degree: counts)


def per_row(
    graph: PlacedGraph, name: str, progress: bool | None, finish: Callable[[Array, Array], Array]
) -> np.ndarray:
    """What `finish` makes of the vertices' triangles and degrees."""

    def resident_driver(call: Call) -> Array:
        oriented = oriented_graph(call)
        by_vertex = finish(count_by_vertex(call, oriented), oriented.arcs.degree)
        return by_vertex.take(oriented.vertex_of_row)

    def streamed_driver(call: Call) -> np.ndarray:
        return finish(streamed.triangles(call), call.host_graph.simple_degrees.values)

    return run_driver(
        graph, resident_driver, streamed_driver, kind=name, progress=progress, splits_edges=False
    )


def _per_entry(
    graph: PlacedGraph, name: str, method: str, progress: bool | None, measure: int | None
) -> sp.csr_array:
    """Each entry's common neighbours, or a `measure` of them."""

    def resident_driver(call: Call) -> PerEntry:
        oriented = oriented_graph(call)
        by_arc = _per_arc(call, oriented, method, measure)
        return PerEntry(call.device_graph.outgoing, oriented.to_entries(by_arc))

    def streamed_driver(call: Call) -> sp.csr_array:
        return streamed.per_entry(call, method, measure)

    kind = name, method
    if measure in WEIGHED:  # whose terms the streamed counts cannot give
        return run_driver(graph, resident_driver, progress=progress)
    return run_driver(
        graph, resident_driver, streamed_driver, kind=kind, progress=progress, splits_edges=False
    )


def _per_arc(call: Call, graph: OrientedGraph, method: str, measure: int | None) -> Array:
    """Each arc's common neighbours as int32, or a `measure` of them."""
    common = count_by_arc(call, graph, method)
    if measure is None:
        return common.view(np.int32)
    tail, head = graph.arcs.tail, graph.arcs.head
    if measure in WEIGHED:
        arcs = call.xp.flatnonzero(common)
        rows = (graph.row_of_vertex.take(end.take(arcs)).view(np.uint32) for end in (tail, head))
        totals = call.xp.zeros(graph.m)
        totals[arcs] = totals_of_pairs(call, measure, *rows)
        return totals
    degree = graph.arcs.degree.astype(np.float64)
    return score(measure, common + added_by_edge(measure), degree.take(tail), degree.take(head))
