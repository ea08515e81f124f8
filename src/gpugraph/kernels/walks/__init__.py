"""Kernels that take random walks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, cast

from gpugraph.kernels.walks.steps import Walker
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, OnDevice

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


class WalkKernels(Protocol[OnDevice]):
    def walk(
        self, device: OnDevice, /, walker: Walker, first_walk: int, walks: Array, steps: range
    ) -> None:
        """Fill the columns `steps` of the int32 `walks` from the columns before them.

        Its rows are the walks that are numbered from `first_walk`.
        """


def walk_kernels(device: Device) -> WalkKernels[Device]:
    if device.kind == "cpu":
        from gpugraph.kernels.walks import cpu

        return cpu
    from gpugraph.kernels.walks import cuda

    on_gpu: WalkKernels[Gpu] = cuda
    return cast("WalkKernels[Device]", on_gpu)
