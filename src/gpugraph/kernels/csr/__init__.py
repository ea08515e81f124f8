"""Kernels that check a matrix's entries, and convert between CSR and a list of edges."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, cast

from numpy.typing import DTypeLike

from gpugraph.kernels.csr.types import MergedRows, Report
from gpugraph.kernels.primitives.types import Chunk, Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, OnDevice

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


class CsrKernels(Protocol[OnDevice]):
    """Chunks have signed arrays here, since an unchecked column may be negative.

    Positions count from the first entry of `chunk`.
    """

    def check(self, device: OnDevice, /, chunk: Chunk, weights: Array, n: int) -> Report:
        """The faults and loops in some rows of a matrix that has `n` columns."""

    def first_unmirrored(
        self,
        device: OnDevice,
        /,
        chunk: Chunk,
        weights: Array,
        other: Chunk,
        other_weights: Array,
        tolerance: float,
    ) -> int | None:
        """The position of the first entry of `chunk` whose mirror is missing from `other`, if any.

        The mirror of (u, v) is (v, u), with the same weight to within a relative `tolerance`. Only
        entries whose column is a row of `other` count. Both chunks must have passed `check`.
        """

    def tails(self, device: OnDevice, /, offsets: Array, count: int) -> Array:
        """The row of each of the `count` entries, as int32. `offsets` is an int32 indptr."""

    def cast(self, device: OnDevice, /, values: Array, dtype: DTypeLike) -> Array:
        """A copy in that dtype. Unlike CuPy's `astype`, it keeps the subnormals of float32."""

    def merge_runs(
        self, device: OnDevice, /, weights: Array, bounds: Array, rule: int
    ) -> tuple[Array, Array]:
        """One weight for each run between `bounds`, and whether the run's weights differed."""


class BucketSort(Protocol):
    """The sort that builds large graphs on the host's cores."""

    def merge_edges(
        self, tails: Array, heads: Array, weights: Array, n: int, both_ways: bool, rule: int
    ) -> MergedRows:
        """All `n` rows of a graph with at least one edge. `both_ways` adds each edge's mirror."""


class CountingSort(Protocol):
    """The sort that transposes large graphs on the host's cores."""

    def transposed(self, rows: Csr, lists_entries: bool) -> Csr:
        """The columns as rows. They list where each entry was, or else its row."""

    def count(self, rows: Array, lengths: Array, /) -> None:
        """Add 1 to the length of each of these int32 rows."""

    def place(self, rows: Array, values: Array, cursors: Array, placed: Array, /) -> None:
        """Append each value to its row in `placed`, at a cursor that then moves on."""


class SymmetryHash(Protocol):
    """The test of symmetry that the host's cores can make a chunk at a time."""

    def side_hashes(self, chunk: Chunk, weights: Array, columns: range, salt: int) -> int:
        """The sum of `entries.side_hash` over the entries in these columns, in 64 bits."""


def csr_kernels(device: Device) -> CsrKernels[Device]:
    if device.kind == "cpu":
        from gpugraph.kernels.csr import cpu

        return cpu
    from gpugraph.kernels.csr import cuda

    on_gpu: CsrKernels[Gpu] = cuda
    return cast("CsrKernels[Device]", on_gpu)


def bucket_sort() -> BucketSort:
    from gpugraph.kernels.csr.cpu import edge_sort

    return edge_sort


def counting_sort() -> CountingSort:
    from gpugraph.kernels.csr.cpu import transpose

    return transpose


def symmetry_hash() -> SymmetryHash:
    from gpugraph.kernels.csr.cpu import checks

    return checks
