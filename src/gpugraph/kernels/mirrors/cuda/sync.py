"""Packing and applying the values that ranks exchange, with a thread for each vertex or word."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.bitset import set_bit
from gpugraph.kernels.primitives.cuda.warp import ballot, lane
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


def gather_bits(gpu: Gpu, bits: Array, vertices: Array) -> Array:
    gathered = gpu.xp.empty(-(-len(vertices) // 32), np.uint32)
    gpu.launch_1d(_gather_bits, len(vertices), bits, vertices, gathered)
    return gathered


def compact(gpu: Gpu, bits: Array) -> Array:
    counts = gpu.xp.empty(len(bits), np.int32)
    gpu.launch_1d(_count_bits, len(bits), bits, counts)
    ends = gpu.xp.cumsum(counts, dtype=np.int32)
    places = gpu.xp.empty(int(ends[-1]), np.uint32)
    gpu.launch_1d(_compact, 32 * len(bits) if len(places) else 0, bits, ends, places)
    return places


def gather(gpu: Gpu, field: Array, vertices: Array, values: Array) -> None:
    gpu.launch_1d(_gather, len(vertices), field, vertices, values)


def reset(gpu: Gpu, field: Array, vertices: Array, value: Integer) -> None:
    gpu.launch_1d(_reset, len(vertices), field, vertices, value)


def scatter(
    gpu: Gpu, field: Array, vertices: Array, values: Array, changed: Array, keeps_lowest: bool
) -> None:
    gpu.launch_1d(_scatter, len(vertices), field, vertices, values, changed, keeps_lowest)


@kernel()
def _gather_bits(bits: Array, vertices: Array, gathered: Array) -> None:
    index = u32(cuda.grid(1))
    is_set = False
    if index < len(vertices):
        is_set = bits[vertices[index] >> 5] >> (vertices[index] & 31) & 1 != 0
    word = ballot(is_set)
    if lane() == 0 and index < len(vertices):
        gathered[index >> 5] = word


@kernel()
def _count_bits(bits: Array, counts: Array) -> None:
    word = cuda.grid(1)
    if word < len(bits):
        counts[word] = cuda.popc(bits[word])


@kernel()
def _compact(bits: Array, ends: Array, places: Array) -> None:
    """A thread takes a bit. `ends[w]` is how many bits are set up to the end of word w."""
    bit = u32(cuda.grid(1))
    if u32(bit >> 5) < len(bits):
        from_here = u32(bits[bit >> 5] >> (bit & 31))
        if from_here & 1:
            places[u32(u32(ends[bit >> 5]) - u32(cuda.popc(from_here)))] = bit


@kernel()
def _gather(field: Array, vertices: Array, values: Array) -> None:
    index = cuda.grid(1)
    if index < len(vertices):
        values[index] = field[vertices[index]]


@kernel()
def _reset(field: Array, vertices: Array, value: Integer) -> None:
    index = cuda.grid(1)
    if index < len(vertices):
        field[vertices[index]] = value


@kernel()
def _scatter(
    field: Array, vertices: Array, values: Array, changed: Array, keeps_lowest: bool
) -> None:
    index = cuda.grid(1)
    if index < len(vertices):
        old, new = field[vertices[index]], values[index]
        if new < old or (new > old and not keeps_lowest):
            field[vertices[index]] = new
            set_bit(changed, vertices[index])
