"""Triangles, similarities, SCAN and communities."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import gpugraph as gg
from gpugraph.algos.communities import detection as communities
from gpugraph.algos.intersections import counting as _counting
from gpugraph.algos.intersections import triangles
from gpugraph.cli.commands.base import Add, Command, by_edge, counted, highest, largest, picked
from gpugraph.io.scores import read_labels


def _triangles(graph: gg.Graph, given: Namespace) -> np.ndarray:
    return gg.triangles(graph, **picked(given))


def _all_triangles(counts: np.ndarray) -> str:
    return counted(counts.sum() // 3, "triangle")


def _clustering(graph: gg.Graph, given: Namespace) -> np.ndarray:
    return gg.clustering(graph, **picked(given))


def _counting_option(add: Add) -> None:
    add("--method", choices=_counting.METHODS, default="auto")


def _common_neighbors(graph: gg.Graph, given: Namespace) -> tuple[np.ndarray, ...]:
    return by_edge(graph, gg.common_neighbors(graph, **picked(given, "method")))


def _similarity_options(add: Add) -> None:
    add("--measure", choices=triangles.MEASURES, default="jaccard", help="default: jaccard")
    _counting_option(add)


def _similarity(graph: gg.Graph, given: Namespace) -> tuple[np.ndarray, ...]:
    return by_edge(graph, gg.similarity(graph, given.measure, **picked(given, "method")))


def _scan_options(add: Add, **eps: Any) -> None:
    least = "the least similarity of a similar edge, up to 1"
    add("--eps", type=float, help=least, **eps or {"required": True})
    add("--mu", type=int, required=True, help="similar neighbours of a core, counting itself")
    _counting_option(add)


def _scan(graph: gg.Graph, given: Namespace) -> tuple[np.ndarray, np.ndarray]:
    found = gg.scan(graph, given.eps, given.mu, **picked(given, "method"))
    roles = np.array(["border", "core", "hub", "outlier"], object)
    return found.labels, roles[np.select([found.cores, found.hubs, found.outliers], [1, 2, 3])]


def _all_roles(labels: np.ndarray, roles: np.ndarray) -> str:
    outside = [counted(np.count_nonzero(roles == role), role) for role in ("hub", "outlier")]
    return f"{counted(labels.max(initial=-1) + 1, 'cluster')}, {' and '.join(outside)}"


def _sweep(graph: gg.Graph, given: Namespace) -> tuple[np.ndarray, ...]:
    found = gg.ScanIndex(graph, **picked(given, "method")).sweep(given.eps, given.mu)
    return found.eps, found.modularity, found.n_clusters, found.n_hubs, found.n_outliers


def _objective_options(add: Add) -> None:
    add("--resolution", type=float, default=1.0, help="higher gives more communities (default: 1)")
    add("--unweighted", action="store_false", dest="weighted", help="treat all edges alike")


def _modularity_options(add: Add) -> None:
    table = "a table of id and label, such as leiden -o writes"
    add("--labels", type=Path, required=True, metavar="CSV", help=table)
    _objective_options(add)


def _modularity(graph: gg.Graph, given: Namespace) -> np.ndarray:
    labels = read_labels(given.labels, graph.ids)
    score = gg.modularity(graph, labels, weighted=given.weighted, resolution=given.resolution)
    return np.array([score])


def _community_options(add: Add) -> None:
    _objective_options(add)
    add("--seed", type=int, default=0, help="the same seed gives the same answer (default: 0)")
    add("--max-levels", type=int, metavar="N", help="stop after N levels")
    add(
        "--tol",
        type=float,
        default=1e-7,
        help="gain in modularity at which to stop (default: 1e-7)",
    )
    add("--method", choices=communities.METHODS, default="auto")
    add("--batches", type=int, metavar="N", help="for --method sort (default: 8)")


def _communities(find: Callable[..., Any], graph: gg.Graph, given: Namespace) -> tuple[Any, ...]:
    names = "resolution", "weighted", "seed", "max_levels", "tol", "method", "batches"
    found = find(graph, **picked(given, *names))
    return found.labels, found.modularity


def _all_communities(labels: np.ndarray, modularity: float) -> str:
    count = labels.max(initial=-1) + 1
    return f"{count:,} communit{'y' if count == 1 else 'ies'}, with modularity {modularity:.6f}"


COMMANDS = (
    Command(
        "triangles",
        "count the triangles at each vertex",
        "--top 20",
        "triangles",
        lambda add: None,
        _triangles,
        highest,
        summarise=_all_triangles,
    ),
    Command(
        "clustering",
        "rank by clustering coefficient",
        "-o clustering.csv",
        "clustering",
        lambda add: None,
        _clustering,
        highest,
    ),
    Command(
        "common-neighbors",
        "count the triangles at each edge",
        "--top 20",
        "common_neighbors",
        _counting_option,
        _common_neighbors,
        highest,
        keys="source,target",
    ),
    Command(
        "similarity",
        "rank edges by how alike their ends' neighbours are",
        "--measure cosine",
        "similarity",
        _similarity_options,
        _similarity,
        highest,
        keys="source,target",
    ),
    Command(
        "scan",
        "find clusters, hubs and outliers",
        "--eps 0.5 --mu 3 -o roles.csv",
        "cluster,role",
        _scan_options,
        _scan,
        largest,
        summarise=_all_roles,
    ),
    Command(
        "scan-sweep",
        "rank values of SCAN's eps by modularity",
        "--eps 0.3 0.5 0.7 --mu 3",
        "modularity,clusters,hubs,outliers",
        partial(_scan_options, nargs="+", default=[k / 10 for k in range(1, 10)]),
        _sweep,
        highest,
        keys="eps",
    ),
    *(
        Command(
            find.__name__,
            purpose,
            "--resolution 2 -o labels.csv",
            "community",
            _community_options,
            partial(_communities, find),
            largest,
            summarise=_all_communities,
        )
        for find, purpose in (
            (gg.louvain, "find communities of high modularity"),
            (gg.leiden, "find connected communities of high modularity"),
        )
    ),
    Command(
        "modularity",
        "score given communities",
        "--labels labels.csv",
        "modularity",
        _modularity_options,
        _modularity,
        highest,
        keys="",
    ),
)
