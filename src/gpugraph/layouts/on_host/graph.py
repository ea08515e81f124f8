"""A whole graph on the host, for partitioned calls, and the layouts made from it."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import scipy.sparse as sp

from gpugraph.kernels.csr import counting_sort
from gpugraph.kernels.primitives.types import WeightedCsr
from gpugraph.layouts.device_graph import MAX_ENTRIES
from gpugraph.layouts.on_host.csr import HostArray, HostCsr
from gpugraph.layouts.weights import Weights, weight_type
from gpugraph.runtime.arrays import to_host

Layout = TypeVar("Layout")


class HostGraph:
    """A graph of any size, with its cached layouts. Ranks that are threads share one."""

    def __init__(self, csr: WeightedCsr, directed: bool, n_loops: int = 0) -> None:
        self.csr = WeightedCsr(*map(np.asarray, map(to_host, csr)))
        self.directed = directed
        self._n_loops = n_loops
        self.rows = HostCsr(self.csr.indptr, self.csr.indices)
        self.n = self.rows.n
        self.m = self.rows.m
        self.weights = Weights(self.csr.weights)
        self.weight_column = HostArray(self.csr.weights, weight_type(self.csr.weights.dtype))
        self._layouts: dict[Hashable, Any] = {}

    @classmethod
    def of(cls, matrix: sp.csr_array, directed: bool) -> HostGraph:
        return cls(WeightedCsr(matrix.indptr, matrix.indices, matrix.data), directed)

    def layout(self, build: Callable[..., Layout], *arguments: Hashable) -> Layout:
        """`build(self, *arguments)`, which is computed at first use and kept."""
        key = build, *arguments
        if key not in self._layouts:
            self._layouts[key] = build(self, *arguments)
        return self._layouts[key]

    def out_degrees(self) -> np.ndarray:
        return np.diff(self.rows.indptr)

    def in_degrees(self) -> np.ndarray:
        return self.layout(_in_degrees) if self.directed else self.out_degrees()

    @cached_property
    def simple_degrees(self) -> HostArray:
        """Each vertex's degree, not counting its loop."""
        degrees = self.out_degrees()
        if self._n_loops:
            degrees -= self._pattern().diagonal()
        return HostArray(degrees.astype(np.uint32), np.uint32)

    def _pattern(self) -> sp.csr_array:
        return as_scipy(self.rows.indptr, self.csr.indices, np.ones(self.m, bool))


def _in_degrees(host: HostGraph) -> np.ndarray:
    degrees = np.zeros(host.n, np.int64)
    for block in host.rows.blocks():
        counting_sort().count(host.csr.indices[block.entries].astype(np.int32), degrees)
    return degrees


def as_scipy(indptr: np.ndarray, indices: np.ndarray, values: np.ndarray) -> sp.csr_array:
    """A square matrix that shares these arrays where their types allow."""
    n = len(indptr) - 1
    index_type = np.int32 if len(indices) <= MAX_ENTRIES else np.int64
    arrays = values, indices.astype(index_type, copy=False), indptr.astype(index_type, copy=False)
    return sp.csr_array(arrays, shape=(n, n))
