"""Gluon's steps on a GPU: pick and compact the changes, then gather, reset and apply values."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.bitset import set_bit
from gpugraph.kernels.primitives.cuda.warp import ballot, lane
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


def pick(gpu: Gpu, changed: Array, shared: Array) -> Array:
    """A bitset of the vertices `shared`, from one of all vertices."""
    bits = gpu.xp.empty(-(-len(shared) // 32), np.uint32)
    gpu.launch_1d(_pick, len(shared), changed, shared, bits)
    return bits


def compact(gpu: Gpu, bits: Array) -> Array:
    """The places of the set bits."""
    counts = gpu.xp.empty(len(bits), np.int32)
    gpu.launch_1d(_count, len(bits), bits, counts)
    ends = gpu.xp.cumsum(counts, dtype=np.int32)
    offsets = gpu.xp.empty(int(ends[-1]), np.uint32)
    gpu.launch_1d(_compact, 32 * len(bits) if len(offsets) else 0, bits, ends, offsets)
    return offsets


def gather(gpu: Gpu, field: Array, vertices: Array, values: Array) -> None:
    gpu.launch_1d(_gather, len(vertices), field, vertices, values)


def reset(gpu: Gpu, field: Array, vertices: Array, value: Any) -> None:
    gpu.launch_1d(_reset, len(vertices), field, vertices, value)


def apply(
    gpu: Gpu, field: Array, vertices: Array, values: Array, changed: Array, keeps_lowest: bool
) -> None:
    """Store `values`, or only those that are lower, and set the bit of each that differed."""
    gpu.launch_1d(_apply, len(vertices), field, vertices, values, changed, keeps_lowest)


@kernel()
def _pick(changed: Array, shared: Array, bits: Array) -> None:
    at, is_changed = u32(cuda.grid(1)), False
    if at < len(shared):
        is_changed = changed[shared[at] >> 5] >> (shared[at] & 31) & 1 != 0
    word = ballot(is_changed)
    if lane() == 0 and at < len(shared):
        bits[at >> 5] = word


@kernel()
def _count(bits: Array, counts: Array) -> None:
    word = cuda.grid(1)
    if word < len(bits):
        counts[word] = cuda.popc(bits[word])


@kernel()
def _compact(bits: Array, ends: Array, offsets: Array) -> None:
    at = u32(cuda.grid(1))
    if u32(at >> 5) < len(bits):
        from_here = u32(bits[at >> 5] >> (at & 31))
        if from_here & 1:
            offsets[u32(u32(ends[at >> 5]) - u32(cuda.popc(from_here)))] = at


@kernel()
def _gather(field: Array, vertices: Array, values: Array) -> None:
    at = cuda.grid(1)
    if at < len(vertices):
        values[at] = field[vertices[at]]


@kernel()
def _reset(field: Array, vertices: Array, value: Any) -> None:
    at = cuda.grid(1)
    if at < len(vertices):
        field[vertices[at]] = value


@kernel()
def _apply(
    field: Array, vertices: Array, values: Array, changed: Array, keeps_lowest: bool
) -> None:
    at = cuda.grid(1)
    if at < len(vertices):
        old, new = field[vertices[at]], values[at]
        if new < old or (new > old and not keeps_lowest):
            field[vertices[at]] = new
            set_bit(changed, vertices[at])
