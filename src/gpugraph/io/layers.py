"""Graphs that were read from separate files, put on the same rows."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from gpugraph.graph import Graph
from gpugraph.graph.coerce import as_placed, wrap
from gpugraph.graph.ids import Ids, number_by_id
from gpugraph.kernels.primitives.types import WeightedCsr


def on_shared_rows(graphs: Sequence[Graph]) -> list[Graph]:
    """The graphs, each with a row for every id that any of them has."""
    names = [graph.ids for graph in graphs]
    if all(np.array_equal(ids, names[0]) for ids in names[1:]):
        return list(graphs)
    if any(ids.dtype == object for ids in names):  # one file may have 7 where another has "7"
        names = [np.fromiter(map(str, ids), object) for ids in names]
    ids, rows = number_by_id(names)
    return [_moved(graph, Ids(ids), own) for graph, own in zip(graphs, rows, strict=True)]


def _moved(graph: Graph, ids: Ids, rows: np.ndarray) -> Graph:
    """The graph with these ids, in which its vertices are at `rows`."""
    placed = as_placed(graph)
    edges = graph.to_scipy().tocoo()
    n = len(ids.values)
    matrix = sp.csr_array((edges.data, (rows[edges.row], rows[edges.col])), shape=(n, n))
    csr = WeightedCsr(matrix.indptr, matrix.indices, matrix.data)
    conflict = placed.data.conflict
    if conflict:
        conflict = int(rows[conflict[0]]), int(rows[conflict[1]])
    return wrap(
        placed.alike(dataclasses.replace(placed.data, csr=csr, given_ids=ids, conflict=conflict))
    )
