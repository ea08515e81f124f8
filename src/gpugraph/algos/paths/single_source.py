"""Distances from a source, or from the nearest of several, and the forest of paths behind them.

"auto" expands frontiers: direction-optimising BFS, and buckets of similar distance for weights.
A named method sweeps the whole graph with a vertex program until no distance falls. All add the
weights along a path in the same order, so their distances are identical.
"""

from __future__ import annotations

import logging
from typing import Any

import numpy as np

from gpugraph import kernels
from gpugraph.algos.inputs import as_arcs, attempt, checked_rows, nonnegative_weights, unweighted
from gpugraph.algos.paths import streamed as parts
from gpugraph.algos.programs import streamed as sweeps
from gpugraph.algos.programs.engines import Engine
from gpugraph.algos.programs.sweeps import Data, sweep, weight_column
from gpugraph.algos.programs.vertex_program import spreading_minimum
from gpugraph.distributed.ranks import Rank
from gpugraph.graph import as_graph
from gpugraph.graph.arguments import check_flag
from gpugraph.layouts.device_graph import Pattern, packed
from gpugraph.layouts.weights import Weights
from gpugraph.runtime.comm import collective
from gpugraph.runtime.device import Array, Device, Devices
from gpugraph.runtime.progress import Progress

__all__ = ["bfs", "predecessors", "sssp"]

_FAR = 2**32 - 1  # unsigned, so that it is the largest number, and -1 once read as signed

_log = logging.getLogger("gpugraph")


def _one_further(value: int) -> int:
    return min(value, _FAR - 1) + 1


def _weight_further(value: float, weight: float) -> float:
    return value + weight


_DEPTHS = spreading_minimum(_one_further)
_DISTANCES = spreading_minimum(_weight_further)


@collective
def bfs(
    graph: Any,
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
    engine = Engine(method, block_size, shard_size, virtual_warp, progress)
    graph = (as_arcs if method == "auto" else as_graph)(unweighted(graph, device), directed, device)
    sources = _checked_source(source, graph.n_vertices)

    def work(frugal: bool) -> np.ndarray:
        pattern = graph._pattern()
        if method == "auto":
            return pattern.device.download(_depths(pattern, sources, frugal, progress))
        data = Data({"value": _at_sources(pattern.device, pattern.n, sources, np.uint32(_FAR))})
        (depths,) = sweep(pattern, _DEPTHS, data, engine).values
        return pattern.device.download(depths.view(np.int32))

    def in_parts(rank: Rank) -> np.ndarray:
        if method == "auto":
            return parts.distances(rank, rank.host, sources, False, progress).view(np.int32)
        data = Data({"value": _at_sources(Device(), graph.n_vertices, sources, np.uint32(_FAR))})
        return sweeps.sweep(rank, _DEPTHS, data, engine).values[0].view(np.int32)

    return attempt(graph, ("bfs", method), work, in_parts)


@collective
def sssp(
    graph: Any,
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
    engine = Engine(method, block_size, shard_size, virtual_warp, progress)
    graph = (as_arcs if method == "auto" else as_graph)(graph, directed, device)
    sources = _checked_source(source, graph.n_vertices)

    def work(frugal: bool) -> np.ndarray:
        weights, pattern = nonnegative_weights(graph, "a shortest path"), graph._pattern()
        if method == "auto":
            return pattern.device.download(_distances(pattern, weights, sources, progress))
        first = _at_sources(pattern.device, pattern.n, sources, weights.values.dtype.type(np.inf))
        data = Data({"value": first}, edge_data={"weight": weight_column(weights)})
        return pattern.device.download(*sweep(pattern, _DISTANCES, data, engine).values)

    def in_parts(rank: Rank) -> np.ndarray:
        weight = weight_column(nonnegative_weights(graph, "a shortest path", on_host=True))
        if method == "auto":
            return parts.distances(rank, rank.host, sources, True, progress)
        first = _at_sources(Device(), graph.n_vertices, sources, weight.dtype.type(np.inf))
        data = Data({"value": first}, edge_data={"weight": weight})
        return sweeps.sweep(rank, _DISTANCES, data, engine).values[0]

    return attempt(graph, ("sssp", method), work, in_parts)


@collective
def predecessors(
    graph: Any,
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
    check_flag("progress", progress, optional=True)
    graph = as_arcs(graph if weighted else unweighted(graph, device), directed, device)
    sources = _checked_source(source, graph.n_vertices)

    def work(frugal: bool) -> np.ndarray:
        pattern, xp = graph._pattern(), graph._device.xp
        if weighted:
            weights = nonnegative_weights(graph, "a shortest path")
            pattern = _tight_edges(pattern, weights, sources, progress)
        depths, (tails, heads) = _depths(pattern, sources, frugal, progress), pattern.arcs()
        above = depths[tails]
        is_step = (above >= 0) & (above + 1 == depths[heads])
        before = xp.full(pattern.n, _FAR, np.uint32)
        xp.minimum.at(before, heads[is_step], tails[is_step].view(np.uint32))
        return pattern.device.download(before.view(np.int32))

    def in_parts(rank: Rank) -> np.ndarray:
        if weighted:
            nonnegative_weights(graph, "a shortest path", on_host=True)
        return parts.predecessors(rank, sources, weighted, progress)

    return attempt(graph, ("predecessors", weighted), work, in_parts)


def _depths(pattern: Pattern, sources: np.ndarray, frugal: bool, show: bool | None) -> Array:
    # Transposing costs as much as many searches, so a graph must first show that it is reused.
    may_pull = not pattern.directed or (pattern.searches > 0 and not frugal)
    pattern.searches += 1
    _log.info("bfs: frontiers, %s", "pulling wide levels" if may_pull else "pushed along the arcs")
    search = kernels.load(pattern.device, "paths").breadth_first
    incoming = pattern.incoming if may_pull else None
    with Progress(None, "batch", show) as bar:
        return search(pattern.device, pattern.outgoing, incoming, sources, bar)


def _distances(pattern: Pattern, weights: Weights, sources: np.ndarray, show: bool | None) -> Array:
    _log.info("sssp: nearest vertices first, which relaxes fewer edges than sweeps")
    search = kernels.load(pattern.device, "paths").weighted
    with Progress(None, "batch", show) as bar:
        return search(pattern.device, pattern.outgoing, weights, sources, bar)


def _tight_edges(
    pattern: Pattern, weights: Weights, sources: np.ndarray, show: bool | None
) -> Pattern:
    """The edges that lie on a shortest path."""
    distances, (tails, heads) = _distances(pattern, weights, sources, show), pattern.arcs()
    with np.errstate(over="ignore"):
        offers = distances[tails] + weights.values
    is_tight = (offers == distances[heads]) & (offers < np.inf)
    keys = packed(tails[is_tight], heads[is_tight])
    return Pattern.from_keys(pattern.device, keys, pattern.n, True)


def _at_sources(device: Device, n: int, sources: np.ndarray, elsewhere: np.generic) -> Array:
    values = device.xp.full(n, elsewhere)
    values[device.upload(sources) if len(sources) > 1 else sources.item()] = 0
    return values


def _checked_source(source: Any, n: int) -> np.ndarray:
    if not len(rows := checked_rows("source", source, n)):
        raise ValueError("source is empty; give at least one row")
    return np.unique(rows)
