"""`frontier.operations` for a GPU. Each warp has a `Queue` of its own, in shared memory."""

from numpy import uint32 as u32

from gpugraph.kernels.frontier.types import Queue
from gpugraph.kernels.primitives.types import Integer, Number
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function


@device_function
def push(queue: Queue, item: Integer) -> None:
    queue.items[u32(cuda.atomic.add(queue.size, 0, 1))] = item


@device_function
def atomic_add(array: Array, index: Integer, amount: Number) -> Number:
    return cuda.atomic.add(array, index, amount)


@device_function
def atomic_max(array: Array, index: Integer, value: Integer) -> Integer:
    return cuda.atomic.max(array, index, value)


@device_function
def atomic_and(array: Array, index: Integer, bits: Integer) -> Integer:
    return cuda.atomic.and_(array, index, bits)


@device_function
def compare_and_swap(array: Array, index: Integer, expected: Integer, new: Integer) -> Integer:
    return cuda.atomic.cas(array, index, expected, new)
