"""Kernels that check a matrix's entries, and build CSR from them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, cast

import numpy as np

from gpugraph.kernels.csr.types import WeightedChunk
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, OnDevice

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


class CsrKernels(Protocol[OnDevice]):
    def check(self, device: OnDevice, /, chunk: WeightedChunk, n: int) -> np.ndarray:
        """The first bad column, NaN weight and out-of-order entry, and the number of loops."""

    def first_unmirrored(
        self, device: OnDevice, /, chunk: WeightedChunk, other: WeightedChunk, tolerance: float
    ) -> int:
        """The first entry of `chunk` that points into `other` and has no mirror there."""

    def tails(self, device: OnDevice, /, offsets: Array, count: int) -> Array:
        """The row of each of the `count` entries."""

    def merge_runs(
        self, device: OnDevice, /, weights: Array, bounds: Array, rule: int
    ) -> tuple[Array, Array]:
        """One weight for each run between `bounds`, and whether the run's weights differed."""


class BucketSort(Protocol):
    """Runs on the host's cores."""

    def merge_edges(
        self, tails: Array, heads: Array, weights: Array, n: int, both_ways: bool, rule: int
    ) -> tuple[Array, Array, Array, tuple[int, int] | None]:
        """The rows' lengths, columns and weights, and an edge whose repeats differed in weight."""


def csr_kernels(device: Device) -> CsrKernels[Device]:
    if device.kind == "cpu":
        from gpugraph.kernels.csr import cpu

        return cpu
    from gpugraph.kernels.csr import cuda

    on_gpu: CsrKernels[Gpu] = cuda
    return cast("CsrKernels[Device]", on_gpu)


def bucket_sort() -> BucketSort:
    from gpugraph.kernels.csr.cpu import edge_sort

    return edge_sort
