"""The layout of tiled searches: a row names each tile once, with a mask of its neighbours there.

`TiledRows` describes the records that are built here.
"""

import numpy as np

from gpugraph.kernels.centrality.types import (
    NEXT_RECORD,
    RECORD_WORDS,
    TILE,
    TILES_PER_RECORD,
    TiledRows,
)
from gpugraph.kernels.csr import csr_kernels
from gpugraph.kernels.primitives.types import Csr
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device


def tile_rows(graph: DeviceGraph) -> TiledRows:
    """The graph's outgoing and incoming rows as chains of records."""
    outgoing, longest_out = _records(graph.device, graph.outgoing)
    if not graph.directed:
        return TiledRows(outgoing, outgoing, longest_out)
    incoming, longest_in = _records(graph.device, graph.incoming)
    return TiledRows(outgoing, incoming, max(longest_out, longest_in))


def _records(device: Device, rows: Csr) -> tuple[Array, int]:
    """The records of all rows, and the length of the longest chain."""
    xp = device.xp
    n = len(rows.indptr) - 1
    indptr, tiles, masks = _merge_by_tile(device, rows)
    # The records after each row's first are numbered from n on, row by row.
    extra_records = xp.maximum(xp.diff(indptr) - 1, 0) // TILES_PER_RECORD

    # These have a value for each of `tiles`.
    row = csr_kernels(device).tails(device, indptr, len(tiles))
    rank_in_row = xp.arange(len(tiles), dtype=np.int32) - indptr[row]
    rank_in_chain = rank_in_row // TILES_PER_RECORD
    next_record = (n + xp.cumsum(extra_records) - extra_records)[row] + rank_in_chain
    record = xp.where(rank_in_chain > 0, next_record - 1, row)

    records = xp.zeros((n + int(extra_records.sum()), RECORD_WORDS), np.uint32)
    words = records.reshape(-1)
    first_word = record * RECORD_WORDS
    tile_word = first_word + 2 * (rank_in_row % TILES_PER_RECORD)
    words[tile_word] = tiles
    words[tile_word + 1] = masks
    words[first_word + NEXT_RECORD] = next_record * (rank_in_chain < extra_records[row])
    return records, 1 + int(extra_records.max())


def _merge_by_tile(device: Device, rows: Csr) -> tuple[Array, Array, Array]:
    """Rows with one entry for each tile of neighbours: their indptr, tiles and masks."""
    xp = device.xp
    tiles = rows.indices // np.uint32(TILE)
    # A run is a row's neighbours within one tile.
    starts_run = xp.ones(len(tiles) + 1, bool)
    starts_run[1:-1] = tiles[1:] != tiles[:-1]
    starts_run[rows.indptr] = True
    run_bounds = xp.flatnonzero(starts_run)
    # A run's bits are distinct, so their sum is its mask. Prefix sums wrap, but differences hold.
    bits_before = xp.zeros(len(starts_run), np.uint32)
    bits = np.uint32(1) << rows.indices % np.uint32(TILE)
    xp.cumsum(bits, dtype=np.uint32, out=bits_before[1:])
    indptr = xp.searchsorted(run_bounds, rows.indptr).astype(np.int32)
    return indptr, tiles[run_bounds[:-1]], xp.diff(bits_before[run_bounds])
