"""Kernels that sample a graph's depth, and find an order of its vertices that suits the cache."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, cast

from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, OnDevice

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


class LocalityKernels(Protocol[OnDevice]):
    def advance_searches(self, device: OnDevice, /, rows: Csr, seen: Array) -> tuple[Array, int]:
        """Take 32 breadth-first searches one level on. A vertex pulls from those in its row.

        Bit i of `seen[v]` says that search i has reached v. Returns the new masks, and the total
        length of the rows that were newly reached, summed over the searches.
        """

    def propagate_labels(
        self, device: OnDevice, /, rows: Csr, labels: Array, by_vote: bool
    ) -> Array:
        """The int32 labels after one synchronous round of `labels.next_label`."""


def locality_kernels(device: Device) -> LocalityKernels[Device]:
    if device.kind == "cpu":
        from gpugraph.kernels.locality import cpu

        return cpu
    from gpugraph.kernels.locality import cuda

    on_gpu: LocalityKernels[Gpu] = cuda
    return cast("LocalityKernels[Device]", on_gpu)
