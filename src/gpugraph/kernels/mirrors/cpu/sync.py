"""Packing and applying the values that ranks exchange. NumPy is quick enough for all of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def gather_bits(device: Device, bits: Array, vertices: Array) -> Array:
    words = -(-len(vertices) // 32)
    flags = np.zeros(32 * words, np.uint8)
    flags[: len(vertices)] = bits[vertices >> 5] >> (vertices & 31) & 1
    return np.packbits(flags, bitorder="little").view(np.uint32)


def compact(device: Device, bits: Array) -> Array:
    flags = np.unpackbits(bits.view(np.uint8), bitorder="little")
    return np.flatnonzero(flags).astype(np.uint32)


def gather(device: Device, field: Array, vertices: Array, values: Array) -> None:
    values[:] = field[vertices]


def reset(device: Device, field: Array, vertices: Array, value: Integer) -> None:
    field[vertices] = value


def scatter(
    device: Device, field: Array, vertices: Array, values: Array, changed: Array, keeps_lowest: bool
) -> None:
    is_new = values < field[vertices] if keeps_lowest else values != field[vertices]
    vertices = vertices[is_new]
    field[vertices] = values[is_new]
    np.bitwise_or.at(changed, vertices >> 5, np.uint32(1) << (vertices & 31))
