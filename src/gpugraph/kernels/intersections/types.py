"""What the kernels that intersect neighbour lists are given, and what they return."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from gpugraph.kernels.primitives.types import Chunk
from gpugraph.runtime.arrays import Array

HUB_DEGREE = 128  # a power of two; lists below it are short enough for one thread to merge
PIECE_ARRIVALS = 512  # arcs into a hub that share one table of its neighbours


class Arcs(NamedTuple):
    """Each undirected edge once, from its higher-numbered end. Rows are sorted. All uint32."""

    indptr: Array
    head: Array
    tail: Array
    degree: Array  # in the undirected graph, without loops


class Arrivals(NamedTuple):
    """Arcs by head, then tail. Piece p holds start[p]:start[p + 1], which all lead to owner[p]."""

    start: Array
    owner: Array
    tail: Array
    arc: Array


class Lists(NamedTuple):
    """All v's neighbours are neighbour[begin[v]:end[v]], by their given rows, a loop included."""

    begin: Array
    end: Array
    indices: Array


class Wanted(NamedTuple):
    """Of v's arcs, only first[v]:end[v] need an exact count. The others may come out too low."""

    first: Array
    end: Array


class Judged(NamedTuple):
    """What one eps and mu make of the arcs' common neighbours."""

    counts: Array
    similar: Array  # bool, per arc
    cores: Array  # bool, per vertex


class Pair(NamedTuple):
    """Two chunks of an undirected graph, to count the common neighbours of edges between them."""

    held: Chunk
    passing: Chunk
    counts: Array  # uint32, per held entry; only those below the diagonal are filled
    degree: Array  # per vertex, without loops
    eps: int  # edges whose degrees keep them from being this similar are left at 0


class Clustering(NamedTuple):
    """SCAN's state while the similar edges stream past."""

    degree: Array
    cores: Array
    parent: Array  # among cores, for union-find
    claim: Array  # int64: a border's common neighbours with its best core, above that core


class Job(NamedTuple):
    """Work that may be done a range of items at a time, by `run(first, end)`."""

    items: range
    visits_each: float  # a high guess, which sizes the first batch
    run: Callable[[int, int], None]
    is_heaviest_first: bool = True  # if not, quick batches say nothing about the later ones


class Orientation(Protocol):
    """What an intersection may ask of a graph; see `layouts.oriented.Oriented`."""

    n: int
    m: int
    hubs: int
    wedges: int
    top_degree: int
    longest_row: int
    arcs: Arcs

    @property
    def lists(self) -> Lists: ...
    def count_from(self, degree: int) -> int: ...
    def arrivals(self, most_pieces: int) -> tuple[Arrivals, int]: ...
