"""Coordinates in which distances on the page resemble those in the graph.

Each component starts from classical scaling, and is improved by stress majorisation (Gansner, Koren
and North, 2004). Time and memory grow with the square of its size.
"""

from __future__ import annotations

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist

ROUNDS = 60  # later ones move vertices by less than their markers' width


def layout(links: sp.csr_array) -> np.ndarray:
    """Components are set in rows, the largest first. Small ones shrink to leave it room."""
    lengths = _lengths(links)
    count, labels = csgraph.connected_components(lengths, directed=False)
    members = sorted((np.flatnonzero(labels == one) for one in range(count)), key=len, reverse=True)
    scales = [max(len(rows) / len(members[0]), 0.1) ** 0.5 for rows in members]
    drawn = [_component(lengths[v][:, v]) * k for v, k in zip(members, scales, strict=True)]
    boxes = [points.max(axis=0) + 0.6 * k for points, k in zip(drawn, scales, strict=True)]
    width = max([1.2 * np.sqrt(sum(box.prod() for box in boxes)), *(box[0] for box in boxes)])
    places, (x, y, height) = np.zeros((len(labels), 2)), (0.0, 0.0, 0.0)
    for rows, points, box in zip(members, drawn, boxes, strict=True):
        if x + box[0] > width:
            x, y, height = 0.0, y + height, 0.0
        places[rows] = np.add(points, (x, y)) * (1, -1)
        x, height = x + box[0], max(height, box[1])
    return places


def _lengths(links: sp.csr_array) -> sp.csr_array:
    """An edge is shorter the more neighbours its ends share, which draws communities together."""
    is_near = (links + links.T).toarray() > 0
    around = (is_near | np.eye(len(is_near), dtype=bool)).astype(np.float32)
    around /= np.sqrt(around.sum(axis=1, keepdims=True))
    return sp.csr_array(is_near * np.exp(0.5 - 2 * (around @ around.T)), dtype=float)


def _component(lengths: sp.csr_array) -> np.ndarray:
    if (n := lengths.shape[0]) < 3:
        return np.array([(0, 0), (0.5, 0)])[:n]
    wanted = csgraph.shortest_path(lengths, "D", directed=False)
    squares = wanted**2
    centred = squares.mean(axis=0) + squares.mean(axis=1)[:, None] - squares.mean() - squares
    values, vectors = scipy.linalg.eigh(centred / 2, subset_by_index=(n - 2, n - 1))
    points = (vectors * np.sqrt(np.abs(values)))[:, ::-1]
    points += np.random.default_rng(0).normal(0, 0.05, (n, 2))  # twins would never part

    pull = np.divide(1, squares, out=np.zeros((n, n)), where=squares > 0)
    solver = scipy.linalg.cho_factor(np.diag(pull.sum(axis=1)) - pull + 1 / n)
    pull *= wanted
    for _ in range(ROUNDS):
        push = pull / np.maximum(cdist(points, points), 1e-9)
        forces = push.sum(axis=1)[:, None] * points - push @ points
        points = scipy.linalg.cho_solve(solver, forces, check_finite=False)
    return points - points.min(axis=0)
