"""Strongly connected components: the sets in which each vertex has a path to every other.

On a GPU, labels spread along the arcs and against them (Alabandi et al., ECL-SCC, SC 2023).
The first traversal spreads only the label of one well-joined vertex, which settles a giant
component with one visit to each arc. On the CPU, a depth-first search is quicker.
"""

from __future__ import annotations

import logging

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.components.weak import by_union_find
from gpugraph.algos.frontier import frontiers
from gpugraph.algos.labels import numbered
from gpugraph.algos.runner import run_driver, without_running
from gpugraph.graph.arguments import check_progress
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.kernels.components import depth_first, strong
from gpugraph.kernels.frontier.types import Traversal
from gpugraph.kernels.primitives.hashing import GOLDEN_INVERSE
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.runtime.arrays import Array

__all__ = ["strong_components"]

_log = logging.getLogger("gpugraph")


@collective
def strong_components(
    graph: GraphLike,
    *,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """The strong component of each vertex: those that it reaches, and that reach it.

    In an undirected graph, these are the connected components. The arguments are those of
    `core_number`.

    Returns
    -------
    int32 array
        One label per row, from 0 without gaps, in order of each component's first row.

    Examples
    --------
    >>> import gpugraph as gg
    >>> graph = gg.Graph.from_edges([0, 1, 2, 2], [1, 2, 1, 3], directed=True)
    >>> gg.strong_components(graph).tolist()
    [0, 1, 1, 2]
    """
    check_progress(progress)
    placed = as_placed(graph, directed, device, needs_weights=False, needs_symmetry=False)
    if not placed.n_vertices:
        return without_running(placed, np.zeros(0, np.int32))
    return run_driver(placed, lambda call: numbered(call.device, _roots(call)), progress=progress)


def _roots(call: Call) -> Array:
    """The lowest vertex in each vertex's strong component."""
    if not call.graph.directed:
        return by_union_find(call)
    if call.device.tuning.searches_depth_first:
        _log.info("strong components: one depth-first search")
        with call.progress(None, "batch") as bar:
            return depth_first().strong_roots(call.device_graph.outgoing, bar)
    _log.info("strong components: labels spread both ways, first from the best joined vertex")
    xp, n = call.xp, call.graph.n_vertices
    owner = _spread_labels(call) >> np.uint32(1)
    owner *= np.uint32(GOLDEN_INVERSE)  # which unscrambles it, to 1 more than a row
    owner &= np.uint32(2**31 - 1)
    first_row = xp.full(n + 1, NOBODY, np.uint32)
    xp.minimum.at(first_row, owner, xp.arange(n, dtype=np.uint32))
    return first_row.take(owner).view(np.int32)


def _spread_labels(call: Call) -> Array:
    """For each vertex, the label of some vertex that stands for its component."""
    graph = call.device_graph
    labels = call.xp.zeros(2 * graph.n, np.uint32)
    forward, backward = labels[::2], labels[1::2]
    pivot = graph.layout(_best_joined)
    with frontiers(call) as engine:
        while True:
            part = labels.view(np.int64).copy()
            state = strong.State(graph.outgoing, graph.incoming, labels, part, np.uint32(pivot))
            engine.traverse(Traversal(strong, state, 2 * graph.n, 2 * graph.m))
            if pivot == NOBODY and not (forward != backward).any():
                return forward
            pivot = NOBODY


def _best_joined(graph: DeviceGraph) -> int:
    """The vertex with the most paths of two arcs through it."""
    in_degrees = graph.device.xp.diff(graph.incoming.indptr).astype(np.int64)
    return int((in_degrees * graph.degrees()).argmax())
