"""Betweenness and closeness."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

import numpy as np

import gpugraph as gg
from gpugraph.algos.centrality import searches as _searches
from gpugraph.algos.centrality.closeness import DIRECTIONS
from gpugraph.algos.centrality.search_graph import TIE_TOL
from gpugraph.cli.commands.base import Add, Command, by_edge, highest, picked, rows_named


def _metric_options(add: Add) -> None:
    add("--weighted", action="store_true", help="take the weights as lengths, not count hops")
    add("--cutoff", type=float, metavar="LENGTH", help="ignore longer paths")


def _edge_bc_options(add: Add) -> None:
    _metric_options(add)
    ties = f"lengths within this share tie (default: {TIE_TOL})"
    add("--tie-tol", type=float, default=TIE_TOL, metavar="SHARE", help=ties)
    add("--normalized", action="store_true", help="divide by the number of pairs")
    add("--sources", "--source", nargs="+", metavar="ID", help="only these sources' share")
    add("-k", "--k", type=int, help="estimate from K sampled sources")
    add("--seed", type=int, default=0, help="fixes the sample (default: 0)")
    add("--method", choices=_searches.METHODS, default="auto")


def _bc_options(add: Add) -> None:
    _edge_bc_options(add)
    add("--endpoints", action="store_true", help="count a path for its ends too")


def _bc_arguments(graph: gg.Graph, given: Namespace) -> dict[str, Any]:
    names = "weighted", "cutoff", "tie_tol", "normalized", "k", "seed", "method"
    sources = None if given.sources is None else rows_named(graph, given.sources)
    return {"sources": sources, **picked(given, *names)}


def _bc(graph: gg.Graph, given: Namespace) -> np.ndarray:
    return gg.bc(graph, endpoints=given.endpoints, **_bc_arguments(graph, given))


def _edge_bc(graph: gg.Graph, given: Namespace) -> tuple[np.ndarray, ...]:
    return by_edge(graph, gg.edge_bc(graph, **_bc_arguments(graph, given)))


def _harmonic_options(add: Add) -> None:
    _metric_options(add)
    add("--direction", choices=DIRECTIONS, default="in", help="of the distances (default: in)")


def _harmonic(graph: gg.Graph, given: Namespace) -> np.ndarray:
    return gg.harmonic(graph, **picked(given, "weighted", "cutoff", "direction"))


def _closeness_options(add: Add) -> None:
    _harmonic_options(add)
    purpose = "do not scale by the share of vertices within reach"
    add("--no-wf-improved", action="store_false", dest="wf_improved", help=purpose)


def _closeness(graph: gg.Graph, given: Namespace) -> np.ndarray:
    return gg.closeness(graph, **picked(given, "weighted", "cutoff", "direction", "wf_improved"))


COMMANDS = (
    Command(
        "bc",
        "rank vertices by betweenness",
        "--normalized --top 20",
        "betweenness",
        _bc_options,
        _bc,
        highest,
    ),
    Command(
        "edge-bc",
        "rank edges by betweenness",
        "--weighted -o edges.csv",
        "betweenness",
        _edge_bc_options,
        _edge_bc,
        highest,
        keys="source,target",
    ),
    Command(
        "closeness",
        "rank by closeness",
        "--cutoff 3",
        "closeness",
        _closeness_options,
        _closeness,
        highest,
    ),
    Command(
        "harmonic",
        "rank by harmonic centrality",
        "--top 20",
        "harmonic",
        _harmonic_options,
        _harmonic,
        highest,
    ),
)
