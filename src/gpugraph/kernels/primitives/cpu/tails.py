"""The row of each entry, listed a block at a time.

A loop over each row's entries is mispredicted about once a row. A loop over a block of entries,
with their rows beside them, is not, and the compiler can vectorise it.
"""

import numpy as np
from numpy import uint64 as u64

from gpugraph.kernels.primitives.cpu.rows import first_from
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline, serial
from gpugraph.runtime.jit.parallel import Thread, parallel

BLOCK = 2048  # entries, whose rows stay in the cache
STRIDE = 4  # rows up to this long are listed without a loop


def all_tails(indptr: Array, count: int) -> Array:
    """The row of each of the `count` entries, as int32."""
    if count < cores.MIN_SHARED_WORK:  # so few do not repay compiling a kernel
        return np.repeat(np.arange(len(indptr) - 1, dtype=np.int32), np.diff(indptr))
    tails = np.empty(count, np.int32)
    _list_all(cores.threads_for(count), indptr, tails)
    return tails


@inline
def block_starts(thread: Thread, count: int) -> range:
    """The first entry of each block that is the thread's, among so many entries."""
    blocks = -(-count // BLOCK)
    first, end = (
        blocks * thread.number // thread.total,
        blocks * (thread.number + 1) // thread.total,
    )
    return range(first * BLOCK, end * BLOCK, BLOCK)


@serial
def block_tails(indptr: Array, first: int) -> Array:
    """The rows of the block of entries that starts at `first`, as int32."""
    count = min(BLOCK, indptr[-1] - first)
    tails = np.empty(BLOCK + STRIDE, np.int32)
    row = np.int64(first_from(indptr, 0, len(indptr), first + 1)) - 1
    at = 0
    while at < count:
        end = min(indptr[u64(row + 1)] - first, count)
        while True:
            for step in range(STRIDE):
                tails[u64(at + step)] = row
            at += STRIDE
            if at >= end:
                break
        at = end
        row += 1
    return tails[:count]


@parallel
def _list_all(thread: Thread, indptr: Array, tails: Array) -> None:
    for first in block_starts(thread, len(tails)):
        listed, own = block_tails(indptr, first), tails[first:]
        for at in range(len(listed)):
            own[at] = listed[at]
