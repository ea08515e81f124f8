"""The inner loop of bit-parallel searches: add up neighbours' values for 32 sources at once.

A team of 8 lanes takes one piece of a row, and each lane adds for four sources. The team first
scans its neighbours' masks and lists the few that matter. Then it loads only their rows, several
at a time.
"""

from typing import Any

from numpy import float64
from numpy import uint32 as u32

from gpugraph._numba_cuda import cuda, device_function
from gpugraph.device import Array
from gpugraph.kernels.arrays import Rows
from gpugraph.kernels.cuda.warp import WARP, lane, team_ranks, warp_any

THREADS = 1024
TEAM = 8
MASKS_IN_FLIGHT = 4  # per lane: more hide latency on long rows, and idle on short ones
ROWS_IN_FLIGHT = 3  # per team: each costs eight registers
# A hit is two words of shared memory: its sources and its row. Each team's list has room for
# padding, and a warp's lists interleave, which keeps them in separate banks.
LIST_SLOTS = 2 * THREADS * (MASKS_IN_FLIGHT + 1)
_STEP = 2 * WARP // TEAM
_VALUES_IN_FLIGHT = 4 * ROWS_IN_FLIGHT


@device_function
def member() -> Any:
    return u32(cuda.threadIdx.x & (TEAM - 1))


@device_function
def own_source(k: int) -> Any:
    """The k-th of this lane's four sources."""
    return u32(member() + k * TEAM)


@device_function
def own_bit(k: int) -> Any:
    return u32(u32(1) << own_source(k))


@device_function
def gather(
    rows: Rows,
    piece: Any,
    wanted: Any,
    masks: Array,
    mask_offset: Any,
    value: Array,
    base: Any,
    width: Any,
    hit_list: Array,
) -> tuple[tuple[float, float, float, float], Any]:
    """Four sums over neighbours whose mask has the `wanted` source, and the bits this lane met."""
    cell, hit = cuda.local.array(MASKS_IN_FLIGHT, u32), cuda.local.array(MASKS_IN_FLIGHT, u32)
    loaded = cuda.local.array(_VALUES_IN_FLIGHT, float64)
    list_start = u32(2 * ((cuda.threadIdx.x - lane()) * (MASKS_IN_FLIGHT + 1) + lane() // TEAM))
    a = b = c = d = 0.0
    found = u32(0)
    edge, end = u32(rows.start[piece] + member()), rows.start[u32(piece + 1)]
    end = end if wanted else u32(0)
    last = u32(max(end, u32(1)) - 1)
    while warp_any(edge < end):
        # Loads past the end repeat the last neighbour: behind branches they would not overlap.
        for k in range(MASKS_IN_FLIGHT):
            cell[k] = base + rows.neighbour[min(u32(edge + k * TEAM), last)]
        for k in range(MASKS_IN_FLIGHT):
            hit[k] = masks[u32(mask_offset + cell[k])]
        mine = u32(0)
        for k in range(MASKS_IN_FLIGHT):
            hit[k] &= wanted if edge < end else u32(0)
            mine, found, edge = u32(mine + (hit[k] != 0)), u32(found | hit[k]), u32(edge + TEAM)
        if not warp_any(mine != 0):
            continue

        before, listed = team_ranks(mine, TEAM)
        entry, list_end = u32(list_start + before * _STEP), u32(list_start + listed * _STEP)
        for k in range(MASKS_IN_FLIGHT):
            if hit[k]:
                hit_list[entry], hit_list[entry + u32(1)] = hit[k], cell[k] * width
                entry = u32(entry + _STEP)
        if member() < ROWS_IN_FLIGHT - 1:
            hit_list[u32(list_end + member() * _STEP)] = 0
        cuda.syncwarp()

        entry = list_start
        while entry < list_end:
            for k in range(ROWS_IN_FLIGHT):
                sources = hit_list[entry + u32(k * _STEP)]
                place = u32(hit_list[entry + u32(k * _STEP + 1)] + member())
                for j in range(4):
                    is_hit = u32(sources & own_bit(j))
                    loaded[4 * k + j] = value[place + u32(j * TEAM)] if is_hit else 0.0
            for k in range(ROWS_IN_FLIGHT):
                a, b = a + loaded[4 * k], b + loaded[4 * k + 1]
                c, d = c + loaded[4 * k + 2], d + loaded[4 * k + 3]
            entry = u32(entry + ROWS_IN_FLIGHT * _STEP)
        cuda.syncwarp()
    return (a, b, c, d), found
