"""What a graph consists of, wherever it lies. This is what is saved and pickled."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

from gpugraph.graph.ids import Ids
from gpugraph.kernels.primitives.types import WeightedCsr
from gpugraph.layouts.device_graph import MAX_ENTRIES
from gpugraph.layouts.weights import weight_type
from gpugraph.runtime.arrays import to_host


@dataclass(frozen=True, eq=False)
class GraphData:
    csr: WeightedCsr  # with sorted rows and no repeats
    given_ids: Ids | None  # None if the ids are the row numbers
    directed: bool
    loops: int
    conflict: tuple[int, int] | None = None  # the rows of an edge that was given different weights
    repeats: int = 0  # how many of the listed edges were merged into earlier ones
    rule: str | None = None  # how, if the user or the format said
    unread_weights: tuple[str, ...] = ()  # attributes or columns, if none gave the weights

    @property
    def n_vertices(self) -> int:
        return self.csr.n

    @property
    def n_entries(self) -> int:
        """The stored edges. An undirected edge is stored twice, unless it is a loop."""
        return len(self.csr.indices)

    @property
    def n_edges(self) -> int:
        return self.n_entries if self.directed else (self.n_entries + self.loops) // 2

    @property
    def unsettled_repeats(self) -> int:
        """The repeats, if nobody said how they should merge."""
        return 0 if self.rule else self.repeats

    @cached_property
    def ids(self) -> Ids:
        return self.given_ids or Ids(np.arange(self.n_vertices))

    def to_scipy(self) -> sp.csr_array:
        """A copy of the matrix, on the host."""
        indptr, indices, weights = map(to_host, self.csr)
        index_type = np.int32 if len(indices) <= MAX_ENTRIES else np.int64
        arrays: tuple[np.ndarray, ...] = (
            np.array(weights, weight_type(weights.dtype)),
            np.array(indices, index_type),
            np.array(indptr, index_type),
        )
        return sp.csr_array(arrays, shape=(self.n_vertices, self.n_vertices))

    def edge_name(self, rows: tuple[int, int]) -> tuple[Any, ...]:
        """The ids of an edge's ends."""
        return tuple(self.ids.values.item(row) for row in rows)

    def describe_entry(self, position: int) -> str:
        edge = self.edge_name(self.csr.entry(position))
        return f"edge {edge} has weight {self.csr.weights[position]}"

    def describe_edges(self) -> str:
        return f"{self.n_edges:,} {'directed' if self.directed else 'undirected'}"

    def describe_repeats(self) -> str:
        return f"{self.repeats:,} repeated row{'s' * (self.repeats != 1)} merged"
