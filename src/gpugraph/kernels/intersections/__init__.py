"""Kernels that count common neighbours, and those of SCAN."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, cast

from gpugraph.kernels.intersections.partners import Request
from gpugraph.kernels.intersections.types import (
    Arcs,
    ChunkPair,
    Classified,
    Job,
    JoinState,
    Orientation,
    Thresholds,
    Wanted,
)
from gpugraph.kernels.primitives.types import Chunk, Csr, EntryList
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, OnDevice

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


class CountingKernels(Protocol[OnDevice]):
    """`rows` is a symmetric matrix. Counts are uint32 and totals int64, and both start at 0."""

    def degrees(self, device: OnDevice, /, rows: Csr) -> Array:
        """Each row's length, without its loop."""

    def orient(
        self, device: OnDevice, /, rows: Csr, vertex_of_row: Array
    ) -> tuple[Array, Array, Array]:
        """The indptr, heads and tails of the `Arcs` of the renumbered graph."""

    def to_entries(
        self, device: OnDevice, /, rows: Csr, vertex_of_row: Array, arcs: Arcs, values: Array
    ) -> Array:
        """A value for each entry of `rows`, from one for each arc; 0 for a loop."""

    def count_by_triangles(
        self, device: OnDevice, /, graph: Orientation, wanted: Wanted, counts: Array
    ) -> list[Job]:
        """Jobs that fill `counts` with each arc's common neighbours, finding each triangle once."""

    def count_by_merge(
        self, device: OnDevice, /, graph: Orientation, wanted: Wanted, counts: Array
    ) -> list[Job]:
        """Jobs that do so by merging the lists of an arc's ends."""

    def count_by_bitmap(
        self, device: OnDevice, /, graph: Orientation, wanted: Wanted, counts: Array
    ) -> list[Job]:
        """Jobs that do so by probing a bitmap of the head's list with the tail's list."""

    def count_at_vertices(
        self, device: OnDevice, /, graph: Orientation, totals: Array
    ) -> list[Job]:
        """Jobs that fill `totals` with each vertex's triangles."""

    def list_partners(
        self, device: OnDevice, /, request: Request, numbers: range, top: int, entries: EntryList
    ) -> None:
        """List the `top` best partners of each of the request's sources with these numbers."""

    # The rest is for a streamed graph.

    def count_pair_by_merge(self, device: OnDevice, /, pair: ChunkPair, warps_only: bool) -> None:
        """Fill in `pair.counts` for the edges between the two chunks, by merging lists.

        With `warps_only`, a GPU gives a whole warp to even the shortest, as SCAN-XP does.
        """

    def count_pair_by_bitmap(self, device: OnDevice, /, pair: ChunkPair, pool: Array) -> None:
        """Do so with the bitmaps of `pool`, which are left clear."""

    def bitmap_pool(self, device: OnDevice, /, n: int, max_bytes: int) -> Array:
        """As many clear bitmaps of `n` bits as are useful and fit, but at least one."""

    def count_between(
        self, device: OnDevice, /, passing: Chunk, held: Chunk, totals: Array
    ) -> None:
        """Add to `totals` the triangles u > v > w with u passing and v held. Rows are oriented."""


class HostOrientation(Protocol):
    def oriented_rows(self, rows: Csr, vertex_of_row: Array) -> tuple[Array, Array]:
        """The indptr, in the dtype of the given one, and the heads of `orient`."""


class ScanKernels(Protocol[OnDevice]):
    """A cluster is named by its first row in the given graph, as int32, and no cluster by -1."""

    def first_possible(self, device: OnDevice, /, arcs: Arcs, thresholds: Thresholds) -> Array:
        """Each row's first arc whose degrees let it be similar and touch a core, or its end."""

    def classify(
        self, device: OnDevice, /, arcs: Arcs, counts: Array, thresholds: Thresholds
    ) -> Classified:
        """Which arcs are similar, and which vertices are cores."""

    def cluster(self, device: OnDevice, /, arcs: Arcs, classified: Classified, row: Array) -> Array:
        """Each vertex's cluster. `row` holds each vertex's row in the given graph."""

    def find_hubs(self, device: OnDevice, /, tails: Array, heads: Array, clusters: Array) -> Array:
        """Whether each vertex is outside the clusters, and joined to two of them by these edges."""

    # The rest is for a streamed graph.

    def list_similar(
        self,
        device: OnDevice,
        /,
        chunk: Chunk,
        counts: Array,
        entries: slice,
        degree: Array,
        thresholds: Thresholds,
        members: Array,
        edges: Array,
    ) -> int:
        """List the similar `entries` that lie below the diagonal in `edges`, and return how many.

        Each takes EDGE_WORDS, and adds 1 to the `members` of both its ends, at least up to mu.
        """

    def join(self, device: OnDevice, /, edges: Array, state: JoinState) -> None:
        """Unite the cores that such edges join, and let borders claim their closest cores."""

    def name_clusters(self, device: OnDevice, /, state: JoinState) -> Array:
        """Each vertex's cluster, once all are joined. It overwrites `state.parent`."""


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


def host_orientation() -> HostOrientation:
    from gpugraph.kernels.intersections.cpu import oriented

    return oriented
