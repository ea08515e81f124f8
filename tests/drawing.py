"""ForceAtlas2's forces, summed exactly, and what makes a layout good."""

from unittest import mock

import numpy as np
import scipy.sparse as sp

import gpugraph as gg
from gpugraph.algos.drawing import forceatlas2
from gpugraph.kernels.drawing.forces import Motion
from gpugraph.runtime.arrays import to_host


def exact_forces(
    matrix,
    positions,
    *,
    rows=None,
    node_mass=None,
    scaling_ratio=2.0,
    gravity=1.0,
    strong_gravity=False,
    linlog=False,
    distributed_action=False,
):
    """On each of `rows` of an undirected graph without loops, as x + iy."""
    z = positions.astype(float) @ [1, 1j]
    rows = np.arange(len(z)) if rows is None else rows
    mass = np.diff(matrix.indptr) + 1 if node_mass is None else node_mass
    apart = z[rows, None] - z
    distance = np.where(apart == 0, 1, abs(apart))
    pull = (matrix[rows].toarray() * apart * (np.log1p(distance) / distance) ** linlog).sum(axis=1)
    out = z[rows] - np.average(z, weights=mass)
    field = scaling_ratio * (apart / distance**2) @ mass
    field -= gravity * (out if strong_gravity else out / abs(out))
    return mass[rows] * field - pull / mass[rows] ** distributed_action


def first_forces(graph, positions, **options):
    """The forces of a layout's first iteration, as x + iy."""
    with mock.patch.object(forceatlas2, "Motion", record := Recorder()):
        gg.layout(graph, iterations=1, initial=positions, **options)
    return to_host(record.motion.force).astype(float) @ [1, 1j]


class Recorder:
    def __call__(self, *arguments, **fields):
        self.motion = Motion(*arguments, **fields)
        return self.motion


def separation(matrix, positions):
    """The median distance between any two vertices, over that between the ends of an edge."""
    tails, heads = sp.coo_array(matrix).coords
    others = np.random.default_rng(0).permutation(heads)
    apart = (np.hypot(*(positions[tails] - positions[ends]).T) for ends in (others, heads))
    return np.divide(*map(np.median, apart))
