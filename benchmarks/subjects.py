"""The matrices that benchmarks ask for by name, each built and loaded once, and pairs in them."""

import functools

import numpy as np
import pytest

import gpugraph as gg
from benchmarks import graphs
from tests import reference

GPU_BUILT_SCALE = 20  # from here on, NumPy would take minutes
SHAPES = {"path": 10**6, "star": 10**6, "two_hubs": 10**6, "clique": 3000}
SHAPES |= {"chain": 10**6, "dag": 10**6, "two_cycles": 2 * 10**6}


@functools.cache
def matrix_of(name):
    shape, _, size = name.partition(":")
    if shape in SHAPES:
        matrix = getattr(reference, shape)(int(size or SHAPES[shape]))
        return reference.with_weights(matrix, np.arange(1, 256), dtype=np.float32)
    if name.endswith("+wide"):
        matrix = matrix_of(name.removesuffix("+wide")).copy()
        matrix.data = np.logspace(-6, 6, 255, dtype=np.float32)[matrix.data.astype(np.uint8) - 1]
        return matrix
    is_large = int(name[-2:]) >= GPU_BUILT_SCALE
    return graphs.build(name, pytest.importorskip("cupy") if is_large else np)


@functools.cache
def graph_of(name, device):
    return gg.Graph(matrix_of(name), device=device)


def two_steps_apart(matrix, sources, count):
    """Two rows of `count` vertices. Each pair has a common neighbour, as few random pairs do."""
    return gg.random_walks(matrix, np.resize(sources, count), 2, weighted=False)[:, ::2].T.copy()
