"""The forms in which kernels take the rows of a graph, and list those of a result."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gpugraph.runtime.arrays import Array, to_host

# Scalars in kernels. Numba mixes Python's with NumPy's fixed-width ones, which mypy cannot follow.
Integer: TypeAlias = Any
Number: TypeAlias = Any
Flag: TypeAlias = bool | np.bool_

NOBODY = 2**32 - 1  # in a uint32 array: no vertex, arc or cluster


class Csr(NamedTuple):
    """Row v is indices[indptr[v]:indptr[v + 1]]. Being uint32 spares Numba a sign test."""

    indptr: Array
    indices: Array


class Chunk(NamedTuple):
    """Consecutive rows of a graph that is not all on the device. `indptr` starts at 0."""

    first_row: int
    indptr: Array
    indices: Array


class EntryList(NamedTuple):
    """The entries of a sparse result, in any order."""

    keys: Array  # int64: the source's number << 32 | the column
    values: Array  # float64
    used: Array  # one int64. It also counts the entries for which there was no room


class WeightedCsr(NamedTuple):
    """A whole matrix in the dtypes in which it came: on the host, or on a GPU if it was there."""

    indptr: Array
    indices: Array
    weights: Array

    @property
    def n(self) -> int:
        return len(self.indptr) - 1

    def entry(self, position: int) -> tuple[int, int]:
        """The row and the column of the entry at `position`."""
        row = np.searchsorted(to_host(self.indptr), position, side="right") - 1
        return int(row), int(self.indices[position])
