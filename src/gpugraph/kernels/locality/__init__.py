"""Kernels that sample a graph's depth, and find an order of its vertices that suits the cache."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, cast

from gpugraph.kernels.primitives.types import Chunk as Chunk
from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, OnDevice

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


class LocalityKernels(Protocol[OnDevice]):
    def advance(self, device: OnDevice, /, rows: Csr, seen: Array) -> tuple[Array, int]:
        """32 searches' masks one level on, and the summed length of the rows that each reached."""

    def spread(self, device: OnDevice, /, rows: Csr, labels: Array, by_vote: bool) -> Array:
        """The labels after one round, in which each vertex takes a neighbour's."""


def locality_kernels(device: Device) -> LocalityKernels[Device]:
    if device.kind == "cpu":
        from gpugraph.kernels.locality import cpu

        return cpu
    from gpugraph.kernels.locality import cuda

    on_gpu: LocalityKernels[Gpu] = cuda
    return cast("LocalityKernels[Device]", on_gpu)
