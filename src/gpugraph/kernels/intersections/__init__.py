"""Kernels that count common neighbours, and those of SCAN."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, cast

from gpugraph.kernels.intersections.types import (
    Arcs,
    Clustering,
    Job,
    Judged,
    Orientation,
    Pair,
    Wanted,
)
from gpugraph.kernels.primitives.types import Chunk, Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, OnDevice

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


class CountingKernels(Protocol[OnDevice]):
    def degrees(self, device: OnDevice, /, rows: Csr) -> Array:
        """Each row's length, without its loop."""

    def orient(self, device: OnDevice, /, rows: Csr, vertex: Array) -> tuple[Array, Array, Array]:
        """The indptr, heads and tails of `Arcs`, with row r renumbered as vertex[r]."""

    def spread(
        self, device: OnDevice, /, rows: Csr, vertex: Array, arcs: Arcs, values: Array
    ) -> Array:
        """A value for each entry of `rows`, from one for each arc; 0 for a loop."""

    def count_by_triangles(
        self, device: OnDevice, /, graph: Orientation, wanted: Wanted, counts: Array
    ) -> list[Job]:
        """Jobs that fill `counts` with each arc's common neighbours, finding each triangle once."""

    def count_by_merge(
        self, device: OnDevice, /, graph: Orientation, wanted: Wanted, counts: Array
    ) -> list[Job]:
        """Jobs that do so by merging the whole lists of an arc's ends."""

    def count_by_bitmap(
        self, device: OnDevice, /, graph: Orientation, wanted: Wanted, counts: Array
    ) -> list[Job]:
        """Jobs that do so by marking one end's list in a bitmap."""

    def count_at_vertices(
        self, device: OnDevice, /, graph: Orientation, totals: Array
    ) -> list[Job]:
        """Jobs that fill `totals` with each vertex's triangles."""

    def bitmaps(self, device: OnDevice, /, n: int, room: int) -> Array:
        """A pool of bitmaps of `n` bits each for `count_pair`, within `room` bytes."""

    def count_pair(self, device: OnDevice, /, pair: Pair, method: str, pool: Array | None) -> None:
        """Count the common neighbours of the edges between two chunks."""

    def credit(self, device: OnDevice, /, chunk: Chunk, counts: Array, totals: Array) -> None:
        """Add each entry's count to the totals of both its ends."""


class ScanKernels(Protocol[OnDevice]):
    def first_possible(self, device: OnDevice, /, arcs: Arcs, eps: int, mu: int) -> Array:
        """Each row's first arc whose degrees would let it be similar and touch a core."""

    def judge(self, device: OnDevice, /, arcs: Arcs, counts: Array, eps: int, mu: int) -> Judged:
        """Which arcs are similar, and which vertices are cores."""

    def cluster(self, device: OnDevice, /, arcs: Arcs, judged: Judged, row: Array) -> Array:
        """The first row of each vertex's cluster, or -1."""

    def bridges(self, device: OnDevice, /, arcs: Arcs, clusters: Array) -> Array:
        """Whether each vertex is a hub: outside the clusters, and beside two of them."""

    def list_similar(
        self,
        device: OnDevice,
        /,
        chunk: Chunk,
        counts: Array,
        run: slice,
        rule: tuple[Array, int, int],
        members: Array,
        listed: Array,
    ) -> int:
        """Write the similar edges among the entries `run` to `listed`, and return how many."""

    def join(self, device: OnDevice, /, edges: Array, state: Clustering) -> None:
        """Unite the cores that listed edges join, and let borders claim their best cores."""


def counting_kernels(device: Device) -> CountingKernels[Device]:
    if device.kind == "cpu":
        from gpugraph.kernels.intersections import cpu

        return cpu
    from gpugraph.kernels.intersections import cuda

    on_gpu: CountingKernels[Gpu] = cuda
    return cast("CountingKernels[Device]", on_gpu)


def scan_kernels(device: Device) -> ScanKernels[Device]:
    if device.kind == "cpu":
        from gpugraph.kernels.intersections import cpu

        return cpu
    from gpugraph.kernels.intersections import cuda

    on_gpu: ScanKernels[Gpu] = cuda
    return cast("ScanKernels[Device]", on_gpu)
