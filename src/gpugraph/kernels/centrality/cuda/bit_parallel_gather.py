"""The inner loop of bit-parallel searches: add up neighbours' values for 32 sources at once.

A team of 8 lanes takes one piece of a row, and each lane adds for four sources. The team first
scans its neighbours' masks and lists the few that matter. Then it loads only their rows, several
at a time.
"""

from typing import Any

from numpy import float64
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.primitives.cuda.warp import (
    ALL_LANES,
    WARP,
    lane,
    team_ranks,
    team_sum,
    warp_any,
)
from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

THREADS = 1024
TEAM = 8
MASKS_IN_FLIGHT = 4  # per lane: more hide latency on long rows, and idle on short ones
ROWS_IN_FLIGHT = 3  # per team, as `_add_rows` spells out: each costs eight registers
# A hit is two words of shared memory: its sources and its row. Each team's list has room for
# padding, and a warp's lists interleave, which keeps them in separate banks.
LIST_SLOTS = 2 * THREADS * (MASKS_IN_FLIGHT + 1)
_STEP = 2 * WARP // TEAM

Four = tuple[float, float, float, float]  # for a lane's own sources
ZEROS = 0.0, 0.0, 0.0, 0.0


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
    rows: Csr,
    piece: Any,
    wanted: Any,
    masks: Array,
    mask_offset: Any,
    value: Array,
    base: Any,
    width: Any,
    hit_list: Array,
    add: bool,
    edges: Array,
    shares: Four,
) -> tuple[Four, Any]:
    """Four sums over neighbours whose mask has the `wanted` source, and the bits this lane met.

    Without `add`, the sums are 0. Unless `edges` is None, each edge is credited there with its
    neighbour's values times the `shares`.
    """
    cell, hit = cuda.local.array(MASKS_IN_FLIGHT, u32), cuda.local.array(MASKS_IN_FLIGHT, u32)
    list_start = u32(2 * ((cuda.threadIdx.x - lane()) * (MASKS_IN_FLIGHT + 1) + lane() // TEAM))
    sums, found = ZEROS, u32(0)
    edge, end = u32(rows.indptr[piece] + member()), rows.indptr[u32(piece + 1)]
    end = end if wanted else u32(0)
    last = u32(max(end, u32(1)) - 1)
    while warp_any(edge < end):
        # Loads past the end repeat the last neighbour: behind branches they would not overlap.
        for k in range(MASKS_IN_FLIGHT):
            cell[k] = base + rows.indices[min(u32(edge + k * TEAM), last)]
        for k in range(MASKS_IN_FLIGHT):
            hit[k] = masks[u32(mask_offset + cell[k])]
        mine = u32(0)
        for k in range(MASKS_IN_FLIGHT):
            hit[k] &= wanted if edge < end else u32(0)
            mine, found, edge = u32(mine + (hit[k] != 0)), u32(found | hit[k]), u32(edge + TEAM)
        if not add or not warp_any(mine != 0):
            continue

        before, listed = team_ranks(mine, TEAM)
        entry, list_end = u32(list_start + before * _STEP), u32(list_start + listed * _STEP)
        own_start, own_hits = entry, u32(0)
        for k in range(MASKS_IN_FLIGHT):
            if hit[k]:
                hit_list[entry], hit_list[entry + u32(1)] = hit[k], cell[k] * width
                entry, own_hits = u32(entry + _STEP), u32(own_hits | 1 << k)
        if member() < ROWS_IN_FLIGHT - 1:
            hit_list[u32(list_end + member() * _STEP)] = 0
        cuda.syncwarp()
        if edges is None:
            sums = _add_rows(sums, value, hit_list, list_start, list_end)
        else:
            sums = _add_and_weigh_rows(sums, value, hit_list, list_start, list_end, shares)
            _credit_edges(edges, hit_list, own_start, own_hits, edge)
        cuda.syncwarp()
    return sums, found


@device_function
def _load_row(value: Array, hit_list: Array, entry: Any, sources: Any) -> Four:
    place = u32(hit_list[entry + u32(1)] + member())
    return (
        value[place] if u32(sources & own_bit(0)) else 0.0,
        value[place + u32(TEAM)] if u32(sources & own_bit(1)) else 0.0,
        value[place + u32(2 * TEAM)] if u32(sources & own_bit(2)) else 0.0,
        value[place + u32(3 * TEAM)] if u32(sources & own_bit(3)) else 0.0,
    )


@device_function
def _plus(a: Four, b: Four) -> Four:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]


@device_function
def _dot(a: Four, b: Four) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]


@device_function
def _add_rows(sums: Four, value: Array, hit_list: Array, entry: Any, end: Any) -> Four:
    while entry < end:
        second, third = entry + u32(_STEP), entry + u32(2 * _STEP)
        a = _load_row(value, hit_list, entry, hit_list[entry])
        b = _load_row(value, hit_list, second, hit_list[second])
        c = _load_row(value, hit_list, third, hit_list[third])
        sums, entry = _plus(_plus(_plus(sums, a), b), c), u32(entry + ROWS_IN_FLIGHT * _STEP)
    return sums


@device_function
def _add_and_weigh_rows(
    sums: Four, value: Array, hit_list: Array, entry: Any, end: Any, shares: Four
) -> Four:
    """Also replace each hit by its edge's credit. The shares leave registers for two rows."""
    is_upper = member() >= TEAM // 2
    while warp_any(entry < end):
        second, is_live = entry + u32(_STEP), entry < end
        a = _load_row(value, hit_list, entry, hit_list[entry] if is_live else u32(0))
        b = _load_row(value, hit_list, second, hit_list[second] if is_live else u32(0))
        sums, one, other = _plus(_plus(sums, a), b), _dot(shares, a), _dot(shares, b)
        # Each half of the team sums one row, which halves the shuffles.
        given = cuda.shfl_xor_sync(ALL_LANES, one if is_upper else other, TEAM // 2)
        bits = float64(team_sum((other if is_upper else one) + given, TEAM // 2)).view(u64)
        cuda.syncwarp()
        if is_live and member() % (TEAM // 2) == 0:
            at = second if is_upper else entry + u32(0)
            hit_list[at], hit_list[at + u32(1)] = u32(bits), u32(bits >> u64(32))
        entry = u32(entry + 2 * _STEP)
    cuda.syncwarp()
    return sums


@device_function
def _credit_edges(edges: Array, hit_list: Array, entry: Any, hits: Any, next_edge: Any) -> None:
    """Each lane takes back the hits that it listed, so the team's atomics lie side by side."""
    for k in range(MASKS_IN_FLIGHT):
        if hits & u32(1 << k):
            bits = u64(u64(hit_list[entry + u32(1)]) << u64(32) | u64(hit_list[entry]))
            edge = u32(next_edge - u32((MASKS_IN_FLIGHT - k) * TEAM))
            cuda.atomic.add(edges, edge, bits.view(float64))
            entry = u32(entry + _STEP)
