"""The subcommands: each one's options, its call, and which results it prints first."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import gpugraph as gg
from gpugraph.algos import _counting, _engines, _searches, communities
from gpugraph.algos._course import TIE_TOL
from gpugraph.algos.closeness import DIRECTIONS

Add = Callable[..., Any]
Ranking = tuple[np.ndarray, dict[str, np.ndarray]]  # the rows to print, and further columns


class Command(NamedTuple):
    name: str
    purpose: str
    columns: str  # as in the CSV's header. `compute` returns them, then any more for `summarise`
    add_options: Callable[[Add], None]
    compute: Callable[[gg.Graph, Namespace], np.ndarray | tuple[Any, ...]]
    rank: Callable[[np.ndarray], Ranking]  # from the first column
    aliases: tuple[str, ...] = ()
    summarise: Callable[..., str] | None = None
    keys: str = "id"  # the columns before `columns`. `compute` returns any but "id" first


def _metric_options(add: Add) -> None:
    add("--weighted", action="store_true", help="take the weights as lengths, not count hops")
    add("--cutoff", type=float, metavar="LENGTH", help="ignore longer paths")


def _edge_bc_options(add: Add) -> None:
    _metric_options(add)
    ties = f"lengths within this share tie (default: {TIE_TOL})"
    add("--tie-tol", type=float, default=TIE_TOL, metavar="SHARE", help=ties)
    add("--normalized", action="store_true", help="divide by the number of pairs")
    add("--sources", nargs="+", metavar="ID", help="only these sources' share")
    add("-k", "--k", type=int, help="estimate from K sampled sources")
    add("--seed", type=int, default=0, help="fixes the sample (default: 0)")
    add("--method", choices=_searches.METHODS, default="auto")


def _bc_options(add: Add) -> None:
    _edge_bc_options(add)
    add("--endpoints", action="store_true", help="count a path for its ends too")


def _bc_arguments(graph: gg.Graph, given: Namespace) -> dict[str, Any]:
    names = "weighted", "cutoff", "tie_tol", "normalized", "k", "seed", "method"
    sources = None if given.sources is None else _rows(graph, given.sources)
    return {"sources": sources, **_picked(given, *names)}


def _bc(graph: gg.Graph, given: Namespace) -> np.ndarray:
    return gg.bc(graph, endpoints=given.endpoints, **_bc_arguments(graph, given))


def _edge_bc(graph: gg.Graph, given: Namespace) -> tuple[np.ndarray, ...]:
    """An undirected edge is listed once."""
    scores = gg.edge_bc(graph, **_bc_arguments(graph, given)).tocoo()
    listed = graph.directed | (scores.row <= scores.col)
    return graph.ids[scores.row[listed]], graph.ids[scores.col[listed]], scores.data[listed]


def _harmonic_options(add: Add) -> None:
    _metric_options(add)
    add("--direction", choices=DIRECTIONS, default="in", help="of the distances (default: in)")


def _harmonic(graph: gg.Graph, given: Namespace) -> np.ndarray:
    return gg.harmonic(graph, **_picked(given, "weighted", "cutoff", "direction"))


def _closeness_options(add: Add) -> None:
    _harmonic_options(add)
    purpose = "do not scale by the share of vertices within reach"
    add("--no-wf-improved", action="store_false", dest="wf_improved", help=purpose)


def _closeness(graph: gg.Graph, given: Namespace) -> np.ndarray:
    return gg.closeness(graph, **_picked(given, "weighted", "cutoff", "direction", "wf_improved"))


def _method_option(add: Add) -> None:
    add("--method", choices=_engines.METHODS, default="auto")


def _source_option(add: Add) -> None:
    purpose = "where paths start; of several, the nearest"
    add("--source", "--sources", nargs="+", required=True, metavar="ID", help=purpose)


def _distance_options(add: Add) -> None:
    _source_option(add)
    _method_option(add)


def _bfs(graph: gg.Graph, given: Namespace) -> np.ndarray:
    return gg.bfs(graph, _rows(graph, given.source), method=given.method)


def _sssp(graph: gg.Graph, given: Namespace) -> np.ndarray:
    return gg.sssp(graph, _rows(graph, given.source), method=given.method)


def _predecessors_options(add: Add) -> None:
    _source_option(add)
    add("--unweighted", action="store_false", dest="weighted", help="count edges, not weights")


def _predecessors(graph: gg.Graph, given: Namespace) -> np.ndarray:
    rows = gg.predecessors(graph, _rows(graph, given.source), weighted=given.weighted)
    return np.where(rows < 0, "", graph.ids[rows].astype(object))


def _pagerank_options(add: Add) -> None:
    add("--alpha", type=float, default=0.85, help="the chance of following an edge (default: 0.85)")
    add("--unweighted", action="store_false", dest="weighted", help="treat all edges alike")
    add("--personalization", nargs="+", metavar="ID", help="restart only at these vertices")
    add("--tol", type=float, default=1e-6, help="total change at which to stop (default: 1e-6)")
    add("--max-iter", type=int, default=200, metavar="N", help="default: 200")
    _method_option(add)


def _pagerank(graph: gg.Graph, given: Namespace) -> np.ndarray:
    restart = given.personalization and dict.fromkeys(_rows(graph, given.personalization), 1)
    options = _picked(given, "alpha", "weighted", "tol", "max_iter", "method")
    return gg.pagerank(graph, personalization=restart, **options)


def _components(graph: gg.Graph, given: Namespace) -> np.ndarray:
    return gg.connected_components(graph, method=given.method)


def _triangles(graph: gg.Graph, given: Namespace) -> np.ndarray:
    return gg.triangles(graph)


def _all_triangles(counts: np.ndarray) -> str:
    return _counted(counts.sum() // 3, "triangle")


def _scan_options(add: Add) -> None:
    add("--eps", type=float, required=True, help="the least similarity of a similar edge, up to 1")
    add("--mu", type=int, required=True, help="similar neighbours of a core, counting itself")
    add("--method", choices=_counting.METHODS, default="auto")


def _scan(graph: gg.Graph, given: Namespace) -> tuple[np.ndarray, np.ndarray]:
    found = gg.scan(graph, given.eps, given.mu, method=given.method)
    roles = np.array(["border", "core", "hub", "outlier"], object)
    return found.labels, roles[np.select([found.cores, found.hubs, found.outliers], [1, 2, 3])]


def _all_roles(labels: np.ndarray, roles: np.ndarray) -> str:
    outside = [_counted(np.count_nonzero(roles == role), role) for role in ("hub", "outlier")]
    return f"{_counted(labels.max(initial=-1) + 1, 'cluster')}, {' and '.join(outside)}"


def _community_options(add: Add) -> None:
    add("--resolution", type=float, default=1.0, help="higher gives more communities (default: 1)")
    add("--unweighted", action="store_false", dest="weighted", help="treat all edges alike")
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
    found = find(graph, **_picked(given, *names))
    return found.labels, found.modularity


def _all_communities(labels: np.ndarray, modularity: float) -> str:
    count = labels.max(initial=-1) + 1
    return f"{count:,} communit{'y' if count == 1 else 'ies'}, with modularity {modularity:.6f}"


def _counted(count: Any, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _highest(scores: np.ndarray) -> Ranking:
    # Equal scores differ in their last bits from run to run; ties should still keep row order.
    fractions, exponents = np.frexp(scores)
    return np.argsort(-np.ldexp(fractions.round(11), exponents), kind="stable"), {}


def _nearest(distances: np.ndarray) -> Ranking:
    reached = np.flatnonzero((distances >= 0) & (distances < np.inf))
    return reached[np.argsort(distances[reached], kind="stable")], {}


def _present(ids: np.ndarray) -> Ranking:
    return np.flatnonzero(ids != ""), {}


def _largest(labels: np.ndarray) -> Ranking:
    """The first vertex of each group. A label of -1 is no group."""
    _, first, group, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    first = first[np.argsort(-sizes, kind="stable")]
    return first[labels[first] >= 0], {"size": sizes[group]}


def _picked(given: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(given, name) for name in names}


def _rows(graph: gg.Graph, names: list[str]) -> np.ndarray:
    has_numbers = graph.ids.dtype != object
    ids = [int(n) if has_numbers and n.removeprefix("-").isdecimal() else n for n in names]
    return graph.index(list(dict.fromkeys(ids)))


COMMANDS = (
    Command("bc", "rank vertices by betweenness", "betweenness", _bc_options, _bc, _highest),
    Command(
        "edge-bc",
        "rank edges by betweenness",
        "betweenness",
        _edge_bc_options,
        _edge_bc,
        _highest,
        keys="source,target",
    ),
    Command(
        "closeness", "rank by closeness", "closeness", _closeness_options, _closeness, _highest
    ),
    Command(
        "harmonic",
        "rank by harmonic centrality",
        "harmonic",
        _harmonic_options,
        _harmonic,
        _highest,
    ),
    Command("pagerank", "rank by PageRank", "pagerank", _pagerank_options, _pagerank, _highest),
    Command("bfs", "count the edges from a source", "depth", _distance_options, _bfs, _nearest),
    Command("sssp", "add up weights from a source", "distance", _distance_options, _sssp, _nearest),
    Command(
        "predecessors",
        "find the vertex before each on a shortest path",
        "predecessor",
        _predecessors_options,
        _predecessors,
        _present,
    ),
    Command(
        "components",
        "find the connected components",
        "component",
        _method_option,
        _components,
        _largest,
        ("connected-components",),
    ),
    Command(
        "triangles",
        "count the triangles at each vertex",
        "triangles",
        lambda add: None,
        _triangles,
        _highest,
        summarise=_all_triangles,
    ),
    Command(
        "scan",
        "find clusters, hubs and outliers",
        "cluster,role",
        _scan_options,
        _scan,
        _largest,
        summarise=_all_roles,
    ),
    *(
        Command(
            find.__name__,
            purpose,
            "community",
            _community_options,
            partial(_communities, find),
            _largest,
            summarise=_all_communities,
        )
        for find, purpose in (
            (gg.louvain, "find communities of high modularity"),
            (gg.leiden, "find connected communities of high modularity"),
        )
    ),
)
