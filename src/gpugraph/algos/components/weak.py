"""Weakly connected components: which vertices are joined, if edges may be followed either way.

"auto" uses union-find, and skips most edges of the largest component (Sutton et al., Afforest,
IPDPS 2018). A named method is a vertex program in which each vertex keeps the lowest row that it
hears of. Either way, a component's root is its lowest vertex.
"""

from __future__ import annotations

import logging

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.components import streamed
from gpugraph.algos.labels import numbered
from gpugraph.algos.programs.data import ProgramData
from gpugraph.algos.programs.engines import Engine
from gpugraph.algos.programs.sweeps import sweep
from gpugraph.algos.programs.vertex_program import minimum_program
from gpugraph.algos.runner import run_driver, without_running
from gpugraph.graph.arguments import check_progress
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.kernels.components import component_kernels
from gpugraph.runtime.arrays import Array

__all__ = ["connected_components"]

_log = logging.getLogger("gpugraph")


def _label(value: int) -> int:
    return value


_LOWEST_ROW = minimum_program(_label, direction="both")


@collective
def connected_components(
    graph: GraphLike,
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
    engine = Engine(method, block_size, shard_size, virtual_warp)
    check_progress(progress)
    placed = as_placed(
        graph, directed, device, needs_weights=False, needs_symmetry=method != "auto"
    )
    if not placed.n_vertices:
        return without_running(placed, np.zeros(0, np.int32))

    def driver(call: Call) -> Array:
        roots = by_union_find(call) if method == "auto" else _by_sweeps(call, engine)
        return numbered(call.device, roots.view(np.int32))

    return run_driver(placed, driver, driver, kind=("components", method), progress=progress)


def by_union_find(call: Call) -> Array:
    """The root of each vertex's component."""
    if call.partitioned:
        return streamed.roots(call)
    _log.info("components: union-find, whose time does not grow with the diameter")
    graph = call.device_graph
    with call.progress(None, "batch") as bar:
        roots = component_kernels(call.device).roots(call.device, graph.outgoing, graph.directed)
        bar.advance(1)
    return roots


def _by_sweeps(call: Call, engine: Engine) -> Array:
    """The root of each vertex's component."""
    data = ProgramData({"value": call.home.xp.arange(call.graph.n_vertices, dtype=np.int32)})
    return sweep(call, _LOWEST_ROW, data, engine).values[0]
