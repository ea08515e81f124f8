"""Kernels that search from many sources, for betweenness and closeness."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Protocol, cast

from gpugraph.kernels.centrality.types import Nearness, Rule, Searchable, Searcher, Tally
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, OnDevice

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


class CentralityKernels(Protocol[OnDevice]):
    def per_source_searches(
        self,
        device: OnDevice,
        /,
        graph: Searchable,
        rule: Rule,
        tally: Tally | Nearness,
        count: int,
        scan_above: int | None = None,
        table: int | None = None,
        wide: bool = False,
    ) -> AbstractContextManager[Searcher]:
        """Searches for up to `count` sources, each on one thread block or one CPU thread."""

    def at_once(self, device: OnDevice, /, graph: Searchable) -> int:
        """How many of those searches run at the same time."""

    def table_sizes(self, device: OnDevice, /, graph: Searchable) -> list[int]:
        """The hash tables that are worth trying when a cutoff keeps searches near their sources."""

    def peel(self, device: OnDevice, /, tails: Array, heads: Array, pinned: Array) -> Array:
        """Each vertex's parent in the tree that it hangs in, or -1."""


class MaskKernels(Protocol[OnDevice]):
    """Searches that work on 32-bit masks, which only a GPU has."""

    def bit_parallel_searches(
        self,
        device: OnDevice,
        /,
        graph: Searchable,
        rule: Rule,
        tally: Tally | Nearness,
        total: int,
        long_tail: bool = False,
    ) -> AbstractContextManager[Searcher]:
        """Searches in groups of 32 sources, with the whole device on each level."""

    def tiled_searches(
        self, device: OnDevice, /, graph: Searchable, rule: Rule, tally: Tally, count: int
    ) -> AbstractContextManager[Searcher]:
        """Searches that keep a bit for each vertex, for a deep graph."""


def centrality_kernels(device: Device) -> CentralityKernels[Device]:
    if device.kind == "cpu":
        from gpugraph.kernels.centrality import cpu

        return cpu
    from gpugraph.kernels.centrality import cuda

    on_gpu: CentralityKernels[Gpu] = cuda
    return cast("CentralityKernels[Device]", on_gpu)


def mask_kernels(device: Device) -> MaskKernels[Device] | None:
    if device.kind == "cpu":
        return None
    from gpugraph.kernels.centrality import cuda

    on_gpu: MaskKernels[Gpu] = cuda
    return cast("MaskKernels[Device]", on_gpu)
