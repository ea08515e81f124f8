"""Recording the level at which each of 1,024 searches by hops arrives at each vertex.

Search j is bit j // 32 of a vertex's word j % 32. A depth is kept in binary, across *planes*: plane
p has the searches whose depth at the vertex has bit p set. A `Summary` needs no depths, but only
how many vertices each search finds on each level.
"""

from __future__ import annotations

from typing import NamedTuple

from numpy import uint32 as u32

from gpugraph.kernels.distances.outputs import summary as summary_output
from gpugraph.kernels.distances.outputs.summary import Summary
from gpugraph.kernels.primitives.cuda.cooperative import each
from gpugraph.kernels.primitives.cuda.warp import WARP, lane, lowest_bit
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

SEARCHES = WARP * WARP
PLANES = 8
COUNTED_LEVELS = 2048
_BYTE_ONES = 0x01010101

_term = device_function(summary_output.term)


class Levels(NamedTuple):
    """Either `planes` or `counts` is empty."""

    seen: Array  # by vertex and word: the searches that have arrived, up to the last level
    planes: Array  # [plane, vertex * WARP + word]
    counts: Array  # [level, search]


@device_function
def prepare_level(levels: Levels | None, level: Integer) -> None:
    """Clear what the level is the first to use. A barrier must come before it is recorded."""
    if levels is None:
        return
    if len(levels.counts):
        for search in each(SEARCHES):
            levels.counts[level, search] = 0
    elif cuda.popc(u32(level)) == 1:
        for cell in each(len(levels.seen)):
            levels.planes[lowest_bit(level), cell] = 0


@device_function
def record_arrivals(
    levels: Levels | None,
    labels: Array,
    block_counts: Array,
    level: Integer,
    first_vertex: Integer,
    changed: Integer,
) -> None:
    """Record what is new in the labels of `first_vertex + b`, for each bit b of `changed`."""
    if levels is None:
        return
    packed = cuda.local.array(8, u32)  # byte i of packed[k] counts bit 8 * i + k
    for k in range(8):
        packed[k] = 0
    while changed:
        cell = u32(u32(first_vertex + lowest_bit(changed)) * WARP + lane())
        changed = u32(changed & u32(changed - 1))
        label = labels[cell]
        arrivals = u32(label & ~levels.seen[cell])
        levels.seen[cell] = label
        for k in range(8):
            packed[k] += arrivals >> u32(k) & u32(_BYTE_ONES)
        planes = u32(level) if arrivals and len(levels.planes) else u32(0)
        while planes:
            cuda.atomic.or_(levels.planes, (lowest_bit(planes), cell), arrivals)
            planes = u32(planes & u32(planes - 1))
    if len(levels.counts):
        for k in range(8):
            for byte in range(4):
                count = u32(packed[k] >> u32(8 * byte) & u32(0xFF))
                if count:
                    cuda.atomic.add(block_counts, u32((8 * byte + k) * WARP + lane()), count)


@device_function
def publish_counts(levels: Levels | None, block_counts: Array, level: Integer) -> None:
    """Move the block's counts to the level's. The whole block must call it."""
    if levels is None:
        return
    cuda.syncthreads()
    for search in range(cuda.threadIdx.x, SEARCHES, cuda.blockDim.x):
        if block_counts[search]:
            cuda.atomic.add(levels.counts, (level, search), block_counts[search])
            block_counts[search] = 0


@kernel()
def summarise(counts: Array, last_level: Array, jobs: Array, summary: Summary) -> None:
    """Fill in each job's summary from its column of `counts`."""
    search = cuda.grid(1)
    if search >= len(jobs):
        return
    job = jobs[search]
    for level in range(last_level[0] + 1):
        if counts[level, search]:
            distance = float(u32(level))
            summary.reached[job] += counts[level, search]
            summary.total[job] += counts[level, search] * _term(summary, distance)
            summary.farthest[job] = distance
