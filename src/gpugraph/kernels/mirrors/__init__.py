"""Kernels that pack and apply the values that masters and mirrors exchange, as in Gluon.

A field is an array with a value for each of a rank's vertices. It comes here viewed as unsigned
integers, so that one kernel serves every dtype of a width. Bitsets and vertices are uint32.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, cast

from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, OnDevice

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


class MirrorKernels(Protocol[OnDevice]):
    def gather_bits(self, device: OnDevice, /, bits: Array, vertices: Array) -> Array:
        """A bitset whose bit i is bit vertices[i] of `bits`."""

    def compact(self, device: OnDevice, /, bits: Array) -> Array:
        """The places of the set bits, in order. `bits` must have at least one word."""

    def gather(self, device: OnDevice, /, field: Array, vertices: Array, values: Array) -> None:
        """Set `values` to field[vertices]."""

    def reset(self, device: OnDevice, /, field: Array, vertices: Array, value: Integer) -> None:
        """Set field[vertices] to `value`."""

    def scatter(
        self,
        device: OnDevice,
        /,
        field: Array,
        vertices: Array,
        values: Array,
        changed: Array,
        keeps_lowest: bool,
    ) -> None:
        """Set field[vertices] to `values`, or with `keeps_lowest` to the lower of the two.

        Each vertex whose value changes has its bit set in `changed`. None may come twice.
        """


def mirror_kernels(device: Device) -> MirrorKernels[Device]:
    if device.kind == "cpu":
        from gpugraph.kernels.mirrors import cpu

        return cpu
    from gpugraph.kernels.mirrors import cuda

    on_gpu: MirrorKernels[Gpu] = cuda
    return cast("MirrorKernels[Device]", on_gpu)
