"""The frontier engine, which runs an algorithm's scalar rules on either device.

`types` explains the words, and `operations` is what rules may call.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, cast

from gpugraph.kernels.frontier.types import RunRounds, Traversal
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, OnDevice

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


class FrontierKernels(Protocol[OnDevice]):
    def prepare(
        self, device: OnDevice, /, traversal: Traversal, queues: tuple[Array, Array]
    ) -> RunRounds:
        """A function that runs rounds. Round r reads the uint32 `queues[r % 2]`."""


def frontier_kernels(device: Device) -> FrontierKernels[Device]:
    if device.kind == "cpu":
        from gpugraph.kernels.frontier import cpu

        return cpu
    from gpugraph.kernels.frontier import cuda

    on_gpu: FrontierKernels[Gpu] = cuda
    return cast("FrontierKernels[Device]", on_gpu)
