"""Gluon's steps: pick and compact the changes, then gather, reset and apply values."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol, cast

from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, OnDevice

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


class MirrorKernels(Protocol[OnDevice]):
    def pick(self, device: OnDevice, /, changed: Array, shared: Array) -> Array:
        """A bitset of the vertices `shared`, from one of all vertices."""

    def compact(self, device: OnDevice, /, bits: Array) -> Array:
        """The places of the set bits."""

    def gather(self, device: OnDevice, /, field: Array, vertices: Array, values: Array) -> None:
        """Set `values` to field[vertices]."""

    def reset(self, device: OnDevice, /, field: Array, vertices: Array, value: Any) -> None:
        """Set field[vertices] to `value`."""

    def apply(
        self,
        device: OnDevice,
        /,
        field: Array,
        vertices: Array,
        values: Array,
        changed: Array,
        keeps_lowest: bool,
    ) -> None:
        """Store `values`, or only those that are lower, and set the bit of each that differed."""


def mirror_kernels(device: Device) -> MirrorKernels[Device]:
    if device.kind == "cpu":
        from gpugraph.kernels.mirrors import cpu

        return cpu
    from gpugraph.kernels.mirrors import cuda

    on_gpu: MirrorKernels[Gpu] = cuda
    return cast("MirrorKernels[Device]", on_gpu)
