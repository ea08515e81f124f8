"""What is drawn: a dot for each vertex, or for each community of a large graph."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

import gpugraph as gg

MAX_GROUPS = 60  # more dots than this hide each other
LINKS_PER_GROUP = 3  # communities nearly all touch, so each shows only its strongest links


class Dots(NamedTuple):
    links: sp.csr_array
    places: np.ndarray | None
    scores: np.ndarray | None
    codes: np.ndarray | None  # of the labels, or -1
    sizes: np.ndarray | None = None  # the vertices in each, if they are groups
    members: np.ndarray | None = None  # one of them, to name it by
    caption: str = ""


def summarised(graph: gg.Graph, dots: Dots) -> Dots:
    """The labels are the groups, if there are any. Otherwise Leiden finds some."""
    groups, kind = dots.codes, "groups"
    if groups is None:
        if graph.directed:
            graph = gg.Graph(dots.links, directed=False, device=graph.device)
        groups, kind = gg.leiden(graph, weighted=False).labels, "communities"
    sizes = np.bincount(groups[groups >= 0])
    kept = np.argsort(-sizes, kind="stable")[:MAX_GROUPS]
    dot_of = np.full(len(sizes) + 1, -1)
    dot_of[kept] = np.arange(len(kept))
    rows = np.flatnonzero(dot_of[groups] >= 0)
    own = dot_of[groups[rows]]
    belongs = sp.csr_array((np.ones(len(rows)), (own, rows)), shape=(len(kept), len(groups)))

    def means(values: np.ndarray) -> np.ndarray:
        is_known = np.isfinite(values)
        with np.errstate(invalid="ignore"):
            return (belongs @ np.where(is_known, values, 0)) / (belongs @ is_known)

    rank = np.diff(dots.links.indptr) if dots.scores is None else np.nan_to_num(dots.scores)
    by_rank = np.argsort(-rank[rows], kind="stable")
    members = rows[by_rank[np.unique(own[by_rank], return_index=True)[1]]]
    count = f"{len(kept)} largest of {len(sizes):,}" if len(kept) < len(sizes) else len(kept)
    return Dots(
        _strongest((belongs @ dots.links @ belongs.T).toarray()),
        None if dots.places is None else means(dots.places),
        None if dots.scores is None else means(dots.scores),
        None if dots.codes is None else kept,
        sizes[kept],
        members,
        f"{kind}: {count}, with {len(rows):,} of {len(groups):,} vertices",
    )


def _strongest(counts: np.ndarray) -> sp.csr_array:
    counts = counts + counts.T
    np.fill_diagonal(counts, 0)
    is_kept = np.zeros(counts.shape, bool)
    np.put_along_axis(is_kept, np.argsort(-counts, axis=1)[:, :LINKS_PER_GROUP], True, axis=1)
    return sp.csr_array(counts * (is_kept | is_kept.T))
