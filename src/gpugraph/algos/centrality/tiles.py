"""Rows that name each tile of 32 vertices once, with a mask of the neighbours there."""

import numpy as np

from gpugraph.kernels.centrality.types import TILE, TILES_PER_CARD
from gpugraph.kernels.csr import csr_kernels
from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device

NEXT_CARD = 2 * TILES_PER_CARD


def cards_of(device: Device, rows: Csr) -> tuple[Array, int]:
    """The cards of `Tiled`, and the most that one row has."""
    xp, n, (start, tile, mask) = device.xp, len(rows.indptr) - 1, _by_tile(device, rows)
    further = xp.maximum(xp.diff(start) - 1, 0) // TILES_PER_CARD
    row = csr_kernels(device).tails(device, start, len(tile))
    turn, place = xp.divmod(xp.arange(len(tile), dtype=np.int32) - start[row], TILES_PER_CARD)
    following = (n + xp.cumsum(further) - further)[row] + turn
    card = xp.where(turn > 0, following - 1, row)
    cards = xp.zeros((n + int(further.sum()), NEXT_CARD + 2), np.uint32)
    cards[card, 2 * place], cards[card, 2 * place + 1] = tile, mask
    cards[card, NEXT_CARD] = following * (turn < further[row])
    return cards, 1 + int(further.max())


def _by_tile(device: Device, rows: Csr) -> tuple[Array, Array, Array]:
    """Each row's first entry, and each entry's tile and mask."""
    xp, tiles = device.xp, rows.indices // np.uint32(TILE)
    is_first = xp.ones(len(tiles) + 1, bool)
    is_first[1:-1] = tiles[1:] != tiles[:-1]
    is_first[rows.indptr] = True
    bounds, bits_before = xp.flatnonzero(is_first), xp.zeros(len(is_first), np.uint32)
    bits = np.uint32(1) << rows.indices % np.uint32(TILE)
    xp.cumsum(bits, dtype=np.uint32, out=bits_before[1:])  # it wraps, but differences are right
    start = xp.searchsorted(bounds, rows.indptr).astype(np.int32)
    return start, tiles[bounds[:-1]], xp.diff(bits_before[bounds])
