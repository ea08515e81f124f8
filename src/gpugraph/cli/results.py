"""How each kind of result becomes a table, and which of its lines are printed first."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from gpugraph import Graph
from gpugraph.algos.catalog import Command, Kind
from gpugraph.io.scores import Column
from gpugraph.io.vertex_tables import KnownLabels

Columns = tuple[Column, ...]
Ranking = tuple[np.ndarray | range, dict[str, np.ndarray]]  # lines to print, and further columns

STEP = " > "  # between the ids of a route or a walk


class Presentation(NamedTuple):
    keys: tuple[str, ...]  # the names of the columns that say what each line is about
    tabulate: Callable[..., Columns]  # the keys and then the values, from the graph and the result
    rank: Callable[[Any], Ranking]  # from the first column of values
    summarise: Callable[[Any], str] | None = None  # from the result
    needs: tuple[str, ...] = ()  # the call's arguments that `tabulate` takes too, or None for each


def header_of(command: Command) -> list[str]:
    return [*PRESENTATIONS[command.result].keys, *command.columns.split(",")]


def table_of(
    command: Command, graph: Graph, result: Any, arguments: Mapping[str, Any]
) -> dict[str, Column]:
    """The result of the call with these arguments, as named columns."""
    presentation = PRESENTATIONS[command.result]
    header = header_of(command)
    if command.result is Kind.PER_VALUE:
        header = [*presentation.keys, *arguments["values"].columns]
    cells = presentation.tabulate(graph, result, *map(arguments.get, presentation.needs))
    return dict(zip(header, cells, strict=True))


def _by_vertex(graph: Graph, values: np.ndarray) -> Columns:
    return graph.ids, values


def _by_source(graph: Graph, scores: np.ndarray) -> Columns:
    is_scored = ~np.isnan(scores)
    return graph.ids[is_scored], scores[is_scored]


def _by_value(graph: Graph, sums: np.ndarray) -> Columns:
    return graph.ids, *sums.T


def _by_pair(graph: Graph, matrix: np.ndarray, sources: Any, targets: Any) -> Columns:
    """A line for each cell. The ids are repeated only as views, to spare memory."""
    ends = _ids_of(graph, sources)[:, None], _ids_of(graph, targets)
    return *(np.broadcast_to(ids, matrix.shape).flat for ids in ends), matrix.ravel()


def _by_near_pair(graph: Graph, matrix: sp.csr_array, sources: Any) -> Columns:
    starts = _ids_of(graph, sources).repeat(np.diff(matrix.indptr))
    return starts, graph.ids[matrix.indices], matrix.data


def _by_best_pair(graph: Graph, matrix: sp.csr_array, sources: Any, seeds: Any) -> Columns:
    """Source by source, and the best first."""
    starts, partners, scores = _by_near_pair(graph, matrix, seeds if sources is None else sources)
    best_first = np.asarray(_highest(matrix.data)[0])
    order = best_first[np.argsort(matrix.tocoo().row[best_first], kind="stable")]
    return starts, partners[order], scores[order]


def _by_given_pair(graph: Graph, scores: np.ndarray, u: np.ndarray, v: np.ndarray) -> Columns:
    return graph.ids[u], graph.ids[v], scores


def _by_walk(graph: Graph, walks: np.ndarray) -> Columns:
    return graph.ids[walks[:, 0]], _as_steps(graph, (walk[walk >= 0] for walk in walks))


def _by_route(graph: Graph, routes: Any, origins: np.ndarray, destinations: np.ndarray) -> Columns:
    steps = _as_steps(graph, (routes[i] for i in range(len(routes))))
    return graph.ids[origins], graph.ids[destinations], routes.lengths, steps


def _as_steps(graph: Graph, paths: Iterable[np.ndarray]) -> np.ndarray:
    return np.fromiter((STEP.join(map(str, graph.ids[rows].tolist())) for rows in paths), object)


def _ids_of(graph: Graph, rows: np.ndarray | None) -> np.ndarray:
    return graph.ids if rows is None else graph.ids[rows]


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


def _named_labels(graph: Graph, labels: np.ndarray, fixed: KnownLabels | None) -> Columns:
    """If the labels spread from a table of names, they get those again. -1 is then a blank."""
    if fixed is None or fixed.names is None:
        return graph.ids, labels
    return graph.ids, np.array([*fixed.names, ""], object)[labels]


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


def _in_order(values: np.ndarray) -> Ranking:
    return range(len(values)), {}


def _not_blank(ids: np.ndarray) -> Ranking:
    return np.flatnonzero(ids != ""), {}


def _largest(labels: np.ndarray) -> Ranking:
    """The first vertex of each group, with the group's size. -1 or a blank is no group."""
    _, first, group, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    first = first[np.argsort(-sizes, kind="stable")]
    return first[labels[first] != ("" if labels.dtype == object else -1)], {"size": sizes[group]}


def _triangle_total(counts: np.ndarray) -> str:
    return _counted(counts.sum() // 3, "triangle", "triangles")


def _forest_total(forest: sp.csr_array) -> str:
    edges = _counted(forest.nnz // 2, "edge", "edges")
    return f"{edges}, weighing {forest.data.sum(dtype=float) / 2:,.10g} in all"


def _route_totals(routes: Any) -> str:
    found = np.count_nonzero(routes.lengths < np.inf)
    return f"routes for {found:,} of {_counted(len(routes), 'pair', 'pairs')}"


def _community_totals(communities: Any) -> str:
    count = _counted(communities.labels.max(initial=-1) + 1, "community", "communities")
    totals = f"{count}, with modularity {communities.modularity:.6f}"
    if communities.quality != communities.modularity:
        totals += f" and quality {communities.quality:,.10g}"
    return totals


def _role_totals(clusters: Any) -> str:
    count = _counted(clusters.labels.max(initial=-1) + 1, "cluster", "clusters")
    hubs = _counted(clusters.hubs.sum(), "hub", "hubs")
    outliers = _counted(clusters.outliers.sum(), "outlier", "outliers")
    return f"{count}, {hubs} and {outliers}"


def _counted(count: int, singular: str, plural: str) -> str:
    return f"{count:,} {singular if count == 1 else plural}"


PRESENTATIONS = {
    Kind.PER_VERTEX: Presentation(("id",), _by_vertex, _highest),
    Kind.PER_SOURCE: Presentation(("id",), _by_source, _highest),
    Kind.PER_VALUE: Presentation(("id",), _by_value, _highest),
    Kind.PER_EDGE: Presentation(("source", "target"), _by_edge, _highest),
    Kind.FOREST: Presentation(("source", "target"), _by_edge, _highest, _forest_total),
    Kind.HITS: Presentation(("id",), _authorities_and_hubs, _highest),
    Kind.SCALAR: Presentation((), _scalar, _highest),
    Kind.DISTANCES: Presentation(("id",), _by_vertex, _nearest),
    Kind.DISTANCE_MATRIX: Presentation(
        ("source", "target"), _by_pair, _in_order, needs=("sources", "targets")
    ),
    Kind.NEAR_PAIRS: Presentation(
        ("source", "target"), _by_near_pair, _in_order, needs=("sources",)
    ),
    Kind.ROUTES: Presentation(
        ("origin", "destination"), _by_route, _in_order, _route_totals, ("origins", "destinations")
    ),
    Kind.BEST_PAIRS: Presentation(
        ("source", "target"), _by_best_pair, _in_order, needs=("sources", "seeds")
    ),
    Kind.PER_PAIR: Presentation(("source", "target"), _by_given_pair, _in_order, needs=("u", "v")),
    Kind.WALKS: Presentation(("start",), _by_walk, _in_order),
    Kind.POSITIONS: Presentation(("id",), _by_value, _in_order),
    Kind.PREDECESSORS: Presentation(("id",), _predecessor_ids, _not_blank),
    Kind.TRIANGLES: Presentation(("id",), _by_vertex, _highest, _triangle_total),
    Kind.LABELS: Presentation(("id",), _named_labels, _largest, needs=("fixed",)),
    Kind.COMMUNITIES: Presentation(("id",), _labels, _largest, _community_totals),
    Kind.SCAN_CLUSTERS: Presentation(("id",), _roles, _largest, _role_totals),
    Kind.SCAN_SWEEP: Presentation(("eps",), _by_eps, _highest),
}
