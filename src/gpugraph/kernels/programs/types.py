"""The layouts and the state that sweep kernels are given."""

from typing import Any, NamedTuple

from gpugraph.runtime.arrays import Array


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
