"""A graph's weights, resident on a device."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from gpugraph.runtime.arrays import Array

TYPICAL_SAMPLE = 1024  # weights; their median only sizes the first window of a search


class Weights:
    """`values` is float32 or float64, in the order of the outgoing rows, and free of NaN."""

    def __init__(self, values: Array) -> None:
        self.values = values

    @cached_property
    def smallest(self) -> float:
        return float(self.values.min()) if len(self.values) else 0.0

    @cached_property
    def largest(self) -> float:
        return float(self.values.max()) if len(self.values) else 0.0

    @cached_property
    def typical(self) -> float:
        """The median of a sample of the positive, finite weights; else 1."""
        sample = self.values[:: len(self.values) // TYPICAL_SAMPLE + 1].tolist()
        sample = sorted(weight for weight in sample if 0 < weight < float("inf"))
        return sample[len(sample) // 2] if sample else 1.0


def weight_type(dtype: np.dtype) -> type:
    """The type in which kernels read weights that are stored as `dtype`."""
    return np.float32 if dtype.type is np.float32 else np.float64
