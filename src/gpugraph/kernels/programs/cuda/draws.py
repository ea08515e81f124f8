"""`random.random()` and its nearest kin for a user's program, since Numba has none for a GPU.

As on the CPU, they take no seed. A draw is a hash of the thread's number and of the clock, so it
needs no state.
"""

import functools
import random

import numpy as np
from numpy import uint64 as u64

from gpugraph.kernels.primitives.cuda.compiled import hashing
from gpugraph.runtime.jit.cuda import clock_cycles, compiler, cuda


def _fraction() -> float:
    bits = hashing.mixed(hashing.mixed(u64(cuda.grid(1))) + clock_cycles())
    return (bits >> u64(11)) * 2.0**-53


def _uniform(low: float, high: float) -> float:
    return low + (high - low) * random.random()


@functools.cache
def offer() -> None:
    """Let the compiler find them."""
    implement = compiler().implement
    for function in random.random, np.random.random, np.random.rand:
        implement(function, _fraction)
    implement(random.uniform, _uniform)
    implement(np.random.uniform, _uniform)
