"""Where a layout's vertices start: where the user puts them, at random, or roughly in place.

From a random start, a deep graph such as a street map stays folded over itself. So that kind starts
from its distances to a few pivots (Brandes and Pich's PivotMDS).
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.distances.matrices import distances
from gpugraph.algos.runner import run_driver
from gpugraph.graph.coerce import wrap
from gpugraph.graph.convert.matrices import check_real
from gpugraph.graph.data import GraphData
from gpugraph.graph.per_vertex import in_row_order
from gpugraph.graph.placed import PlacedGraph
from gpugraph.kernels.components import component_kernels
from gpugraph.kernels.drawing.forces import RING
from gpugraph.layouts.depth_sample import depth_sample
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.directions import along
from gpugraph.runtime.arrays import Array, to_host

MAX_COORDINATE = 1e12  # so that a cell's moments fit in a float32
PIVOTS = 16  # more follow the graph's shape better, and each takes a search
NUDGE = 1e-3  # of the picture's width, or of a coordinate if that is larger


def checked_positions(given: Any, graph: GraphData) -> np.ndarray:
    """The argument `initial`, as a new float32 array."""
    positions = np.asarray(to_host(in_row_order("initial", given, graph, ndim=2)))
    positions = np.array(positions.tolist()) if positions.dtype == object else positions
    check_real(positions.dtype, "initial")
    if positions.shape[1] != 2:
        raise ValueError(f"initial has shape {positions.shape}; give an x and a y for each vertex")
    if len(bad := np.flatnonzero(~(np.abs(positions, dtype=float) <= MAX_COORDINATE).all(axis=1))):
        raise ValueError(
            f"initial[{bad[0]}] is {positions[bad[0]].tolist()}; positions must be finite, and "
            f"within {MAX_COORDINATE:g} of 0"
        )
    return np.array(positions, np.float32, order="C")


def at_random(n: int, radius: float, seed: int) -> np.ndarray:
    """Positions spread evenly over a disc."""
    area, turn = np.random.default_rng(seed % 2**64).random((2, n), np.float32)
    distance, angle = np.sqrt(area) * np.float32(radius), turn * np.float32(2 * math.pi)
    return np.column_stack([distance * np.cos(angle), distance * np.sin(angle)])


def unfolded(graph: PlacedGraph, scaling_ratio: float, seed: int) -> np.ndarray | None:
    """Positions that follow the hops in the main component; or None, if the graph is shallow."""
    is_in_main = to_host(run_driver(graph, _main_component_if_deep))
    if is_in_main is None or len(main := np.flatnonzero(is_in_main)) <= PIVOTS:
        return None
    pivots = np.random.default_rng(seed % 2**64).choice(main, PIVOTS, replace=False)
    hops = distances(wrap(graph), pivots, weighted=False, direction="both", progress=False)
    hops = to_host(hops)[:, main]
    centred = hops.astype(np.float64) ** 2
    centred -= centred.mean(axis=1, keepdims=True)
    centred -= centred.mean(axis=0)
    axes = np.linalg.eigh(centred @ centred.T).eigenvectors[:, -2:]
    places = centred.T @ axes
    places /= np.sqrt(places.std(axis=0) + 1e-9)  # each had the square of its true extent

    # At rest, the squared lengths of the edges add up to half the repulsion between all the masses.
    n, n_edges = graph.n_vertices, graph.n_edges - graph.data.loops
    hop = (n + 2 * n_edges) * math.sqrt(scaling_ratio / (2 * n_edges))
    places *= hop * hops.mean() / (2 * math.sqrt(places.var(axis=0).sum()) + 1e-9)
    positions = at_random(n, 1, seed)
    ring = RING * math.sqrt(places.var(axis=0).sum())
    positions[~is_in_main] *= ring / np.hypot(*positions[~is_in_main].T).clip(1e-9)[:, None]
    positions[main] = places + positions[main] * hop / 2  # which parts those with equal hops
    return positions


def main_component(graph: DeviceGraph) -> Array:
    """A mask of the weak component with the most vertices and edges."""
    device, xp = graph.device, graph.device.xp
    roots = component_kernels(device).roots(device, graph.outgoing, graph.directed)
    sizes = xp.zeros(graph.n)
    xp.add.at(sizes, roots, graph.degrees().astype(np.float64) + 1)
    return roots == int(sizes.astype(np.int64).argmax())


def _main_component_if_deep(call: Call) -> Array | None:
    whole = call.device_graph
    if not whole.m or depth_sample(along(whole, "both")).is_shallow:
        return None
    return whole.layout(main_component)


def parted(positions: np.ndarray, seed: int) -> np.ndarray:
    """The positions, but vertices at one point are nudged, since no force could part twins."""
    places = (positions + np.float32(0)).view(np.int64)[:, 0]  # adding 0 makes -0 equal to 0
    _, place, counts = np.unique(places, return_inverse=True, return_counts=True)
    shared = np.flatnonzero(counts[place] > 1)
    size = max(np.ptp(positions, axis=0).max(), np.abs(positions[shared]).max(initial=0)) or 1
    nudged = positions.copy()
    nudged[shared] += at_random(len(shared), NUDGE * size, seed)
    return nudged
