"""Calls that between them make the CPU compile its kernels: each algorithm, with its options."""

from __future__ import annotations

import functools
import io
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.sparse as sp

import gpugraph as gg
from gpugraph.algos import catalog

VERTICES = 2048  # enough for searches to reduce the graph first
TABLE_ROWS = 250_000  # enough for the compiled reader and the bucket sort
WIDE_ARCS = 1 << 20  # enough for one search to take every core

# What to pass for an argument that has no default.
_REQUIRED = {
    "source": 0,
    "origins": [0, 1],
    "destinations": [2, 3],
    "u": [0, 1],
    "v": [2, 3],
    "seeds": [0, 1],
    "starts": [0, 1],
    "length": 3,
    "cutoff": 2,
    "values": np.ones(VERTICES),
    "demand": sp.csr_array(([1.0], ([0], [1])), shape=(VERTICES, VERTICES)),
    "labels": np.arange(VERTICES) // 8,
    "eps": 0.3,
    "mu": 3,
}
# The values of an option that can lead to different kernels.
_OPTIONS: dict[str, tuple[Any, ...]] = {
    "weighted": (False, True),
    "cutoff": (None, 2),
    "iterations": (2,),
    "error": (None, 0.2),
    "fixed": (None, np.arange(VERTICES) % 9 - 1),
    "personalization": (None, {0: 1}),
}


def tasks() -> Iterator[Callable[[], None]]:
    """Tasks that can run in separate processes."""
    yield _use_large_graphs
    for place, algorithm in enumerate(catalog.ALGORITHMS):
        if algorithm.function is not gg.run:  # a user's program is never cached
            yield functools.partial(_call, place, ranks=1)
            if algorithm.streams:
                yield functools.partial(_call, place, ranks=2)


def _call(place: int, ranks: int) -> None:
    """Call the algorithm at that place in the catalog. Several ranks take its streamed kernels."""
    algorithm = catalog.ALGORITHMS[place]
    _, *parameters = algorithm.parameters.values()
    required = {one.name: _REQUIRED[one.name] for one in parameters if one.default is one.empty}
    optional = algorithm.parameters.keys() - required
    varied = {name: values for name, values in _OPTIONS.items() if name in optional}
    if algorithm.methods:
        varied["method"] = algorithm.methods
    if algorithm.function in (gg.pagerank, gg.personalized_pagerank, gg.eigenvector):
        varied["tol"] = 1e-3, 1e-9  # in float32, and in float64
    if algorithm.function is gg.personalized_pagerank:
        varied["seeds"] = required.pop("seeds"), np.arange(32)  # a narrow group, and a full one
    if algorithm.function is gg.closeness:
        varied["sources"] = None, [0]  # many searches at once, and one alone
    if algorithm.function is gg.katz:
        required["alpha"] = 1e-4  # which converges
    kinds = (False,) if algorithm.needs_undirected else (False, True)
    # Where shortest paths are counted, lengths of zero take kernels of their own.
    lightest = (1, 0) if "tie_tol" in algorithm.parameters else (1,)
    for dtype, directed, least in itertools.product((np.float32, np.float64), kinds, lightest):
        graph = gg.Graph(_matrix(dtype, directed, least), device=["cpu"] * ranks)
        subject = [graph, graph] if algorithm.takes_layers else graph
        for values in itertools.product(*varied.values()):
            algorithm.function(subject, **required, **dict(zip(varied, values, strict=True)))


def _matrix(dtype: type, directed: bool, least_weight: int = 1) -> sp.csr_array:
    """A sparse random graph, which has trees hanging from it, and a clique for its triangles."""
    random = np.random.default_rng(0)
    at_random = random.integers(VERTICES, size=(2, 2 * VERTICES))
    ends = np.hstack([at_random, np.triu_indices(VERTICES // 16, 1)])
    weights: np.ndarray = random.integers(1, 9, ends.shape[1]).astype(dtype)
    matrix = sp.csr_array((weights, tuple(ends.astype(np.int32))), shape=(VERTICES, VERTICES))
    matrix = matrix if directed else matrix + matrix.T
    matrix.data -= 1 - least_weight  # last, since a sum of matrices drops zeros
    return matrix


def _use_large_graphs() -> None:
    """Some kernels serve only graphs that repay compiling them."""
    _build_graphs()
    ends = np.random.default_rng(0).integers(VERTICES, size=(2, WIDE_ARCS), dtype=np.int32)
    for dtype in np.float32, np.float64:
        matrix = sp.csr_array((np.ones(WIDE_ARCS, dtype), tuple(ends)), shape=(VERTICES, VERTICES))
        for search in gg.bfs, gg.sssp, gg.predecessors:
            search(matrix, 0, device="cpu")


def _build_graphs() -> None:
    for dtype, index_type in itertools.product((np.float32, np.float64), (np.int32, np.int64)):
        matrix = _matrix(dtype, directed=True)
        matrix.indices = matrix.indices.astype(index_type)
        gg.Graph(matrix, device="cpu")
        gg.Graph(matrix, directed=False, duplicates="sum", device="cpu")
        ends = np.arange(TABLE_ROWS)
        gg.Graph.from_edges(ends, ends + 1, ends.astype(dtype), device="cpu")
    for row in "{0},{1}\n", "vertex {0},vertex {1},{0}.5\n":
        header = "source,target" + ",weight" * (row.count(",") - 1)
        rows = "".join(row.format(number, number + 1) for number in range(TABLE_ROWS))
        gg.read(io.StringIO(f"{header}\n{rows}"), device="cpu")
