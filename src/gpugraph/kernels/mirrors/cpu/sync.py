"""Gluon's steps on the CPU: pick and compact the changes, then gather, reset and apply values."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from gpugraph.runtime.arrays import Array

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def pick(device: Device, changed: Array, shared: Array) -> Array:
    """A bitset of the vertices `shared`, from one of all vertices."""
    flags = np.zeros(-(-len(shared) // 32) * 32, np.uint8)
    flags[: len(shared)] = changed[shared >> 5] >> (shared & 31) & 1
    return np.packbits(flags, bitorder="little").view(np.uint32)


def compact(device: Device, bits: Array) -> Array:
    """The places of the set bits."""
    flags = np.unpackbits(bits.view(np.uint8), bitorder="little")
    return np.flatnonzero(flags).astype(np.uint32)


def gather(device: Device, field: Array, vertices: Array, values: Array) -> None:
    values[:] = field[vertices]


def reset(device: Device, field: Array, vertices: Array, value: Any) -> None:
    field[vertices] = value


def apply(
    device: Device, field: Array, vertices: Array, values: Array, changed: Array, keeps_lowest: bool
) -> None:
    """Store `values`, or only those that are lower, and set the bit of each that differed."""
    is_new = values < field[vertices] if keeps_lowest else values != field[vertices]
    vertices = vertices[is_new]
    field[vertices] = values[is_new]
    np.bitwise_or.at(changed, vertices >> 5, np.uint32(1) << (vertices & 31))
