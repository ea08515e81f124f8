"""Kernels of personalised PageRank, which iterate for many seeds at once."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, cast

from gpugraph.kernels.primitives.types import EntryList
from gpugraph.kernels.ranking.restarts import Iteration, Transitions
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, OnDevice

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


class RankingKernels(Protocol[OnDevice]):
    """`restarts.py` describes the arrays."""

    def iterate(self, device: OnDevice, /, graph: Transitions, iteration: Iteration) -> None:
        """Fill in the iteration's `next_sent`, and add to its `next_sums`."""

    def list_top(
        self,
        device: OnDevice,
        /,
        graph: Transitions,
        sent: Array,
        seeds: range,
        top: int,
        entries: EntryList,
    ) -> None:
        """List the `top` highest ranks of each seed. `seeds` has the first columns' numbers."""


def ranking_kernels(device: Device) -> RankingKernels[Device]:
    if device.kind == "cpu":
        from gpugraph.kernels.ranking import cpu

        return cpu
    from gpugraph.kernels.ranking import cuda

    on_gpu: RankingKernels[Gpu] = cuda
    return cast("RankingKernels[Device]", on_gpu)
