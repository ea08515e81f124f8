"""Where a layout's vertices start: at random, or where the user puts them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gpugraph.graph.convert.matrices import check_real
from gpugraph.graph.data import GraphData
from gpugraph.graph.per_vertex import in_row_order
from gpugraph.runtime.arrays import to_host

MAX_COORDINATE = 1e12  # so that a cell's moments fit in a float32
NUDGE = 1e-3  # of the picture's width, or of a coordinate if that is larger


def checked_positions(given: Any, graph: GraphData) -> np.ndarray:
    """The argument `initial`, as a new float32 array."""
    positions = np.asarray(to_host(in_row_order("initial", given, graph, ndim=2)))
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


def parted(positions: np.ndarray, seed: int) -> np.ndarray:
    """The positions, but vertices at one point are nudged, since no force could part twins."""
    places = (positions + np.float32(0)).view(np.int64)[:, 0]  # adding 0 makes -0 equal to 0
    _, place, counts = np.unique(places, return_inverse=True, return_counts=True)
    shared = np.flatnonzero(counts[place] > 1)
    size = max(np.ptp(positions, axis=0).max(), np.abs(positions[shared]).max(initial=0)) or 1
    nudged = positions.copy()
    nudged[shared] += at_random(len(shared), NUDGE * size, seed)
    return nudged
