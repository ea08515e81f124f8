"""The counters that a block's threads share during a search.

They lie in dynamic shared memory, which every function can name. They must stay out of tuples:
CUDA 13.0 miscompiles a function that returns shared and global arrays together.
"""

from typing import Any

from numpy import uint32 as u32

from gpugraph.runtime.jit.cuda import cuda, device_function

COUNTERS = 4
TAIL, NEAR, PENDING, FAULT = range(COUNTERS)
SHARED_BYTES = 4 * COUNTERS


@device_function
def read(counter: int) -> Any:
    return u32(cuda.shared.array(0, u32)[counter])


@device_function
def write(counter: int, value: Any) -> None:
    cuda.shared.array(0, u32)[counter] = value


@device_function
def reserve(counter: int, count: Any) -> Any:
    return u32(cuda.atomic.add(cuda.shared.array(0, u32), counter, u32(count)))


@device_function
def raise_to(counter: int, value: Any) -> None:
    cuda.atomic.max(cuda.shared.array(0, u32), counter, u32(value))


@device_function
def read_together(counter: int) -> Any:
    """Once every thread has finished changing it, and before any starts again."""
    cuda.syncthreads()
    value = read(counter)
    cuda.syncthreads()
    return value
