"""A smaller graph with the same distances between some pinned vertices.

A vertex of low degree is replaced by shortcuts between its neighbours, as in contraction
hierarchies (Geisberger et al., 2008). Each round replaces many that are not adjacent, and drops the
edges that a way round one corner beats. Sources and targets are pinned, so what is left of a street
network can be searched as it is.
"""

from __future__ import annotations

import numpy as np

from gpugraph.algos.distances.lengths import WeightedGraph
from gpugraph.algos.distances.search_graph import SearchGraph, numbering_of
from gpugraph.kernels.primitives.hashing import GOLDEN
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.layouts.device_graph import number_pieces
from gpugraph.layouts.sorting import packed
from gpugraph.runtime.arrays import Array

MAX_DEGREE = 6  # of a vertex that is replaced: more leave fewer vertices, but more edges
MIN_GAIN = 0.04  # it stops once a round would replace a smaller share of the vertices
DETOUR_DEGREE = 16  # ways round a corner are tried only through vertices of up to this degree
DETOUR_ROUNDS = 3  # and only in every third round, since that takes longer than the rest of one
BYTES_PER_ENTRY = 400  # to allow for the pairs of edges that those list
MAX_EXACT_HOPS = 2**24  # in float32
_RANK_SHIFT = 24  # a priority has the degree above this many bits of a hash


def contracted(graph: SearchGraph, pinned_rows: Array) -> SearchGraph:
    """The graph without as many of its other vertices as are cheap to replace."""
    edges, device = graph.edges, graph.edges.device
    xp = device.xp
    if not isinstance(edges, WeightedGraph):
        ones = xp.ones(edges.m, np.float32 if edges.n <= MAX_EXACT_HOPS else np.float64)
        edges = WeightedGraph(edges, ones).filtered(xp.not_equal(*edges.arcs()))
    rows = graph.numbering.row_of
    is_pinned = xp.zeros(len(graph.numbering.vertex_of), bool)
    is_pinned[pinned_rows] = True
    round_number = 0
    while edges.m:
        is_kept = ~_replaceable(edges, ~is_pinned[rows])
        kept = xp.flatnonzero(is_kept)
        if len(kept) > (1 - MIN_GAIN) * edges.n:
            break
        edges, rows = _with_shortcuts(edges, is_kept, len(kept)), rows[kept]
        round_number += 1
        if round_number % DETOUR_ROUNDS == 0 and edges.m:
            edges = _without_detours(edges)
    return SearchGraph(edges, numbering_of(device, rows, len(is_pinned)))


def _replaceable(graph: WeightedGraph, is_free: Array) -> Array:
    """Free vertices of low degree, of which no two are adjacent. Lower degrees go first."""
    xp = graph.device.xp
    tails, heads = graph.arcs()
    degree = graph.degrees()
    if graph.directed:
        degree = xp.maximum(degree, xp.diff(graph.incoming.indptr.view(np.int32)))
    hashed = xp.arange(graph.n, dtype=np.uint32) * np.uint32(GOLDEN) >> np.uint32(32 - _RANK_SHIFT)
    priority = degree.view(np.uint32) << np.uint32(_RANK_SHIFT) | hashed
    priority[~is_free | (degree > MAX_DEGREE)] = NOBODY
    first_neighbour = xp.full(graph.n, NOBODY, np.uint32)
    xp.minimum.at(first_neighbour, tails, priority[heads])
    if graph.directed:
        xp.minimum.at(first_neighbour, heads, priority[tails])
    return priority < first_neighbour


def _pairs_through(graph: WeightedGraph, is_middle: Array) -> tuple[Array, Array]:
    """The first and the second entry of each path of two edges through one of these vertices."""
    xp = graph.device.xp
    indptr, heads = (array.view(np.int32) for array in graph.outgoing)
    entering = xp.flatnonzero(is_middle[heads])
    middles = heads[entering]
    _, pair, rank = number_pieces(graph.device, graph.degrees()[middles])
    return entering[pair], indptr[middles][pair] + rank


def _with_shortcuts(graph: WeightedGraph, is_kept: Array, n_kept: int) -> WeightedGraph:
    xp = graph.device.xp
    tails, heads = graph.arcs()
    first, second = _pairs_through(graph, ~is_kept)
    is_no_loop = xp.flatnonzero(tails[first] != heads[second])
    first, second = first[is_no_loop], second[is_no_loop]
    direct = xp.flatnonzero(is_kept[tails] & is_kept[heads])
    new_number = xp.cumsum(is_kept, dtype=np.int32) - 1
    keys = packed(
        new_number[tails[xp.concatenate([direct, first])]],
        new_number[heads[xp.concatenate([direct, second])]],
    )
    lengths = xp.concatenate([graph.lengths[direct], _sums(graph, first, second)])
    return WeightedGraph.of_shortest(graph.device, keys, lengths, n_kept, graph.directed)


def _without_detours(graph: WeightedGraph) -> WeightedGraph:
    """The graph without each edge that is longer than a path of two."""
    xp = graph.device.xp
    tails, heads = graph.arcs()
    first, second = _pairs_through(graph, graph.degrees() <= DETOUR_DEGREE)
    keys, wanted = packed(tails, heads), packed(tails[first], heads[second])
    direct = xp.minimum(xp.searchsorted(keys, wanted), graph.m - 1)
    is_beaten = (keys[direct] == wanted) & (_sums(graph, first, second) < graph.lengths[direct])
    is_kept = xp.ones(graph.m, bool)
    is_kept[direct[is_beaten]] = False
    return graph.filtered(is_kept)


def _sums(graph: WeightedGraph, first: Array, second: Array) -> Array:
    with np.errstate(over="ignore"):  # an infinite length is no edge, as it is in a search
        return graph.lengths[first] + graph.lengths[second]
