"""`distances.operations` for a CPU. One thread reads each search, but several searches run."""

from gpugraph.kernels.distances import operations
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit import atomics
from gpugraph.runtime.jit.cpu import uncounted

share = uncounted(operations.share)
add_up = uncounted(operations.add_up)
keep_largest = uncounted(operations.keep_largest)


@uncounted
def reserve(used: Array, count: Integer) -> Integer:
    return atomics.add(used, 0, count)
