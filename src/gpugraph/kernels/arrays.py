"""The bundles of arrays that drivers hand to kernels."""

from typing import NamedTuple, Protocol

from gpugraph.device import Array, Device

NO_EDGE = 2**62  # in a report: nothing was found
BAD_COLUMN, NAN_WEIGHT, UNSORTED, LOOPS = range(4)  # the slots of a chunk's check report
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


class Pieces(NamedTuple):
    """Rows cut into pieces of bounded length. A hub is a vertex with several."""

    first: Array  # per vertex, and one more
    owner: Array
    count_row: Array  # the owner, or n + i for the i-th hub
    hubs: Array
    incoming: Rows  # one row per piece
    outgoing: Rows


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


class Searchable(Protocol):
    """What a search may ask of a graph; see `layouts.pattern.Pattern`."""

    device: Device
    n: int
    m: int
    directed: bool
    outgoing: Rows

    @property
    def incoming(self) -> Rows: ...
    @property
    def tails(self) -> tuple[Array, Array]: ...
    @property
    def pieces(self) -> Pieces: ...


class Sources(NamedTuple):
    vertex: Array  # uint32
    weight: Array  # float64: how many sources each stands for

    def take(self, which: Array) -> "Sources":
        return Sources(self.vertex[which], self.weight[which])


class Tally(NamedTuple):
    """Where searches add up betweenness."""

    scores: Array  # float64
    targets: Array  # uint32: how many targets each vertex stands for
    endpoints: float  # 1 if a path also credits its two ends, else 0
