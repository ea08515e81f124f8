"""Sharing out rows among threads, so that each gets about as many entries."""

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline
from gpugraph.runtime.jit.parallel import Thread


@inline
def rows_of_thread(offsets: Array, thread: Thread) -> tuple[Integer, Integer]:
    """The thread's first row and the end of its rows. `offsets` need not start at 0."""
    base = offsets[0]
    entries = offsets[-1] - offsets[0] + 1  # the spare one takes in any empty rows at the end
    first = np.searchsorted(offsets[:-1], base + entries * thread.number // thread.total)
    end = np.searchsorted(offsets[:-1], base + entries * (thread.number + 1) // thread.total)
    return u32(first), u32(end)
