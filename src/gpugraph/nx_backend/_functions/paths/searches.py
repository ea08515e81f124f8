"""Searches from one node or from many, and their results as NetworkX holds them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.sparse import csgraph

import gpugraph as gg
from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._offers import Declined
from gpugraph.nx_backend._weights import Weighted
from gpugraph.runtime.garbage import collector_paused

# Larger chunks of sources share a call's fixed costs, and hold more memory.
PAIRS_PER_CHUNK = 2**23  # if every source reached every node
PAIRS_PER_BATCH = 2**16  # of a chunk, that are made into Python's objects at once
FIRST_CHUNK = 16  # sources, so that a caller who wants only a few waits for few


class Reach(NamedTuple):
    """What a search found: the sources, and then the other rows from the nearest on."""

    rows: np.ndarray
    lengths: np.ndarray  # integers if the weights are
    n_sources: int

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
        return _extended(paths, self.edges(G))

    def paths_to_roots(self, G: Converted) -> dict[Any, list[Any]]:
        paths = self.paths(G)
        for path in paths.values():
            path.reverse()
        return paths


def _extended(paths: dict[Any, list[Any]], edges: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    """The paths, with one more along each edge in turn."""
    with collector_paused():  # or scanning the lists would take longer than making them
        for parent, node in edges:
            paths[node] = paths[parent] + [node]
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
    # Across an edge of no length, only depth puts a row after its parent.
    rows = reach.rows[np.lexsort((depths_in(reach.rows, parents), reach.lengths))]
    return reach._replace(rows=rows), Forest(rows, parents[rows[reach.n_sources :]])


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


class Batch(NamedTuple):
    """What each of some sources reaches: itself, and then the other rows from the nearest on."""

    offsets: np.ndarray  # of each source's rows
    rows: np.ndarray
    lengths: np.ndarray  # integers if the weights are

    def lengths_by_node(self, G: Converted) -> Iterator[dict[Any, Any]]:
        lengths = self.lengths.tolist()
        nodes = G.nodes_at(self.rows)
        for start, stop in itertools.pairwise(self.offsets.tolist()):
            lengths[start] = 0  # an int, whatever the weights are
            yield dict(zip(nodes[start:stop], lengths[start:stop], strict=True))

    def paths_by_node(self, G: Converted, weighted: Weighted) -> Iterator[dict[Any, list[Any]]]:
        origins = np.repeat(self.rows[self.offsets[:-1]], np.diff(self.offsets))
        routes = gg.routes(weighted.graph, origins, self.rows, **weighted.metric)
        order = np.lexsort((np.diff(routes.offsets), origins))  # each row after its parent
        parents = G.nodes_at(routes.rows[np.maximum(routes.offsets[1:][order] - 2, 0)])
        nodes, children = G.nodes_at(self.rows), G.nodes_at(self.rows[order])
        for start, stop in itertools.pairwise(self.offsets.tolist()):
            paths: dict[Any, Any] = dict.fromkeys(nodes[start:stop])
            paths[nodes[start]] = [nodes[start]]
            edges = zip(parents[start + 1 : stop], children[start + 1 : stop], strict=True)
            yield _extended(paths, edges)


def batches_of(weighted: Weighted, limit: float = math.inf) -> Iterator[Batch]:
    """What each row reaches, in turn."""
    n = weighted.graph.n_vertices
    for chunk in chunks_of(range(n), n):
        if limit < 0:
            yield Batch(np.arange(len(chunk) + 1), chunk, np.zeros(len(chunk)))
            continue
        within = gg.distances_within(weighted.graph, limit, chunk, **weighted.metric)
        _, starts = np.unique(within.indptr[:-1] // PAIRS_PER_BATCH, return_index=True)
        for start, stop in itertools.pairwise([*starts, len(chunk)]):
            yield _nearest_first(weighted, chunk[start:stop], within[start:stop])


def _nearest_first(weighted: Weighted, sources: np.ndarray, within: sp.csr_array) -> Batch:
    lengths = weighted.as_lengths(within.data)
    owners = np.repeat(np.arange(len(sources)), np.diff(within.indptr))
    is_other = within.indices != sources[owners]
    order = np.lexsort((is_other, _narrowed(lengths), _narrowed(owners)))
    return Batch(within.indptr, within.indices[order], lengths[order])


def _narrowed(keys: np.ndarray) -> np.ndarray:
    """NumPy sorts integers of up to 16 bits in linear time."""
    return keys.astype(np.uint16) if keys.dtype.kind == "i" and keys.max() < 2**16 else keys
