"""The bundles of arrays that drivers hand to kernels."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from gpugraph.runtime.device import Array

NO_EDGE = 2**62  # in a report: nothing was found
BAD_COLUMN, NAN_WEIGHT, UNSORTED, LOOPS = range(4)  # the slots of a chunk's check report
NOBODY = 2**32 - 1  # in a uint32 array: no vertex, arc or cluster
HUB_DEGREE = 128  # a power of two; lists below it are short enough for one thread to merge
PIECE_ARRIVALS = 512  # arcs into a hub that share one table of its neighbours
MIN, MAX, SUM = range(3)  # how repeated edges merge


class Chunk(NamedTuple):
    """Consecutive rows of a CSR matrix, whose entries start at `base` in the whole."""

    first_row: int
    base: int
    offsets: Array  # int32, from 0
    columns: Array
    weights: Array


class Rows(NamedTuple):
    """Row v is neighbour[start[v]:start[v + 1]]. Unsigned, which spares Numba an index test."""

    start: Array
    neighbour: Array


class Band(NamedTuple):
    """Consecutive rows of a graph that is not all on the device. As `Rows`, from row `first`."""

    first: int
    start: Array
    neighbour: Array


class Spread(NamedTuple):
    """A search over bands. The last two are bitsets of the vertices whose distance has fallen."""

    distance: Array
    pending: Array  # since their edges were last relaxed
    changed: Array  # since the other ranks last heard


class Inbox(NamedTuple):
    """A vertex program's state on one rank. The first two are tuples, with an array per field."""

    sent: Any  # what each vertex shows its neighbours
    totals: Any  # the reduction of its messages so far
    sums: Array  # as the last sweep left them
    changed: Array  # a bitset: of mirrors with a new total, and masters with something new to show
    first_master: int
    end_of_masters: int


class LongRows(NamedTuple):
    """The rows that are too long for a virtual warp, cut into pieces for whole warps."""

    longer_than: int
    first_piece: Array  # per vertex, and one more
    start: Array
    end: Array


class Shards(NamedTuple):
    """Shard s holds entries start[s]:start[s + 1], the edges into `size` vertices from s * size."""

    size: int
    start: Array
    target: Array  # uint16, within the shard


class Windows(NamedTuple):
    """The runs of entries, of at most 32 each, whose sources are in each shard."""

    start: Array  # per shard, and one more
    first: Array
    length: Array
    source: Array  # per entry: uint16, within its shard


class Concatenated(NamedTuple):
    """The entries whose sources are in each shard, as one list."""

    start: Array  # per shard, and one more
    entry: Array
    source: Array  # per place in the list: uint16, within its shard


class Arcs(NamedTuple):
    """Each undirected edge once, from its higher-numbered end. Rows are sorted. All uint32."""

    start: Array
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
    neighbour: Array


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
    """Two bands of an undirected graph, to count the common neighbours of edges between them."""

    held: Band
    passing: Band
    counts: Array  # uint32, per held entry; only those below the diagonal are filled
    degree: Array  # per vertex, without loops
    eps: int  # edges whose degrees keep them from being this similar are left at 0


class Clustering(NamedTuple):
    """SCAN's state while the similar edges stream past."""

    degree: Array
    cores: Array
    parent: Array  # among cores, for union-find
    claim: Array  # int64: a border's common neighbours with its best core, above that core


class Level(NamedTuple):
    """A graph whose weights count in whole units, so that sums do not depend on their order."""

    start: Array
    neighbour: Array  # in any order within a row
    weight: Array  # floats, or empty if all are 1. An entry weighs ceil(weight * 2**shift) units
    degree: Array  # int64 units, with twice those of any edges within the vertex
    longest_row: int
    shift: int = 0


class Stored(NamedTuple):
    """Where a kernel can read a level's rows: row v starts at indptr[v] - base.

    If `indptr` is empty, the rows that are wanted lie end to end.
    """

    indptr: Array  # int64
    base: int
    neighbour: Array
    weight: Array


class Partition(NamedTuple):
    label: Array  # uint32
    volume: Array  # int64, per label: the sum of its degrees


class Moves(NamedTuple):
    """Where the vertices of a level are. Community v is vertex v's home, and may be empty."""

    label: Array  # uint32
    volume: Array  # int64, per community: the sum of its degrees
    woken: Array  # uint8: not 0 if the vertex is due in the next sweep
    # Only in Leiden's refinement, whose level has no edges between parents; otherwise empty.
    parent: Array
    parent_volume: Array
    to_parent: Array  # int64, per community: its links to the rest of its parent


class Plan(NamedTuple):
    """The rules for one level's sweeps."""

    pressure: float  # resolution / total degree
    worth: float  # what one unit of gain adds to a sweep's sum
    least_gain: int  # a sweep that sums to no more is the last
    patience: int  # so is one that sums to this many times less than all so far
    batches: int
    salt: int


class Proposals(NamedTuple):
    """What listed vertices have decided. All uint32."""

    vertex: Array
    target: Array  # NOBODY to stay
    link: Array  # to the target, in the vertex's own scale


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
