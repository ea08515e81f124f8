"""Personalised PageRank for many seeds: the highest ranks of a walker who restarts at each.

It is `pagerank`'s power iteration, but from the seed, and for a batch of seeds at once. A vertex
program would gather one number along each edge, where this gathers a whole cache line.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from gpugraph.algos.by_source import sparse_rows
from gpugraph.algos.call import Call
from gpugraph.algos.ranking.convergence import checked_limits, not_converged, precisions
from gpugraph.algos.ranking.pagerank import has_weighted_edge, shares_of_rows
from gpugraph.algos.runner import run_driver
from gpugraph.algos.sources import own_share
from gpugraph.algos.weights import unequal_weights
from gpugraph.graph.arguments import (
    check_flag,
    check_progress,
    check_whole_number,
    checked_number,
    listed_rows,
)
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.kernels.primitives.types import EntryList
from gpugraph.kernels.ranking import ranking_kernels
from gpugraph.kernels.ranking.restarts import (
    CHANGE,
    DANGLING,
    MAX_WIDTH,
    SUMS,
    Iteration,
    Transitions,
)
from gpugraph.layouts import locality
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.in_edges import InEdges, long_rows
from gpugraph.layouts.weights import Weights, cast
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.progress import Progress

__all__ = ["personalized_pagerank"]

LONG_ROW = 256  # entries; longer rows are added up in pieces
SEEDS_PER_RENUMBERING = 256  # that repay renumbering a graph for one call
FEW_SEEDS = 4  # more iterate quicker as a whole group
ITERATIONS_PER_CHECK = 4  # of whether all seeds have settled, for which the host must wait
# For each seed and vertex: two iterates in float64, and a margin for the pieces and the top.
CELL_BYTES = 3 * itemsize(np.float64)


class _Limits(NamedTuple):
    alpha: float
    tol: float
    max_iter: int


@collective
def personalized_pagerank(
    graph: GraphLike,
    seeds: Any,
    *,
    top: int = 100,
    alpha: float = 0.85,
    weighted: bool = True,
    tol: float = 1e-6,
    max_iter: int = 200,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> sp.csr_array:
    """For each seed, the highest ranks of PageRank when the walker always restarts there.

    Parameters
    ----------
    graph : Graph, or any matrix that `Graph` takes
    seeds : row or rows
        In any order, and with repeats.
    top : int
        The most ranks to keep for each seed, counting its own. Rounding may decide a tie.
    alpha, weighted, tol, max_iter
        As for `pagerank`, and for each seed by itself. With ``tol=0``, exactly `max_iter`
        iterations run, from a rank of 1 at the seed.
    progress : bool, optional
        By default a bar appears after two seconds, in a terminal or notebook.
    directed, device
        As for `Graph`.

    Returns
    -------
    float64 csr_array of shape (seeds, vertices)
        Row i has the ranks for ``seeds[i]``. Ranks of 0 are not stored.

    Examples
    --------
    >>> import gpugraph as gg
    >>> path = gg.Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> gg.personalized_pagerank(path, [0, 3], top=2).toarray().round(3).tolist()
    [[0.302, 0.358, 0.0, 0.0], [0.0, 0.0, 0.358, 0.302]]
    """
    check_whole_number("top", top, least=1)
    check_flag("weighted", weighted)
    check_progress(progress)
    alpha = checked_number("alpha", alpha, 1, "from 0 to 1")
    limits = _Limits(alpha, *checked_limits(tol, max_iter))
    placed = as_placed(graph, directed, device, needs_weights=weighted)
    rows = listed_rows("seeds", seeds, placed.n_vertices, np.int32)
    top = min(int(top), placed.n_vertices)

    def driver(call: Call) -> tuple[sp.csr_array, bool]:
        device, whole = call.device, call.device_graph
        own_rows = rows[own_share(call, len(rows))]
        weights = unequal_weights(call, "PageRank") if weighted else None
        repays = call.may_renumber or (len(rows) >= SEEDS_PER_RENUMBERING and not call.low_memory)
        edges = whole.layout(InEdges, repays and whole.layout(locality.gains_by_renumbering))
        settled: list[bool] = []

        def fill(some: np.ndarray, entries: EntryList) -> None:
            for batch, padded in _batches(call, some):
                sent, has_settled = _iterated(
                    call, bar, edges, weights, device.upload(padded), limits
                )
                settled.append(has_settled)
                transitions = whole.layout(_transitions, edges, weights, sent.dtype.type)
                ranking_kernels(device).list_top(device, transitions, sent, batch, top, entries)
                del sent
                bar.advance(len(batch))

        with call.progress(len(own_rows), "seed") as bar:
            remedy = "lower top, or give fewer seeds"
            ranks = sparse_rows(call, bar, own_rows, fill, max_each=top, remedy=remedy)
        return ranks, all(call.comm.allgather(all(settled)))

    ranks, converged = run_driver(placed, driver, progress=progress)
    if tol and not converged:
        raise not_converged("PageRank", limits.tol, limits.max_iter, ranks)
    return ranks


def _batches(call: Call, seeds: np.ndarray) -> Iterator[tuple[range, np.ndarray]]:
    """The numbers of the seeds that iterate together; and those seeds, repeated to fill groups."""
    n = call.graph.n_vertices
    wanted = max(call.device.tuning.max_ranks_at_once // n, MAX_WIDTH)
    size = call.device.count_that_fit(CELL_BYTES * (n + 1), wanted, "a seed's ranks")
    size -= size % MAX_WIDTH if size > MAX_WIDTH else 0
    for start in range(0, len(seeds), size):
        batch = seeds[start : start + size]
        spare = -len(batch) % MAX_WIDTH if size >= MAX_WIDTH and len(batch) > FEW_SEEDS else 0
        yield range(start, start + len(batch)), np.pad(batch, (0, spare), "edge")


def _iterated(
    call: Call,
    bar: Progress,
    edges: InEdges,
    weights: Weights | None,
    seeds: Array,
    limits: _Limits,
) -> tuple[Array, bool]:
    """What each vertex sends in the end, and whether every seed has settled."""
    device, xp = call.device, call.xp
    seeds = seeds if edges.place is None else edges.place.take(seeds)
    sent: Array = None
    sums: Array = None
    iterations_left = limits.max_iter
    for dtype, max_in_dtype in precisions(*limits):
        graph = call.device_graph.layout(_transitions, edges, weights, dtype)
        if sent is None:
            sent, sums = _at_seeds(call, graph, seeds, dtype)
        groups, _, width = sent.shape
        sent = cast(device, sent.reshape(-1), dtype).reshape(sent.shape)
        spare = xp.zeros(sent.shape, dtype)
        piece_sums = xp.empty((groups, len(graph.long_rows.start), width), dtype)
        fixed = seeds.reshape(groups, width), limits.alpha, limits.tol
        n_iterations = min(max_in_dtype, iterations_left)
        for number in range(1, n_iterations + 1):
            next_sums = xp.zeros(sums.shape)
            iteration = Iteration(*fixed, sent, spare, piece_sums, sums, next_sums)
            ranking_kernels(device).iterate(device, graph, iteration)
            sent, spare, sums = spare, sent, next_sums
            if number % ITERATIONS_PER_CHECK == 0 or number == n_iterations:
                bar.advance(0)
                if device.download(sums)[:, CHANGE].max() < limits.tol:
                    return sent, True
        iterations_left -= n_iterations
        if not iterations_left:
            break
        del spare, iteration
    return sent, False


def _at_seeds(call: Call, graph: Transitions, seeds: Array, dtype: type) -> tuple[Array, Array]:
    """What is sent, and the sums, when all the rank is at the seeds."""
    device, n = call.device, len(graph.row)
    width = min(len(seeds), MAX_WIDTH)
    group, column = np.divmod(np.arange(len(seeds)), width)
    vertices, degrees = device.download(seeds), device.download(graph.out_degree.take(seeds))
    sent = call.xp.zeros((group[-1] + 1) * (n + 1) * width, dtype)
    cells = (group * (n + 1) + vertices) * width + column
    sent[device.upload(cells)] = device.upload(1 / np.maximum(degrees, 1), dtype)
    sums = np.full((group[-1] + 1, SUMS, width), math.inf)
    sums[group, DANGLING, column] = degrees == 0
    return sent.reshape(-1, n + 1, width), device.upload(sums.ravel()).reshape(sums.shape)


def _transitions(
    graph: DeviceGraph, edges: InEdges, weights: Weights | None, dtype: type
) -> Transitions:
    row = graph.device.xp.arange(graph.n, dtype=np.int32) if edges.order is None else edges.order
    share, out_degree = None, graph.degrees()
    if weights is not None:
        share = cast(graph.device, shares_of_rows(graph, weights), dtype).take(edges.origin(graph))
        out_degree = has_weighted_edge(graph, weights)
    pieces = graph.layout(long_rows, edges, LONG_ROW)
    return Transitions(edges.rows, share, pieces, out_degree.take(row), row)
