"""Searches from one node or from many, and their results as NetworkX holds them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.sparse import csgraph

import gpugraph as gg
from gpugraph.nx_backend._converted import Converted, Declined, Weighted
from gpugraph.runtime.garbage import collector_paused

# Larger chunks of sources share a call's fixed costs, and hold more memory.
PAIRS_PER_CHUNK = 2**23  # if every source reached every node
ROUTES_PER_CHUNK = 2**16
FIRST_CHUNK = 16  # sources, so that a caller who wants only a few waits for few


class Reach(NamedTuple):
    """What a search found: the sources, and then the other rows from the nearest on."""

    rows: np.ndarray
    lengths: np.ndarray  # integers if the weights are
    n_sources: int = 1

    def by_node(self, G: Converted) -> dict[Any, Any]:
        lengths = self.lengths.tolist()
        lengths[: self.n_sources] = [0] * self.n_sources  # an int, whatever the weights are
        return dict(zip(G.nodes_at(self.rows), lengths, strict=True))


class Forest(NamedTuple):
    """One path to each of some rows. The roots come first, and any row after its parent."""

    rows: np.ndarray
    parents: np.ndarray  # of each row that is not a root

    @property
    def n_roots(self) -> int:
        return len(self.rows) - len(self.parents)

    def edges(self, G: Converted) -> Iterator[tuple[Any, Any]]:
        return zip(G.nodes_at(self.parents), G.nodes_at(self.rows[self.n_roots :]), strict=True)

    def paths(self, G: Converted) -> dict[Any, list[Any]]:
        paths = {root: [root] for root in G.nodes_at(self.rows[: self.n_roots])}
        with collector_paused():  # or scanning the lists would take longer than making them
            for parent, node in self.edges(G):
                paths[node] = paths[parent] + [node]
        return paths

    def paths_to_roots(self, G: Converted) -> dict[Any, list[Any]]:
        paths = self.paths(G)
        for path in paths.values():
            path.reverse()
        return paths


def limit_of(cutoff: Any) -> float:
    """Our cutoff for Dijkstra's in NetworkX, which keeps the sources even if it is negative."""
    if cutoff is None:
        return math.inf
    if cutoff != cutoff:
        raise Declined("the cutoff must not be NaN")
    if cutoff < 0:
        return -math.inf
    limit = float(cutoff)
    return limit if limit <= cutoff else math.nextafter(limit, 0)


def last_level(cutoff: Any) -> float:
    """The last level that NetworkX reaches. It goes on while below the cutoff, so 1.5 gives 2."""
    if cutoff is None or cutoff == math.inf:
        return math.inf
    return math.ceil(cutoff) if cutoff > 0 else 0


def reach_from(
    weighted: Weighted, sources: list[int], limit: float = math.inf, direction: str = "out"
) -> Reach:
    """The rows within `limit` of the nearest of these distinct sources."""
    search = gg.bfs if weighted.weights is None else gg.sssp
    lengths = search(weighted.graph, sources, cutoff=max(limit, 0), direction=direction)
    is_other = (lengths >= 0) & (lengths < np.inf) & (limit >= 0)
    is_other[sources] = False
    others = np.flatnonzero(is_other)
    rows = np.concatenate([sources, others[np.argsort(lengths[others], kind="stable")]])
    return Reach(rows, weighted.as_lengths(lengths[rows]), len(sources))


def forest_from(
    weighted: Weighted, sources: list[int], limit: float = math.inf, direction: str = "out"
) -> tuple[Reach, Forest]:
    """The same, and a shortest path to each row."""
    reach = reach_from(weighted, sources, limit, direction)
    parents = gg.predecessors(
        weighted.graph, sources, cutoff=max(limit, 0), direction=direction, **weighted.metric
    )
    return _with_paths(reach, parents[reach.rows], depths_in(reach.rows, parents))


def _with_paths(reach: Reach, parents: np.ndarray, depths: np.ndarray) -> tuple[Reach, Forest]:
    """Both in one order. Across an edge of no length, only depth puts a row after its parent."""
    order = np.lexsort((depths, reach.lengths))
    rows = reach.rows[order]
    return reach._replace(rows=rows), Forest(rows, parents[order[reach.n_sources :]])


def depths_in(rows: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """The depth of each of a forest's rows, by pointer jumping. A root's parent is negative."""
    place = np.empty(len(parents), np.intp)
    place[rows] = np.arange(len(rows))
    is_child = parents[rows] >= 0
    ancestors = place[np.where(is_child, parents[rows], rows)]
    depths = is_child.astype(np.intp)
    while (above := depths[ancestors]).any():
        depths += above
        ancestors = ancestors[ancestors]
    return depths


def breadth_first(
    G: Converted, sources: list[int], last: float = math.inf, is_reversed: bool = False
) -> Forest:
    """The very forest that NetworkX's search grows, as far as the level `last`.

    Its order is that of one queue, filled in the order of each node's neighbours. Only a serial
    search gives that, and SciPy's takes less time than it does to put the answer in lists.
    """
    rows, parents = _queue_order(G.neighbors(is_reversed), sources)
    if last < len(rows):
        rows = rows[depths_in(rows, parents) <= last]
    return Forest(rows, parents[rows[len(sources) :]])


def breadth_first_layers(G: Converted, sources: list[int]) -> list[np.ndarray]:
    """The rows of `breadth_first`, level by level."""
    rows, parents = _queue_order(G.neighbors(), sources)
    return np.split(rows, np.flatnonzero(np.diff(depths_in(rows, parents))) + 1)


def _queue_order(neighbors: sp.csr_array, sources: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are reached, in order, and every row's parent. A source's is negative."""
    if len(sources) == 1:
        return csgraph.breadth_first_order(neighbors, sources[0])
    root = neighbors.shape[0]  # a new row, whose neighbours are the sources
    indices = np.append(neighbors.indices, np.array(sources, neighbors.indices.dtype))
    indptr = np.append(neighbors.indptr, neighbors.indptr[-1:] + len(sources))
    rooted = sp.csr_array((np.ones(len(indices)), indices, indptr), shape=(root + 1, root + 1))
    rows, parents = csgraph.breadth_first_order(rooted, root)
    parents[sources] = -1
    return rows[1:], parents


def chunks_of(sources: Sequence[int] | np.ndarray, n: int) -> Iterator[np.ndarray]:
    """These rows of a graph of `n`, in chunks that grow until they hold `PAIRS_PER_CHUNK`."""
    start = 0
    while start < len(sources):
        count = max(min(start + FIRST_CHUNK, PAIRS_PER_CHUNK // n), 1)
        yield np.asarray(sources[start : start + count])
        start += count


def distance_rows(
    weighted: Weighted, sources: Sequence[int] | np.ndarray, direction: str = "out"
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Chunks of the sources, each with its matrix of distances to all rows."""
    graph = weighted.graph
    for chunk in chunks_of(sources, graph.n_vertices):
        yield chunk, gg.distances(graph, chunk, direction=direction, **weighted.metric)


def reach_from_each(weighted: Weighted, limit: float = math.inf) -> Iterator[Reach]:
    """What each row reaches, in turn."""
    n = weighted.graph.n_vertices
    for chunk in chunks_of(range(n), n):
        within = gg.distances_within(weighted.graph, max(limit, 0), chunk, **weighted.metric)
        spans = itertools.starmap(slice, itertools.pairwise(within.indptr.tolist()))
        for source, span in zip(chunk.tolist(), spans, strict=True):
            rows, lengths = within.indices[span], weighted.as_lengths(within.data[span])
            order = np.where(rows == source, -1, lengths).argsort(kind="stable")
            if limit < 0:
                order = order[:1]
            yield Reach(rows[order], lengths[order])


def forest_from_each(weighted: Weighted, limit: float = math.inf) -> Iterator[tuple[Reach, Forest]]:
    """What each row reaches, in turn, and by which paths."""
    waiting: list[Reach] = []
    n_routes = 0
    for reach in reach_from_each(weighted, limit):
        waiting.append(reach)
        n_routes += len(reach.rows)
        if n_routes >= ROUTES_PER_CHUNK:
            yield from _routed(weighted, waiting)
            waiting, n_routes = [], 0
    if waiting:
        yield from _routed(weighted, waiting)


def _routed(weighted: Weighted, reaches: list[Reach]) -> Iterator[tuple[Reach, Forest]]:
    counts = [len(reach.rows) for reach in reaches]
    origins = np.repeat([reach.rows[0] for reach in reaches], counts)
    destinations = np.concatenate([reach.rows for reach in reaches])
    routes = gg.routes(weighted.graph, origins, destinations, **weighted.metric)
    depths = np.diff(routes.offsets) - 1
    parents = routes.rows[routes.offsets[1:] - 1 - (depths > 0)]
    ends = np.cumsum(counts[:-1], dtype=int)
    return map(_with_paths, reaches, np.split(parents, ends), np.split(depths, ends))
