"""Kernels that find the distances from one set of sources."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, cast

import numpy as np

from gpugraph.kernels.paths.types import Spread, WeightSummary
from gpugraph.kernels.primitives.types import Chunk, Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, OnDevice
from gpugraph.runtime.progress import Progress

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


class PathKernels(Protocol[OnDevice]):
    def breadth_first(
        self,
        device: OnDevice,
        /,
        rows: Csr,
        incoming: Csr | None,
        sources: np.ndarray,
        bar: Progress,
    ) -> Array:
        """The int32 depths, or -1. Without `incoming`, no level is pulled."""

    def weighted(
        self,
        device: OnDevice,
        /,
        rows: Csr,
        weights: WeightSummary,
        sources: np.ndarray,
        bar: Progress,
    ) -> Array:
        """The distances, in the weights' dtype."""

    def relax_chunk(
        self, device: OnDevice, /, chunk: Chunk, weights: Array | None, spread: Spread, steps: int
    ) -> None:
        """Relax the edges of the chunk's pending rows, and repeat up to `steps` times in all."""


def path_kernels(device: Device) -> PathKernels[Device]:
    if device.kind == "cpu":
        from gpugraph.kernels.paths import cpu

        return cpu
    from gpugraph.kernels.paths import cuda

    on_gpu: PathKernels[Gpu] = cuda
    return cast("PathKernels[Device]", on_gpu)
