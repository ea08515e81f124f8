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

ITERATIONS = 60  # later ones move vertices by less than their markers' width


def stress_layout(edges: sp.csr_array) -> np.ndarray:
    """Each vertex's x and y. Components are set in rows, the largest first; small ones shrink."""
    lengths = _lengths(edges)
    count, labels = csgraph.connected_components(lengths, directed=False)
    members = sorted((np.flatnonzero(labels == one) for one in range(count)), key=len, reverse=True)
    drawings = []
    boxes = []  # the width and height of each drawing, with a margin
    for rows in members:
        scale = max(len(rows) / len(members[0]), 0.1) ** 0.5
        drawings.append(_component(lengths[rows][:, rows]) * scale)
        boxes.append(drawings[-1].max(axis=0) + 0.6 * scale)
    width = max([1.2 * np.sqrt(sum(box.prod() for box in boxes)), *(box[0] for box in boxes)])
    positions = np.zeros((len(labels), 2))
    x = y = row_height = 0.0
    for rows, points, (box_width, box_height) in zip(members, drawings, boxes, strict=True):
        if x + box_width > width:
            y += row_height
            x = row_height = 0.0
        positions[rows] = np.add(points, (x, y)) * (1, -1)
        x += box_width
        row_height = max(row_height, box_height)
    return positions


def _lengths(edges: sp.csr_array) -> sp.csr_array:
    """Edge lengths: shorter the more neighbours the ends share, to draw communities together."""
    is_near = (edges + edges.T).toarray() > 0
    neighborhoods = (is_near | np.eye(len(is_near), dtype=bool)).astype(np.float32)
    neighborhoods /= np.sqrt(neighborhoods.sum(axis=1, keepdims=True))
    return sp.csr_array(is_near * np.exp(0.5 - 2 * (neighborhoods @ neighborhoods.T)), dtype=float)


def _component(lengths: sp.csr_array) -> np.ndarray:
    """The coordinates of one connected component, starting from 0 on both axes."""
    if (n := lengths.shape[0]) < 3:
        return np.array([(0, 0), (0.5, 0)])[:n]
    distances = csgraph.shortest_path(lengths, "D", directed=False)
    squares = distances**2
    centred = squares.mean(axis=0) + squares.mean(axis=1)[:, None] - squares.mean() - squares
    values, vectors = scipy.linalg.eigh(centred / 2, subset_by_index=(n - 2, n - 1))
    if len(values) < 2:  # LAPACK can miss a subset of equal eigenvalues, such as a star's
        values, vectors = (part[..., -2:] for part in scipy.linalg.eigh(centred / 2, driver="evd"))
    points = (vectors * np.sqrt(np.abs(values)))[:, ::-1]
    points += np.random.default_rng(0).normal(0, 0.05, (n, 2))  # to part equal points

    pull = np.divide(1, squares, out=np.zeros((n, n)), where=squares > 0)
    solver = scipy.linalg.cho_factor(np.diag(pull.sum(axis=1)) - pull + 1 / n)
    pull *= distances
    for _ in range(ITERATIONS):
        push = pull / np.maximum(cdist(points, points), 1e-9)
        forces = push.sum(axis=1)[:, None] * points - push @ points
        points = scipy.linalg.cho_solve(solver, forces, check_finite=False)
    return points - points.min(axis=0)
