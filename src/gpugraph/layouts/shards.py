"""G-Shards and Concatenated Windows (Khorasani et al., CuSha, HPDC 2014).

A shard holds the edges into a range of vertices, ordered by the range of their source and then by
target. A window is the run of one shard's entries whose sources lie in one range. Only windows
that hold an entry are listed, so with any number of shards their table never outgrows the edges.
"""

from __future__ import annotations

import math

import numpy as np

from gpugraph.kernels.programs.types import Concatenated, Shards, Windows
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.sorting import stable_order
from gpugraph.runtime.arrays import Array

MEAN_WINDOW = 512  # longer windows are refreshed with fewer partial cache lines
SIZE_STEP = 32  # keeps a warp's vertices within whole cache lines
WINDOW_CUT = 32  # a window is listed in parts, so that no warp is left with a long one


def automatic_size(pattern: DeviceGraph, most: int, at_once: int) -> int:
    """Up to `most`, and such that the last wave of `at_once` shards is full."""
    for_windows = pattern.n * math.sqrt(MEAN_WINDOW / max(pattern.m, 1))
    waves = math.ceil(pattern.n / (min(for_windows, most) * at_once))
    return min(math.ceil(pattern.n / (waves * at_once * SIZE_STEP)) * SIZE_STEP, most)


class Sharded:
    order = place = None  # the vertices keep their numbers

    def __init__(self, pattern: DeviceGraph, size: int, concatenated: bool) -> None:
        device, xp, rows = pattern.device, pattern.device.xp, pattern.incoming
        count, width = -(-pattern.n // size), np.uint32(size)
        # Incoming edges are in order of target, so two stable sorts give both orders. They come
        # first, because anything kept from before them would add to the peak of memory.
        listed = stable_order(device, rows.indices // width)
        place_in_list = stable_order(device, (pattern.tails_of(rows) // size)[listed])
        self.incoming_entry = listed[place_in_list]
        source = rows.indices[listed]
        del listed
        list_start = xp.searchsorted(source // width, xp.arange(count + 1, dtype=np.uint32))
        source = (source % width).astype(np.uint16)
        target = (pattern.tails_of(rows) % size).astype(np.uint16)[self.incoming_entry]
        start = rows.indptr[xp.minimum(xp.arange(count + 1) * size, pattern.n)]
        self.shards = Shards(size, start, target)

        entry = xp.empty(pattern.m, np.uint32)
        entry[place_in_list] = xp.arange(pattern.m, dtype=np.uint32)
        self.windows: Windows | Concatenated
        if concatenated:
            self.windows = Concatenated(list_start.astype(np.uint32), entry, source)
        else:
            source = source[place_in_list]
            del place_in_list
            self.windows = _windows(pattern, list_start, entry, source)

    def origin(self, pattern: DeviceGraph) -> Array:
        """Where each entry lies among the graph's outgoing ones."""
        return pattern.incoming_origin()[self.incoming_entry]


def _windows(pattern: DeviceGraph, list_start: Array, entry: Array, source: Array) -> Windows:
    xp = pattern.device.xp
    begins = xp.ones(len(entry) + 1, bool)
    begins[1:-1] = xp.diff(entry) != 1
    begins[:-1] |= entry % np.uint32(WINDOW_CUT) == 0
    begins[list_start] = True
    bounds = xp.flatnonzero(begins)
    start = xp.searchsorted(bounds, list_start).astype(np.uint32)
    return Windows(start, entry[bounds[:-1]], xp.diff(bounds).astype(np.uint8), source)
