"""How each kind of result becomes a table, and which of its lines are printed first."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from gpugraph import Graph
from gpugraph.algos.catalog import Command, Kind

Columns = tuple[np.ndarray, ...]
Ranking = tuple[np.ndarray, dict[str, np.ndarray]]  # the lines to print, and further columns


class Presentation(NamedTuple):
    keys: tuple[str, ...]  # the names of the columns that say what each line is about
    tabulate: Callable[[Graph, Any], Columns]  # the keys and then the values, from the result
    rank: Callable[[np.ndarray], Ranking]  # from the first column of values
    summarise: Callable[[Any], str] | None = None  # from the result


def header_of(command: Command) -> list[str]:
    return [*PRESENTATIONS[command.result].keys, *command.columns.split(",")]


def _by_vertex(graph: Graph, values: np.ndarray) -> Columns:
    return graph.ids, values


def _by_edge(graph: Graph, matrix: sp.csr_array) -> Columns:
    """A line for each edge. An undirected one is listed once."""
    entries = matrix.tocoo()
    once = graph.directed | (entries.row <= entries.col)
    return graph.ids[entries.row[once]], graph.ids[entries.col[once]], entries.data[once]


def _authorities_and_hubs(graph: Graph, scores: Any) -> Columns:
    return graph.ids, scores.authorities, scores.hubs


def _scalar(graph: Graph, value: float) -> Columns:
    return (np.array([value]),)


def _predecessor_ids(graph: Graph, rows: np.ndarray) -> Columns:
    return graph.ids, np.where(rows < 0, "", graph.ids[rows].astype(object))


def _labels(graph: Graph, communities: Any) -> Columns:
    return graph.ids, communities.labels


def _roles(graph: Graph, clusters: Any) -> Columns:
    names = np.array(["border", "core", "hub", "outlier"], object)
    roles = np.select([clusters.cores, clusters.hubs, clusters.outliers], [1, 2, 3])
    return graph.ids, clusters.labels, names[roles]


def _by_eps(graph: Graph, sweep: Any) -> Columns:
    return sweep.eps, sweep.modularity, sweep.n_clusters, sweep.n_hubs, sweep.n_outliers


def _highest(scores: np.ndarray) -> Ranking:
    # Equal scores differ in their last bits from run to run; ties should still keep row order.
    fractions, exponents = np.frexp(scores)
    return np.argsort(-np.ldexp(fractions.round(11), exponents), kind="stable"), {}


def _nearest(distances: np.ndarray) -> Ranking:
    reached = np.flatnonzero((distances >= 0) & (distances < np.inf))
    return reached[np.argsort(distances[reached], kind="stable")], {}


def _not_blank(ids: np.ndarray) -> Ranking:
    return np.flatnonzero(ids != ""), {}


def _largest(labels: np.ndarray) -> Ranking:
    """The first vertex of each group, with the group's size. A label of -1 is no group."""
    _, first, group, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    first = first[np.argsort(-sizes, kind="stable")]
    return first[labels[first] >= 0], {"size": sizes[group]}


def _triangle_total(counts: np.ndarray) -> str:
    return _counted(counts.sum() // 3, "triangle", "triangles")


def _forest_total(forest: sp.csr_array) -> str:
    edges = _counted(forest.nnz // 2, "edge", "edges")
    return f"{edges}, weighing {forest.data.sum(dtype=float) / 2:,.10g} in all"


def _community_totals(communities: Any) -> str:
    count = _counted(communities.labels.max(initial=-1) + 1, "community", "communities")
    return f"{count}, with modularity {communities.modularity:.6f}"


def _role_totals(clusters: Any) -> str:
    count = _counted(clusters.labels.max(initial=-1) + 1, "cluster", "clusters")
    hubs = _counted(clusters.hubs.sum(), "hub", "hubs")
    outliers = _counted(clusters.outliers.sum(), "outlier", "outliers")
    return f"{count}, {hubs} and {outliers}"


def _counted(count: int, singular: str, plural: str) -> str:
    return f"{count:,} {singular if count == 1 else plural}"


PRESENTATIONS = {
    Kind.PER_VERTEX: Presentation(("id",), _by_vertex, _highest),
    Kind.PER_EDGE: Presentation(("source", "target"), _by_edge, _highest),
    Kind.FOREST: Presentation(("source", "target"), _by_edge, _highest, _forest_total),
    Kind.HITS: Presentation(("id",), _authorities_and_hubs, _highest),
    Kind.SCALAR: Presentation((), _scalar, _highest),
    Kind.DISTANCES: Presentation(("id",), _by_vertex, _nearest),
    Kind.PREDECESSORS: Presentation(("id",), _predecessor_ids, _not_blank),
    Kind.TRIANGLES: Presentation(("id",), _by_vertex, _highest, _triangle_total),
    Kind.LABELS: Presentation(("id",), _by_vertex, _largest),
    Kind.COMMUNITIES: Presentation(("id",), _labels, _largest, _community_totals),
    Kind.SCAN_CLUSTERS: Presentation(("id",), _roles, _largest, _role_totals),
    Kind.SCAN_SWEEP: Presentation(("eps",), _by_eps, _highest),
}
