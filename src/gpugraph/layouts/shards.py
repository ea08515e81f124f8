"""G-Shards and Concatenated Windows (Khorasani et al., CuSha, HPDC 2014).

A shard holds the edges into a range of vertices, ordered by the range of their source and then by
target. A window is the run of one shard's entries whose sources lie in one range. Only windows
that hold an entry are stored, so with any number of shards their table never outgrows the edges.

The *list* is all the windows end to end, in order of their sources' range. Concatenated Windows
stores it entry by entry, and G-Shards window by window.
"""

from __future__ import annotations

import math

import numpy as np

from gpugraph.kernels.programs.types import ConcatenatedWindows, Shards, Windows
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.sorting import stable_order
from gpugraph.runtime.arrays import Array, itemsize

MEAN_WINDOW = 512  # longer windows are refreshed with fewer partial cache lines
SIZE_MULTIPLE = 32  # keeps a warp's vertices within whole cache lines
MAX_WINDOW = 32  # a longer one is stored as several, so that no warp is left with a long one

# What building `ShardedEdges` allocates for each entry, though not all at once.
BUILD_ENTRY_BYTES = (
    itemsize(np.int32, np.int32)  # the two orders
    + itemsize(np.int32, np.int64, np.int64)  # a sort's keys, those packed, and its own copy
    + itemsize(np.int32, np.uint32)  # `incoming_entry`, and the list's entries
    + itemsize(np.uint16, np.uint16, np.uint16)  # the targets, and the sources in both orders
    + itemsize(bool, np.int64, np.int64)  # whether a window starts, the bounds, their differences
    + itemsize(np.uint32, np.uint8)  # a window's first entry and its length
)
# And for each shard: where its entries start, and where its part of the list does, in two types.
BUILD_SHARD_BYTES = itemsize(np.uint32, np.int64, np.uint32)


def automatic_size(graph: DeviceGraph, max_size: int, concurrent_shards: int) -> int:
    """The vertices to a shard, up to `max_size`, that give windows of about MEAN_WINDOW entries.

    The size is rounded so that the last wave of `concurrent_shards` is full.
    """
    size_for_windows = graph.n * math.sqrt(MEAN_WINDOW / max(graph.m, 1))
    waves = math.ceil(graph.n / (min(size_for_windows, max_size) * concurrent_shards))
    size = math.ceil(graph.n / (waves * concurrent_shards * SIZE_MULTIPLE)) * SIZE_MULTIPLE
    return min(size, max_size)


class ShardedEdges:
    """A graph's incoming edges as `shards` of `size` vertices, with `windows` of either kind."""

    order = place = None  # as in `InEdges`: the vertices keep their numbers

    def __init__(self, graph: DeviceGraph, size: int, concatenated: bool) -> None:
        device = graph.device
        xp = device.xp
        rows = graph.incoming
        n_shards = -(-graph.n // size)
        size32 = np.uint32(size)

        # Incoming edges are in order of target, so two stable sorts give both orders. They come
        # first, because anything kept from before them would add to the peak of memory.
        list_order = stable_order(device, rows.indices // size32)
        place_in_list = stable_order(device, (graph.tails_of(rows) // size)[list_order])
        self.incoming_entry = list_order[place_in_list]  # for each entry of the shards

        source = rows.indices[list_order]
        del list_order
        list_start = xp.searchsorted(source // size32, xp.arange(n_shards + 1, dtype=np.uint32))
        source = (source % size32).astype(np.uint16)
        target = (graph.tails_of(rows) % size).astype(np.uint16)[self.incoming_entry]
        start = rows.indptr[xp.minimum(xp.arange(n_shards + 1) * size, graph.n)]
        self.shards = Shards(size, start, target)

        entry = xp.empty(graph.m, np.uint32)  # of the shards, for each place in the list
        entry[place_in_list] = xp.arange(graph.m, dtype=np.uint32)
        self.windows: Windows | ConcatenatedWindows
        if concatenated:
            self.windows = ConcatenatedWindows(list_start.astype(np.uint32), entry, source)
        else:
            source = source[place_in_list]
            del place_in_list
            self.windows = _as_windows(graph, list_start, entry, source)

    def origin(self, graph: DeviceGraph) -> Array:
        """Where each entry lies among the graph's outgoing ones."""
        return graph.incoming_origin()[self.incoming_entry]


def _as_windows(graph: DeviceGraph, list_start: Array, entry: Array, source: Array) -> Windows:
    """The list, cut into runs of consecutive entries whose sources lie in one shard."""
    xp = graph.device.xp
    starts_window = xp.ones(len(entry) + 1, bool)
    starts_window[1:-1] = xp.diff(entry) != 1
    starts_window[:-1] |= entry % np.uint32(MAX_WINDOW) == 0
    starts_window[list_start] = True
    bounds = xp.flatnonzero(starts_window)
    start = xp.searchsorted(bounds, list_start).astype(np.uint32)
    return Windows(start, entry[bounds[:-1]], xp.diff(bounds).astype(np.uint8), source)
