"""Hypothesis strategies that several tests share."""

import numpy as np
import scipy.sparse as sp
from hypothesis import strategies as st


@st.composite
def weighted_matrices(draw, weights=(0, 0.1, 0.2, 0.3, 1, 7)):
    """Up to 24 vertices, directed or not, with loops, ties and stored zeros."""
    n = draw(st.integers(1, 24))
    ends = st.tuples(st.integers(0, n - 1), st.integers(0, n - 1))
    edges = draw(st.dictionaries(ends, st.sampled_from(weights), max_size=60))
    if draw(st.booleans()):
        edges = {(min(edge), max(edge)): weight for edge, weight in edges.items()}
        edges |= {edge[::-1]: weight for edge, weight in edges.items()}
    coordinates = np.array(list(edges), np.int32).reshape(-1, 2).T
    return sp.csr_array((np.array(list(edges.values()), float), tuple(coordinates)), shape=(n, n))


@st.composite
def clustered_matrices(draw):
    """Undirected, up to 24 vertices: overlapping cliques and stray edges, loops among them."""
    n = draw(st.integers(1, 24))
    vertices, dense = st.integers(0, n - 1), np.zeros((n, n), bool)
    for members in draw(st.lists(st.lists(vertices, max_size=8), max_size=6)):
        dense[np.ix_(members, members)] = True
    np.fill_diagonal(dense, False)
    for u, v in draw(st.lists(st.tuples(vertices, vertices), max_size=30)):
        dense[u, v] = dense[v, u] = not dense[u, v]
    return sp.csr_array(dense)


@st.composite
def undirected_matrices(draw, weights=(0, 1e-12, 0.1, 0.2, 0.3, 1, 1, 7)):
    """The graphs of `clustered_matrices`, with weights."""
    entries = sp.coo_array(draw(clustered_matrices()))
    values = np.random.default_rng(draw(st.integers(0, 99))).choice(weights, entries.shape)
    ends = np.minimum(entries.row, entries.col), np.maximum(entries.row, entries.col)
    return sp.csr_array((values[ends], entries.coords), shape=entries.shape)
