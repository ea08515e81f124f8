"""Eigenvector centrality and HITS, each of which is the dominant eigenvector of a matrix.

For HITS that is [[0, A], [A.T, 0]], whose eigenvector holds the hubs and then the authorities.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.ranking.convergence import checked_limits, not_converged
from gpugraph.algos.ranking.power import Matrix, dominant_vector
from gpugraph.algos.runner import run_driver, without_running
from gpugraph.algos.weights import unequal_weights
from gpugraph.graph import html
from gpugraph.graph.arguments import check_flag, check_progress
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.runtime.arrays import Array

__all__ = ["eigenvector", "hits"]


@dataclass(frozen=True, eq=False, repr=False)
class Hits:
    """Each row's score as one of the `hubs` and of the `authorities`. Pickles name this class."""

    hubs: Any
    authorities: Any

    def __repr__(self) -> str:
        return f"<gpugraph result: hubs and authorities of {len(self.hubs):,} vertices>"

    def _repr_html_(self) -> str:
        facts = {f"{name}[:]": html.first_few(scores) for name, scores in vars(self).items()}
        return html.card("gpugraph result", dict(facts))


@collective
def eigenvector(
    graph: GraphLike,
    *,
    weighted: bool = True,
    tol: float = 1e-6,
    max_iter: int = 10_000,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """Eigenvector centrality: each vertex scores in proportion to those with an edge to it.

    Parameters
    ----------
    graph : Graph, or any matrix that `Graph` takes
    weighted : bool
        Count each edge by its weight, which must be finite and not negative.
    tol : float
        About how far the scores may lie from the exact ones, as a Euclidean distance. With 0,
        `max_iter` iterations run.
    max_iter : int
        If these do not reach `tol`, a ValueError is raised. Its ``last_iterate`` holds the scores.
    progress, directed, device
        As for `pagerank`.

    Returns
    -------
    float64 array
        One score per row. None is negative, and their squares sum to 1.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.eigenvector(gg.Graph.from_edges([0, 1], [1, 2])).round(3).tolist()
    [0.5, 0.707, 0.5]
    """
    check_flag("weighted", weighted)
    check_progress(progress)
    tol, max_iter = checked_limits(tol, max_iter)
    placed = as_placed(graph, directed, device)
    if not placed.n_vertices:
        return without_running(placed, np.zeros(0))

    def driver(call: Call) -> tuple[Array, bool]:
        weights = unequal_weights(call, "eigenvector centrality") if weighted else None
        return dominant_vector(Matrix(call, weights), tol, max_iter)

    kind = "eigenvector", weighted
    scores, converged = run_driver(placed, driver, driver, kind=kind, progress=progress)
    if tol and not converged:
        raise not_converged("eigenvector centrality", tol, max_iter, scores)
    return scores


@collective
def hits(
    graph: GraphLike,
    *,
    weighted: bool = True,
    tol: float = 1e-6,
    max_iter: int = 10_000,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> Hits:
    """HITS: a good hub has arcs to good authorities, and a good authority has arcs from good hubs.

    The arguments are those of `eigenvector`, which gives both scores of an undirected graph.

    Returns
    -------
    result
        With ``hubs`` and ``authorities``, each a float64 array that sums to 1.

    Examples
    --------
    >>> import gpugraph as gg
    >>> found = gg.hits(gg.Graph.from_edges([0, 1, 1], [2, 2, 3], directed=True))
    >>> found.hubs.round(3).tolist(), found.authorities.round(3).tolist()
    ([0.382, 0.618, 0.0, 0.0], [0.0, 0.0, 0.618, 0.382])
    """
    check_flag("weighted", weighted)
    check_progress(progress)
    tol, max_iter = checked_limits(tol, max_iter)
    placed = as_placed(graph, directed, device)
    n = placed.n_vertices
    if not n:
        return without_running(placed, Hits(np.zeros(0), np.zeros(0)))

    def driver(call: Call) -> tuple[Hits, bool]:
        weights = unequal_weights(call, "HITS") if weighted else None
        matrix = Matrix(call, weights, "sides" if placed.directed else "out")
        vector, converged = dominant_vector(matrix, tol, max_iter)
        return Hits(*(half / float(half.sum()) for half in (vector[:n], vector[-n:]))), converged

    scores, converged = run_driver(
        placed, driver, driver, kind=("hits", weighted), progress=progress
    )
    if tol and not converged:
        raise not_converged("HITS", tol, max_iter, scores)
    return scores
