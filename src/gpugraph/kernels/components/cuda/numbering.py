"""Numbering groups of vertices by their first rows, in one launch.

A bitset marks the first rows. A group's number is how many bits come before its own.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.cooperative import (
    THREADS,
    Shared,
    blocks_for,
    each,
    new_shared,
    scan,
    stage_of,
)
from gpugraph.kernels.primitives.cuda.warp import WARP, ballot, lane
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


def numbered(gpu: Gpu, first_rows: Array) -> Array:
    n = len(first_rows)
    bits, before = (gpu.xp.empty(-(-n // WARP), np.uint32) for _ in range(2))
    labels = gpu.xp.empty(n, np.int32)
    arguments = first_rows, bits, before, labels, new_shared(gpu)
    gpu.launch_cooperative(_number, blocks_for(n), THREADS, *arguments)
    return labels


@kernel(max_registers=32)
def _number(first_rows: Array, bits: Array, before: Array, labels: Array, shared: Shared) -> None:
    for place in each(len(bits) * WARP):
        vertex = u32(place)
        word = ballot(vertex < len(first_rows) and u32(first_rows[vertex]) == vertex)
        if lane() == 0:
            bits[vertex // WARP] = word
            before[vertex // WARP] = cuda.popc(word)
    scan(stage_of(shared), before)
    for place in each(len(first_rows)):
        label = first_rows[place]
        if label >= 0:
            at = u32(label >> 5)
            lower_bits = u32((1 << (label & 31)) - 1)
            label = np.int32(before[at] + u32(cuda.popc(u32(bits[at] & lower_bits))))
        labels[place] = label
