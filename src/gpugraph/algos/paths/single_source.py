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
from gpugraph.algos.paths.tight_edges import are_tight, lowest_tails
from gpugraph.algos.programs.data import ProgramData, weight_column
from gpugraph.algos.programs.engines import Engine
from gpugraph.algos.programs.sweeps import sweep
from gpugraph.algos.programs.vertex_program import minimum_program
from gpugraph.algos.runner import run_driver
from gpugraph.algos.weights import nonnegative_weights
from gpugraph.graph.arguments import check_flag, check_progress, checked_rows
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.kernels.paths import path_kernels
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.sorting import packed
from gpugraph.layouts.weights import Weights
from gpugraph.runtime.arrays import Array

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
    placed = as_placed(
        graph, directed, device, needs_weights=False, needs_symmetry=method != "auto"
    )
    sources = _checked_sources(source, placed.n_vertices)

    def driver(call: Call) -> Array:
        if method != "auto":
            data = ProgramData({"value": _initial_distances(call, sources, np.uint32(_UNREACHED))})
            return sweep(call, _DEPTHS, data, engine).values[0].view(np.int32)
        if call.streamed:
            return streamed.distances(call, call.host_graph, sources, weighted=False)
        return _depths(call, call.device_graph, sources)

    return run_driver(placed, driver, driver, kind=("bfs", method), progress=progress)


@collective
def sssp(
    graph: GraphLike,
    source: Any,
    *,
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
    placed = as_placed(graph, directed, device, needs_symmetry=method != "auto")
    sources = _checked_sources(source, placed.n_vertices)

    def driver(call: Call) -> Array:
        weights = nonnegative_weights(call, "a shortest path")
        if method != "auto":
            weight = weight_column(weights)
            initial = _initial_distances(call, sources, weight.dtype.type(np.inf))
            data = ProgramData({"value": initial}, edge_data={"weight": weight})
            return sweep(call, _DISTANCES, data, engine).values[0]
        if call.streamed:
            return streamed.distances(call, call.host_graph, sources, weighted=True)
        return _distances(call, weights, sources)

    return run_driver(placed, driver, driver, kind=("sssp", method), progress=progress)


@collective
def predecessors(
    graph: GraphLike,
    source: Any,
    *,
    weighted: bool = True,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """The vertex before each one on a shortest path from `source`.

    Among equally short paths, one with the fewest edges is taken, and then the lowest row. So the
    result is a forest even with weights of zero, and is the same on every device.

    Parameters
    ----------
    graph, source, progress, directed, device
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
    placed = as_placed(graph, directed, device, needs_weights=weighted, needs_symmetry=False)
    sources = _checked_sources(source, placed.n_vertices)

    def driver(call: Call) -> Array:
        weights = nonnegative_weights(call, "a shortest path") if weighted else None
        if call.streamed:
            return streamed.predecessors(call, sources, weighted)
        return _predecessors(call, weights, sources)

    return run_driver(placed, driver, driver, kind=("predecessors", weighted), progress=progress)


@dataclass
class _History:
    """What BFS remembers of a graph, among its layouts."""

    searches: int = 0


def _new_history(graph: DeviceGraph) -> _History:
    return _History()


def _depths(call: Call, graph: DeviceGraph, sources: np.ndarray) -> Array:
    # Transposing costs as much as many searches, so a graph must first show that it is reused.
    history = graph.layout(_new_history)
    may_pull = not graph.directed or (history.searches > 0 and not call.low_memory)
    history.searches += 1
    _log.info("bfs: frontiers, %s", "pulling wide levels" if may_pull else "pushed along the arcs")
    kernels = path_kernels(call.device)
    incoming = graph.incoming if may_pull else None
    with call.progress(None, "batch") as bar:
        return kernels.breadth_first(call.device, graph.outgoing, incoming, sources, bar)


def _distances(call: Call, weights: Weights, sources: np.ndarray) -> Array:
    _log.info("sssp: nearest vertices first, which relaxes fewer edges than sweeps")
    kernels = path_kernels(call.device)
    rows = call.device_graph.outgoing
    with call.progress(None, "batch") as bar:
        return kernels.weighted(call.device, rows, weights, sources, bar)


def _predecessors(call: Call, weights: Weights | None, sources: np.ndarray) -> Array:
    graph = call.device_graph if weights is None else _tight_subgraph(call, weights, sources)
    depths = _depths(call, graph, sources)
    tails, heads = graph.arcs()
    is_tight = are_tight(call.device, depths, tails, heads, None)
    return lowest_tails(call.xp, graph.n, tails[is_tight], heads[is_tight])


def _tight_subgraph(call: Call, weights: Weights, sources: np.ndarray) -> DeviceGraph:
    """The directed graph of the edges that lie on a shortest path."""
    graph = call.device_graph
    distances = _distances(call, weights, sources)
    tails, heads = graph.arcs()
    is_tight = are_tight(call.device, distances, tails, heads, weights.values)
    keys = packed(tails[is_tight], heads[is_tight])
    return DeviceGraph.from_keys(call.device, keys, graph.n, True)


def _initial_distances(call: Call, sources: np.ndarray, unreached: np.generic) -> Array:
    """The values from which sweeps start: 0 at the sources, and `unreached` elsewhere."""
    values = call.home.xp.full(call.graph.n_vertices, unreached)
    values[call.home.upload(sources) if len(sources) > 1 else sources.item()] = 0
    return values


def _checked_sources(source: Any, n: int) -> np.ndarray:
    """The distinct rows that the argument `source` names."""
    if not len(rows := checked_rows("source", source, n)):
        raise ValueError("source is empty; give at least one row")
    return np.unique(rows)
