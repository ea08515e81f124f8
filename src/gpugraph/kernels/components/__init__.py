"""Kernels that find connected components, by union-find, and strong components."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, cast

from gpugraph.kernels.primitives.types import Chunk, Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, OnDevice

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu
    from gpugraph.runtime.progress import Progress


class ComponentKernels(Protocol[OnDevice]):
    """`parent` is a uint32 forest in which no parent exceeds its child. It starts as 0..n-1."""

    def roots(self, device: OnDevice, /, rows: Csr, directed: bool) -> Array:
        """The lowest vertex in each vertex's weak component, as int32."""

    def unite_chunk(self, device: OnDevice, /, chunk: Chunk, parent: Array) -> None:
        """Unite the sets of the two ends of each edge of the chunk."""

    def flatten(self, device: OnDevice, /, parent: Array) -> Array:
        """The lowest vertex in each vertex's set, as a new uint32 array."""

    def numbered(self, device: OnDevice, /, first_rows: Array) -> Array:
        """int32 labels from 0 without gaps, in order of the groups' first rows.

        `first_rows[v]` is the first row of the group that v is in, as int32; or -1, which stays.
        """


class DepthFirst(Protocol):
    """The search that finds strong components on one core."""

    def strong_roots(self, rows: Csr, bar: Progress) -> Array:
        """The lowest vertex in each vertex's strong component, as int32."""


def depth_first() -> DepthFirst:
    from gpugraph.kernels.components.cpu import depth_first

    return depth_first


def component_kernels(device: Device) -> ComponentKernels[Device]:
    if device.kind == "cpu":
        from gpugraph.kernels.components import cpu

        return cpu
    from gpugraph.kernels.components import cuda

    on_gpu: ComponentKernels[Gpu] = cuda
    return cast("ComponentKernels[Device]", on_gpu)
