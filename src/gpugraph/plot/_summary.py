"""What is drawn: a dot for each vertex, or for each community of a large graph."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

import gpugraph as gg
from gpugraph.runtime.arrays import to_host

MAX_GROUPS = 60  # more dots than this hide each other
EDGES_PER_GROUP = 3  # communities nearly all touch, so each shows only its strongest edges


class Dots(NamedTuple):
    edges: sp.csr_array
    positions: np.ndarray | None
    scores: np.ndarray | None
    codes: np.ndarray | None  # the position of each dot's label among the distinct ones, or -1
    sizes: np.ndarray | None = None  # the vertices in each, if they are groups
    representatives: np.ndarray | None = None  # one of them, to name it by
    caption: str = ""


def summarised(graph: gg.Graph, dots: Dots) -> Dots:
    """A dot for each of the largest groups: the labels' if there are any, else Leiden's."""
    groups = dots.codes
    kind = "groups"
    if groups is None:
        if graph.directed:
            graph = gg.Graph(dots.edges, directed=False, device=graph.device)
        groups = to_host(gg.leiden(graph, weighted=False).labels)
        kind = "communities"
    sizes = np.bincount(groups[groups >= 0])
    largest = np.argsort(-sizes, kind="stable")[:MAX_GROUPS]
    dot_of = np.full(len(sizes) + 1, -1)  # by group; the last item serves the label -1
    dot_of[largest] = np.arange(len(largest))
    rows = np.flatnonzero(dot_of[groups] >= 0)
    dot_of_row = dot_of[groups[rows]]
    belongs = sp.csr_array(
        (np.ones(len(rows)), (dot_of_row, rows)), shape=(len(largest), len(groups))
    )

    def means(values: np.ndarray) -> np.ndarray:
        is_known = np.isfinite(values)
        with np.errstate(invalid="ignore"):
            return (belongs @ np.where(is_known, values, 0)) / (belongs @ is_known)

    rank = np.diff(dots.edges.indptr) if dots.scores is None else np.nan_to_num(dots.scores)
    by_rank = np.argsort(-rank[rows], kind="stable")
    representatives = rows[by_rank[np.unique(dot_of_row[by_rank], return_index=True)[1]]]
    count = (
        f"{len(largest)} largest of {len(sizes):,}" if len(largest) < len(sizes) else len(largest)
    )
    return Dots(
        edges=_strongest((belongs @ dots.edges @ belongs.T).toarray()),
        positions=None if dots.positions is None else means(dots.positions),
        scores=None if dots.scores is None else means(dots.scores),
        codes=None if dots.codes is None else largest,
        sizes=sizes[largest],
        representatives=representatives,
        caption=f"{kind}: {count}, with {len(rows):,} of {len(groups):,} vertices",
    )


def _strongest(counts: np.ndarray) -> sp.csr_array:
    """The counts of edges between groups, keeping only each group's highest."""
    counts = counts + counts.T
    np.fill_diagonal(counts, 0)
    is_kept = np.zeros(counts.shape, bool)
    np.put_along_axis(is_kept, np.argsort(-counts, axis=1)[:, :EDGES_PER_GROUP], True, axis=1)
    return sp.csr_array(counts * (is_kept | is_kept.T))
