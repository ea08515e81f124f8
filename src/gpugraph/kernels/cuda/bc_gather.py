"""The inner loop of bit-parallel searches: add up neighbours' values for 32 sources at once.

A team of 8 lanes takes one piece of a row, and each lane adds for four sources. The team first
scans its neighbours' masks and lists the few that matter. Then it loads only their rows, several
at a time.
"""

from typing import Any

from numpy import float64
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph._numba_cuda import cuda, device_function
from gpugraph.device import Array
from gpugraph.kernels.arrays import Rows
from gpugraph.kernels.cuda.intrinsics import load_pair
from gpugraph.kernels.cuda.warp import WARP, ballot, lane, warp_any

THREADS = 1024
TEAM = 8
MASKS_IN_FLIGHT = 4  # per lane: more hide latency on long rows, and idle on short ones
ROWS_IN_FLIGHT = 2  # per team: each costs eight registers
LIST_SLOTS = THREADS * MASKS_IN_FLIGHT  # of 64 bits, in shared memory
_TEAMS = WARP // TEAM
_VALUES_IN_FLIGHT = 4 * ROWS_IN_FLIGHT


@device_function
def member() -> Any:
    return u32(cuda.threadIdx.x & (TEAM - 1))


@device_function
def own_source(k: int) -> Any:
    """This lane's k-th source. A team's first pairs fill one cache line, its second the next."""
    return u32(2 * member() + (k & 1) + (k >> 1) * 2 * TEAM)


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
    # The teams of a warp interleave their lists, which keeps them in separate banks.
    list_start = u32((cuda.threadIdx.x - lane()) * MASKS_IN_FLIGHT + lane() // TEAM)
    cell, hit = cuda.local.array(MASKS_IN_FLIGHT, u32), cuda.local.array(MASKS_IN_FLIGHT, u32)
    bits, loaded = (
        cuda.local.array(ROWS_IN_FLIGHT, u32),
        cuda.local.array(_VALUES_IN_FLIGHT, float64),
    )
    a = b = c = d = 0.0
    found = u32(0)
    edge, end = u32(rows.start[piece] + member()), rows.start[u32(piece + 1)]
    if not wanted:
        end = u32(0)
    while warp_any(edge < end):
        for k in range(MASKS_IN_FLIGHT):
            if u32(edge + k * TEAM) < end:
                cell[k] = u32(base + rows.neighbour[u32(edge + k * TEAM)])
        for k in range(MASKS_IN_FLIGHT):
            hit[k] = masks[u32(mask_offset + cell[k])] if u32(edge + k * TEAM) < end else u32(0)
        edge = u32(edge + MASKS_IN_FLIGHT * TEAM)

        listed = u32(0)
        for k in range(MASKS_IN_FLIGHT):
            shared = u32(hit[k] & wanted)
            voters = u32(ballot(shared != 0) >> u32(lane() - member()) & (2**TEAM - 1))
            if shared:
                rank = u32(listed + cuda.popc(u32(voters & u32((u32(1) << member()) - 1))))
                hit_list[u32(list_start + rank * _TEAMS)] = u64(shared) << u64(32) | u64(cell[k])
            listed, found = u32(listed + cuda.popc(voters)), u32(found | shared)
        cuda.syncwarp()

        done = u32(0)
        while done < listed:
            for k in range(ROWS_IN_FLIGHT):
                entry = hit_list[u32(list_start + done * _TEAMS)] if done < listed else u64(0)
                done = u32(done + 1)
                bits[k] = u32(entry >> u64(32)) >> own_source(0)
                place = u64(u32(entry)) * u64(width) + u64(own_source(0))
                if bits[k] & 3:
                    loaded[4 * k], loaded[4 * k + 1] = load_pair(value, place)
                if bits[k] & 3 << 2 * TEAM:
                    loaded[4 * k + 2], loaded[4 * k + 3] = load_pair(value, place + u64(2 * TEAM))
            for k in range(ROWS_IN_FLIGHT):
                if bits[k] & 1:
                    a += loaded[4 * k]
                if bits[k] & 2:
                    b += loaded[4 * k + 1]
                if bits[k] & 1 << 2 * TEAM:
                    c += loaded[4 * k + 2]
                if bits[k] & 2 << 2 * TEAM:
                    d += loaded[4 * k + 3]
        cuda.syncwarp()
    return (a, b, c, d), found
