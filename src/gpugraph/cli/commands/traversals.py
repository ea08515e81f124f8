"""Paths, PageRank and components."""

from __future__ import annotations

from argparse import Namespace

import numpy as np

import gpugraph as gg
from gpugraph.algos.programs import engines as _engines
from gpugraph.cli.commands.base import Add, Command, Ranking, highest, largest, picked, rows_named


def _method_option(add: Add) -> None:
    add("--method", choices=_engines.METHODS, default="auto")


def _source_option(add: Add) -> None:
    purpose = "where paths start; of several, the nearest"
    add("--source", "--sources", nargs="+", required=True, metavar="ID", help=purpose)


def _distance_options(add: Add) -> None:
    _source_option(add)
    _method_option(add)


def _bfs(graph: gg.Graph, given: Namespace) -> np.ndarray:
    return gg.bfs(graph, rows_named(graph, given.source), **picked(given, "method"))


def _sssp(graph: gg.Graph, given: Namespace) -> np.ndarray:
    return gg.sssp(graph, rows_named(graph, given.source), **picked(given, "method"))


def _predecessors_options(add: Add) -> None:
    _source_option(add)
    add("--unweighted", action="store_false", dest="weighted", help="count edges, not weights")


def _predecessors(graph: gg.Graph, given: Namespace) -> np.ndarray:
    rows = gg.predecessors(graph, rows_named(graph, given.source), **picked(given, "weighted"))
    return np.where(rows < 0, "", graph.ids[rows].astype(object))


def _pagerank_options(add: Add) -> None:
    add("--alpha", type=float, default=0.85, help="the chance of following an edge (default: 0.85)")
    add("--unweighted", action="store_false", dest="weighted", help="treat all edges alike")
    add("--personalization", nargs="+", metavar="ID", help="restart only at these vertices")
    add("--tol", type=float, default=1e-6, help="total change at which to stop (default: 1e-6)")
    add("--max-iter", type=int, default=200, metavar="N", help="default: 200")
    _method_option(add)


def _pagerank(graph: gg.Graph, given: Namespace) -> np.ndarray:
    restart = given.personalization and dict.fromkeys(rows_named(graph, given.personalization), 1)
    options = picked(given, "alpha", "weighted", "tol", "max_iter", "method")
    return gg.pagerank(graph, personalization=restart, **options)


def _components(graph: gg.Graph, given: Namespace) -> np.ndarray:
    return gg.connected_components(graph, **picked(given, "method"))


def _nearest(distances: np.ndarray) -> Ranking:
    reached = np.flatnonzero((distances >= 0) & (distances < np.inf))
    return reached[np.argsort(distances[reached], kind="stable")], {}


def _present(ids: np.ndarray) -> Ranking:
    return np.flatnonzero(ids != ""), {}


COMMANDS = (
    Command(
        "pagerank",
        "rank by PageRank",
        "--directed --personalization ann",
        "pagerank",
        _pagerank_options,
        _pagerank,
        highest,
    ),
    Command(
        "bfs",
        "count the edges from a source",
        "--source ann",
        "depth",
        _distance_options,
        _bfs,
        _nearest,
    ),
    Command(
        "sssp",
        "add up weights from a source",
        "--source ann bo",
        "distance",
        _distance_options,
        _sssp,
        _nearest,
    ),
    Command(
        "predecessors",
        "find the vertex before each on a shortest path",
        "--source ann -o tree.csv",
        "predecessor",
        _predecessors_options,
        _predecessors,
        _present,
    ),
    Command(
        "components",
        "find the connected components",
        "-o components.csv",
        "component",
        _method_option,
        _components,
        largest,
        ("connected-components",),
    ),
)
