"""The data, the state and the layouts that sweep kernels are given.

In a sweep, each vertex *sends* something along its edges, each edge turns that into a *message*,
and the messages to a vertex are reduced to its *total*, from which it updates its value. Any of
these may have several fields, so in kernels they are all tuples, even those of one field.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gpugraph.kernels.primitives.types import Csr, Number
from gpugraph.runtime.arrays import Array

# Comes before sweep 0. It only sends the first values, and adds up their sums.
INITIAL_SWEEP = -1

Fields: TypeAlias = tuple[Number, ...]  # of one vertex, message or total
FieldArrays: TypeAlias = tuple[Array, ...]  # an array for each field
# How many vertices have changed, and then each of the program's own `sums`.
Sums: TypeAlias = tuple[float, ...]
# An array for each value, vertex column and edge column, and then the parameters; see `Inputs`.
# Then come the `Binding.target_columns` and, for a program that reads it, the sweep's number.
FlatData: TypeAlias = tuple[Any, ...]


class Swept(NamedTuple):
    """What some sweeps came to."""

    sums: np.ndarray  # a row of `Sums` for each
    converged: bool


# Goes on with the sweeps, at most until the one with this number is next.
RunSweeps: TypeAlias = Callable[[int], Swept]


class BothWays(NamedTuple):
    """The edges of an active program. Its edge columns hold all the incoming, then the outgoing."""

    incoming: Csr
    outgoing: Csr
    max_pushed: int  # if the vertices that send have more edges than this, a sweep pulls


class RankState(NamedTuple):
    """What a partitioned program keeps for all of a rank's vertices, both masters and mirrors."""

    sent: FieldArrays
    # Of the messages so far in this sweep: one for each vertex, and then those from other ranks.
    totals: FieldArrays
    sums: Sums  # over all ranks, as the last sweep left them
    new_totals: Array  # a bitset of the mirrors that have one
    new_sent: Array  # one of the masters that have something new to send; or empty, if unread
    first_master: int
    end_of_masters: int
    received_at: Array  # where each master's totals from others start, and one more; or empty


class HotVertices(NamedTuple):
    """The hubs of a rank's part. An edge's source is its place here, or else its row after them."""

    rows: Array  # those with the most edges first
    n_shared: int  # of how many a block keeps what they send in shared memory
    sent: FieldArrays  # a place for a copy of what each sends, and then `RankState.sent`


class LongRows(NamedTuple):
    """The rows that are too long for a virtual warp, cut into pieces for whole warps."""

    longer_than: int
    first_piece: Array  # per vertex, and one more
    start: Array  # per piece: its entries are start:end
    end: Array


class Shards(NamedTuple):
    """Shard s holds entries start[s]:start[s + 1], the edges into `size` vertices from s * size."""

    size: int
    start: Array
    target: Array  # per entry: uint16, within the shard


class Windows(NamedTuple):
    """Windows start[s]:start[s + 1] are the runs of entries whose sources are in shard s."""

    start: Array
    first_entry: Array  # per window
    length: Array  # per window: uint8, at most a warp's width
    source: Array  # per entry: uint16, within its shard


class ConcatenatedWindows(NamedTuple):
    """Places start[s]:start[s + 1] of one list hold the entries whose sources are in shard s."""

    start: Array
    entry: Array  # per place
    source: Array  # per place: uint16, within its shard
