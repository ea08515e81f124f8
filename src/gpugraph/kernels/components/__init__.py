"""Kernels that find connected components, by union-find."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, cast

from gpugraph.kernels.primitives.types import Chunk, Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, OnDevice

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


class ComponentKernels(Protocol[OnDevice]):
    def roots(self, device: OnDevice, /, rows: Csr, directed: bool) -> Array:
        """The lowest vertex in each vertex's component, as int32."""

    def unite_chunk(self, device: OnDevice, /, chunk: Chunk, parent: Array) -> None:
        """Join the sets of the ends of each edge."""

    def flatten(self, device: OnDevice, /, parent: Array) -> Array:
        """The lowest vertex in each vertex's set."""


def component_kernels(device: Device) -> ComponentKernels[Device]:
    if device.kind == "cpu":
        from gpugraph.kernels.components import cpu

        return cpu
    from gpugraph.kernels.components import cuda

    on_gpu: ComponentKernels[Gpu] = cuda
    return cast("ComponentKernels[Device]", on_gpu)
