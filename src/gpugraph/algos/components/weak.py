"""Weakly connected components: which vertices are joined, if edges may be followed either way.

"auto" uses union-find. A named method is a vertex program that spreads the lowest row.
"""

from __future__ import annotations

import logging
from typing import Any

import numpy as np

from gpugraph import kernels
from gpugraph.algos.inputs import as_arcs, attempt, unweighted
from gpugraph.algos.paths import streamed as paths
from gpugraph.algos.programs import streamed as sweeps
from gpugraph.algos.programs.engines import Engine
from gpugraph.algos.programs.sweeps import Data, sweep
from gpugraph.algos.programs.vertex_program import spreading_minimum
from gpugraph.distributed.ranks import Rank
from gpugraph.graph import as_graph
from gpugraph.layouts.device_graph import Pattern
from gpugraph.layouts.host_graph import Host
from gpugraph.runtime.comm import collective
from gpugraph.runtime.device import Array, Devices
from gpugraph.runtime.progress import Progress

__all__ = ["connected_components"]

_log = logging.getLogger("gpugraph")


def _label(value: int) -> int:
    return value


_LOWEST_ROW = spreading_minimum(_label)


@collective
def connected_components(
    graph: Any,
    *,
    method: str = "auto",
    block_size: int | None = None,
    shard_size: int | None = None,
    virtual_warp: int | None = None,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """The component of each vertex; in a directed graph, the weak one.

    The arguments are those of `bfs`.

    Returns
    -------
    int32 array
        One label per row, from 0 without gaps, in order of each component's first row.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.connected_components(gg.Graph.from_edges([0, 1], [3, 2])).tolist()
    [0, 1, 1, 0]
    """
    engine = Engine(method, block_size, shard_size, virtual_warp, progress)
    graph = (as_arcs if method == "auto" else as_graph)(unweighted(graph, device), directed, device)
    if not graph.n_vertices:
        return np.zeros(0, np.int32)

    def work(frugal: bool) -> np.ndarray:
        pattern, xp = graph._pattern(), graph._device.xp
        if method == "auto":
            _log.info("components: union-find, whose time does not grow with the diameter")
            with Progress(None, "batch", progress) as bar:
                roots = kernels.load(pattern.device, "components").roots(pattern.device, pattern)
                bar.advance(1)
        else:
            both_ways = pattern.layout(Pattern.symmetrised) if pattern.directed else pattern
            rows = xp.arange(pattern.n, dtype=np.int32)
            (roots,) = sweep(both_ways, _LOWEST_ROW, Data({"value": rows}), engine).values
        return pattern.device.download(numbered(xp, roots))

    def in_parts(rank: Rank) -> np.ndarray:
        if method == "auto":
            return numbered(np, paths.roots(rank, progress))
        both_ways = rank.host.layout(Host.symmetrised) if graph.directed else rank.host
        data = Data({"value": np.arange(both_ways.n, dtype=np.int32)})
        return numbered(np, *sweeps.sweep(rank, _LOWEST_ROW, data, engine, host=both_ways).values)

    return attempt(graph, ("components", method), work, in_parts)


def numbered(xp: Any, firsts: Array) -> Array:
    """Labels from 0 without gaps, from the first row of each row's group."""
    numbers = xp.cumsum(firsts == xp.arange(len(firsts), dtype=np.int32), dtype=np.int32)
    numbers -= 1
    return numbers.take(firsts)
