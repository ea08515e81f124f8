"""A graph's weights, resident on a device, and exact work on float32.

The kernels that CuPy compiles take a float32 below 1.2e-38 for zero, and weights such as exp(-d²)
get that small. An array operation may fall to CuPy, so only move float32 values about with those.
For anything else, use a kernel, `cast` them to float64, or compare their `ordered_bits`.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from gpugraph.kernels.csr import csr_kernels
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device

SAMPLE = 1024  # weights; they only guide choices of speed


class Weights:
    """`values` is float32 or float64, in the order of the outgoing rows, and free of NaN."""

    def __init__(self, values: Array) -> None:
        self.values = values

    @cached_property
    def smallest(self) -> float:
        if not len(self.values):
            return 0.0
        if self.values.dtype != np.float32:
            return float(self.values.min())
        lowest = int(ordered_bits(self.values).min())
        # Of the negative ones, whose sign bit is set, the lowest has the highest unsigned bits.
        return _from_bits(lowest if lowest >= 0 else int(self.values.view(np.uint32).max()))

    @cached_property
    def largest(self) -> float:
        """The largest, if none is negative."""
        if not len(self.values):
            return 0.0
        if self.values.dtype != np.float32:
            return float(self.values.max())
        return _from_bits(int(ordered_bits(self.values).max()))

    def set_extremes(self, found: list[float]) -> None:
        """Take `smallest` and `largest` from those of some parts, so as not to read all."""
        self.smallest, self.largest = min(found, default=0.0), max(found, default=0.0)

    @cached_property
    def sample(self) -> list[float]:
        """Some evenly spaced weights."""
        return self.values[:: len(self.values) // SAMPLE + 1].tolist()

    @cached_property
    def typical(self) -> float:
        """The median of a sample of the positive, finite weights; else 1."""
        sample = sorted(weight for weight in self.sample if 0 < weight < float("inf"))
        return sample[len(sample) // 2] if sample else 1.0


def weight_type(dtype: np.dtype) -> type:
    """The type in which kernels read weights that are stored as `dtype`."""
    return np.float32 if dtype.type is np.float32 else np.float64


def cast(device: Device, values: Array, dtype: DTypeLike) -> Array:
    """The values, which lie on `device`, in that dtype. They are copied only if they must be."""
    return values if values.dtype == dtype else csr_kernels(device).cast(device, values, dtype)


def ordered_bits(values: Array) -> Array:
    """Floats viewed as integers, which have the same order and sign if none is negative."""
    return values.view(f"i{values.itemsize}")


def _from_bits(bits: int) -> float:
    return float(np.uint32(bits % 2**32).view(np.float32))
