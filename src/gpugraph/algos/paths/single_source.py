"""Distances from a source, or from the nearest of several, and the forest of paths behind them.

"auto" expands frontiers: direction-optimising BFS (Beamer et al., SC 2012), and with weights the
nearest vertices first. A named method sweeps the whole graph with a vertex program until no
distance falls. All add the weights along a path in the same order, so their distances are
identical. `tight_edges` tells how distances become predecessors.
"""

from __future__ import annotations

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.paths import streamed
from gpugraph.algos.paths.search import Search
from gpugraph.algos.paths.tight_edges import are_tight, lowest_tails
from gpugraph.algos.programs.data import ProgramData, weight_column
from gpugraph.algos.programs.engines import Engine
from gpugraph.algos.programs.sweeps import sweep
from gpugraph.algos.programs.vertex_program import minimum_program
from gpugraph.algos.runner import run_driver
from gpugraph.algos.weights import nonnegative_weights
from gpugraph.graph.arguments import (
    DIRECTIONS,
    check_choice,
    check_flag,
    check_progress,
)
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.kernels.paths import path_kernels
from gpugraph.kernels.paths.cutoffs import ceiling_of, mark_unreached
from gpugraph.kernels.programs.binding import Program
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.directions import (
    OPPOSITE,
    along,
    weights_along,
)
from gpugraph.layouts.sorting import packed
from gpugraph.layouts.weights import Weights
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.thin import round_budget

__all__ = ["bfs", "predecessors", "sssp"]

_UNREACHED = 2**32 - 1  # the largest uint32 depth, and -1 once read as signed

_log = logging.getLogger("gpugraph")


def _depth_along(value: int) -> int:
    return min(value, _UNREACHED - 1) + 1


def _distance_along(value: float, weight: float) -> float:
    return value + weight


_DEPTHS = minimum_program(_depth_along)
_DISTANCES = minimum_program(_distance_along)


@collective
def bfs(
    graph: GraphLike,
    source: Any,
    *,
    cutoff: float | None = None,
    direction: str = "out",
    method: str = "auto",
    block_size: int | None = None,
    shard_size: int | None = None,
    virtual_warp: int | None = None,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """The number of edges on a shortest path from `source` to each vertex.

    Parameters
    ----------
    graph : Graph, or any matrix that `Graph` takes
    source : row or rows
        With several, the distance is from the nearest.
    cutoff : float, optional
        Stop at this distance. Any vertex that is farther counts as unreachable.
    direction : {"out", "in", "both"}
        Follow the arcs, go against them, which gives the distances *to* `source`, or do either.
    method : {"auto", "gs", "cw", "vwc"}
        All give the same answer. The named ones are vertex programs, and slow on deep graphs.
    block_size, shard_size, virtual_warp, progress
        As for `run`.
    directed, device
        As for `Graph`.

    Returns
    -------
    int32 array
        One depth per row; -1 if unreachable.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.bfs(gg.Graph.from_edges([0, 2], [1, 3]), 0).tolist()
    [0, 1, -1, -1]
    """
    engine = Engine(method, block_size, shard_size, virtual_warp)
    check_progress(progress)
    needs_symmetry = _needs_symmetry(direction, method)
    placed = as_placed(graph, directed, device, needs_weights=False, needs_symmetry=needs_symmetry)
    search = Search.checked(placed, source, cutoff, direction)

    def driver(call: Call) -> Array:
        if method != "auto":
            return _by_sweeps(call, _DEPTHS, None, search, engine).view(np.int32)
        if call.partitioned:
            return streamed.distances(call, search, weighted=False)
        return _depths(call, call.device_graph, search)

    kind = "bfs", method, search.direction
    return run_driver(placed, driver, driver, kind=kind, progress=progress)


@collective
def sssp(
    graph: GraphLike,
    source: Any,
    *,
    cutoff: float | None = None,
    direction: str = "out",
    method: str = "auto",
    block_size: int | None = None,
    shard_size: int | None = None,
    virtual_warp: int | None = None,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """The least total weight of a path from `source` to each vertex. No weight may be negative.

    The arguments are those of `bfs`.

    Returns
    -------
    float array
        One distance per row; inf if unreachable. float32 if the weights are, else float64.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.sssp(gg.Graph.from_edges([0, 1, 0], [1, 2, 2], [1, 1.5, 4]), 0).tolist()
    [0.0, 1.0, 2.5]
    """
    engine = Engine(method, block_size, shard_size, virtual_warp)
    check_progress(progress)
    placed = as_placed(graph, directed, device, needs_symmetry=_needs_symmetry(direction, method))
    search = Search.checked(placed, source, cutoff, direction)

    def driver(call: Call) -> Array:
        weights = nonnegative_weights(call, "a shortest path")
        if method != "auto":
            return _by_sweeps(call, _DISTANCES, weights, search, engine)
        if call.partitioned:
            return streamed.distances(call, search, weighted=True)
        return _distances(call, weights, search)

    kind = "sssp", method, search.direction
    return run_driver(placed, driver, driver, kind=kind, progress=progress)


@collective
def predecessors(
    graph: GraphLike,
    source: Any,
    *,
    weighted: bool = True,
    cutoff: float | None = None,
    direction: str = "out",
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """The vertex before each one on a shortest path from `source`.

    Among equally short paths, one with the fewest edges is taken, and then the lowest row. So the
    result is a forest even with weights of zero, and is the same on every device.

    Parameters
    ----------
    graph, source, cutoff, direction, progress, directed, device
        As for `bfs`.
    weighted : bool
        Follow the distances of `sssp`, rather than those of `bfs`.

    Returns
    -------
    int32 array
        One row per row; -1 at a source, and if unreachable.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.predecessors(gg.Graph.from_edges([0, 1, 0], [1, 2, 2], [1, 1.5, 4]), 0).tolist()
    [-1, 0, 1]
    """
    check_flag("weighted", weighted)
    check_progress(progress)
    needs_symmetry = _needs_symmetry(direction)
    placed = as_placed(
        graph, directed, device, needs_weights=weighted, needs_symmetry=needs_symmetry
    )
    search = Search.checked(placed, source, cutoff, direction)

    def driver(call: Call) -> Array:
        weights = nonnegative_weights(call, "a shortest path") if weighted else None
        if call.partitioned:
            return streamed.predecessors(call, search, weighted)
        return _predecessors(call, weights, search)

    kind = "predecessors", weighted, search.direction
    return run_driver(placed, driver, driver, kind=kind, progress=progress)


@dataclass
class _History:
    """What BFS remembers of a graph, among its layouts."""

    searches: int = 0


def _new_history(graph: DeviceGraph) -> _History:
    return _History()


def _needs_symmetry(direction: str, method: str = "auto") -> bool:
    """Whether to test a bare matrix for symmetry. That costs less than turning its arcs round."""
    check_choice("direction", direction, DIRECTIONS)
    return method != "auto" or direction != "out"


def _depths(call: Call, graph: DeviceGraph, search: Search) -> Array:
    # Transposing costs as much as many searches, so a graph must first show that it is reused.
    history = graph.layout(_new_history)
    has_transpose = not graph.directed or search.direction != "out"
    may_pull = has_transpose or (history.searches > 0 and not call.low_memory)
    history.searches += 1
    _log.info("bfs: frontiers, %s", "pulling wide levels" if may_pull else "pushed along the arcs")
    kernels = path_kernels(call.device)
    outgoing = along(graph, search.direction).outgoing
    incoming = along(graph, OPPOSITE[search.direction]).outgoing if may_pull else None
    limits = search.cutoff, round_budget(graph.n + graph.m)
    with call.progress(None, "batch") as bar:
        return kernels.breadth_first(call.device, outgoing, incoming, search.sources, bar, *limits)


def _distances(call: Call, weights: Weights, search: Search) -> Array:
    _log.info("sssp: nearest vertices first, which relaxes fewer edges than sweeps")
    kernels = path_kernels(call.device)
    rows = along(call.device_graph, search.direction).outgoing
    weights = weights_along(call.device_graph, weights, search.direction)
    limits = search.cutoff, round_budget(call.device_graph.n + call.device_graph.m)
    with call.progress(None, "batch") as bar:
        return kernels.weighted(call.device, rows, weights, search.sources, bar, *limits)


def _predecessors(call: Call, weights: Weights | None, search: Search) -> Array:
    graph = call.device_graph
    if weights is not None:
        graph = _tight_subgraph(call, weights, search)
        search = Search(search.sources)
    depths = _depths(call, graph, search)
    tails, heads = along(graph, search.direction).arcs()
    is_tight = are_tight(call.device, depths, tails, heads, None)
    return lowest_tails(call.xp, graph.n, tails[is_tight], heads[is_tight])


def _tight_subgraph(call: Call, weights: Weights, search: Search) -> DeviceGraph:
    """The edges that lie on a shortest path, as arcs that point away from the sources."""
    graph = call.device_graph
    distances = _distances(call, weights, search)
    tails, heads = along(graph, search.direction).arcs()
    lengths = weights_along(graph, weights, search.direction).values
    is_tight = are_tight(call.device, distances, tails, heads, lengths)
    keys = packed(tails[is_tight], heads[is_tight])
    return DeviceGraph.from_keys(call.device, keys, graph.n, True)


def _by_sweeps(
    call: Call, program: Program, weights: Weights | None, search: Search, engine: Engine
) -> Array:
    """The distances, or without weights the uint32 depths, from a vertex program."""
    edge_data = {} if weights is None else {"weight": weight_column(weights)}
    ceiling = ceiling_of(search.cutoff, edge_data["weight"].dtype if edge_data else np.uint32)
    initial = call.home.xp.full(call.graph.n_vertices, ceiling)
    sources = search.sources
    initial[call.home.upload(sources) if len(sources) > 1 else sources.item()] = 0
    data = ProgramData({"value": initial}, edge_data=edge_data)
    result = sweep(call, program._replace(direction=search.direction), data, engine)
    return mark_unreached(result.values[0], ceiling)
