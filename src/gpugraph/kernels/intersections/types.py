"""What the kernels that intersect neighbour lists are given, and what they return.

An *arc* is an edge of the oriented graph, which leads from its tail to its head. A vertex's *row*
there holds only the arcs from it, whereas its *list* holds all its neighbours.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from gpugraph.kernels.primitives.types import Chunk
from gpugraph.runtime.arrays import Array

HUB_DEGREE = 128  # a power of two; lists below it are short enough for one thread to merge
ARCS_PER_PIECE = 512  # more share one table of a hub's neighbours, fewer balance better
EDGE_WORDS = 3  # uint32 in a list of similar edges: the two ends, and their common neighbours


class Arcs(NamedTuple):
    """Each undirected edge once, from its higher-numbered end. Rows are sorted. All uint32."""

    indptr: Array
    head: Array
    tail: Array
    degree: Array  # in the undirected graph, without loops


class InArcs(NamedTuple):
    """The arcs by head, then tail, in pieces. All of indptr[p]:indptr[p + 1] lead to head[p]."""

    indptr: Array
    head: Array  # per piece
    tail: Array
    arc: Array  # its position in `Arcs`


class Lists(NamedTuple):
    """All the neighbours of v are indices[start[v]:end[v]], which may include a loop.

    `indices` is the given graph's own array, so it is sorted but not renumbered.
    """

    start: Array
    end: Array
    indices: Array


class Wanted(NamedTuple):
    """Of v's arcs, only first[v]:end[v] need an exact count. The others may come out too low."""

    first: Array
    end: Array


class Job(NamedTuple):
    """Work that may be done a range of items at a time, by `run(first, end)`."""

    items: range
    visits_per_item: float  # of edges: a high guess, which sizes the first batch
    run: Callable[[int, int], None]
    is_heaviest_first: bool = True  # if not, quick batches say nothing about the later ones


class Orientation(Protocol):
    """What a launcher may ask of a graph; see `layouts.oriented.OrientedGraph`."""

    n: int
    m: int
    n_hubs: int
    n_wedges: int
    max_degree: int
    longest_row: int
    arcs: Arcs

    @property
    def lists(self) -> Lists: ...
    def count_vertices(self, min_degree: int) -> int: ...
    def in_arcs(self, max_pieces: int) -> tuple[InArcs, int]: ...


class ChunkPair(NamedTuple):
    """Two chunks of an undirected graph, to count the common neighbours of edges between them.

    They are one and the same, or else all the `passing` rows come before the `held` ones. An edge's
    count is stored in the row of its higher end, so only the held chunk needs counts.
    """

    held: Chunk
    passing: Chunk
    counts: Array  # uint32, per held entry; only those below the diagonal are filled
    degree: Array  # per vertex, without loops
    scaled_eps: int  # edges whose degrees keep them from being this similar are left at 0

    def both_ways(self) -> list[tuple[Chunk, Chunk]]:
        """The chunks in both orders, or just once if they are the same."""
        if self.held.first_row == self.passing.first_row:
            return [(self.held, self.passing)]
        return [(self.held, self.passing), (self.passing, self.held)]


class Thresholds(NamedTuple):
    """SCAN's two parameters."""

    scaled_eps: int  # eps times `similarity.EPS_SCALE`, a whole number so that ties are exact
    mu: int


class Classified(NamedTuple):
    """The arcs' common neighbours, and what SCAN's thresholds make of them."""

    counts: Array
    is_similar: Array  # per arc
    is_core: Array  # per vertex


class JoinState(NamedTuple):
    """What SCAN knows of each vertex while it joins clusters along the similar edges."""

    degree: Array
    is_core: Array
    row: Array  # int32, in the given graph; or empty, if the vertices have not been renumbered
    parent: Array  # among cores, for union-find
    claim: Array  # int64: a border's best core so far, as `similarity.pack_claim` gives it
