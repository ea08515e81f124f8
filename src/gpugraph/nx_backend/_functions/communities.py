"""NetworkX's communities, label propagation and modularity."""

from __future__ import annotations

from collections.abc import Callable, Iterator, ValuesView
from typing import Any

import networkx as nx
import numpy as np

import gpugraph as gg
from gpugraph.graph.arguments import checked_number
from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._costs import always
from gpugraph.nx_backend._offers import Arguments, Declined, if_directed, if_refused, offer

Partition = list[set[Any]]

PROPAGATION_PASSES = 20
_THETA = 0.01  # NetworkX's default, at which its refinement all but always takes the best move


def _community_passes(arguments: Arguments) -> float:
    return 200 if arguments["G"].is_directed() else 100  # an edge is one arc there, and two here


def _if_not_our_modularity(arguments: Arguments) -> str | None:
    return if_refused(checked_number, "resolution", arguments["resolution"])


def _if_not_our_louvain(arguments: Arguments) -> str | None:
    threshold = arguments["threshold"]
    return _if_not_our_modularity(arguments) or if_refused(checked_number, "threshold", threshold)


def _if_not_our_leiden(arguments: Arguments) -> str | None:
    metric = arguments["metric"]
    if metric not in ("modularity", "cpm"):
        return f'metric={metric!r} must be "modularity" or "cpm"'
    if arguments["theta"] != _THETA:
        return f"theta must be left at {_THETA}, since refinement always takes the best move"
    return _if_not_our_modularity(arguments)


def _levels(
    G: Converted, find: Callable[..., Any], weight: Any, seed: Any, **options: Any
) -> list[np.ndarray]:
    """The labels at each level that `find`, Louvain or Leiden, goes through."""
    graph = G.with_strengths(weight).graph  # which may decline, so before the seed is drawn from
    return find(graph, seed=seed.randrange(2**31), **options).levels


def _last_level(G: Converted, levels: list[np.ndarray], max_level: int | None) -> Partition:
    if max_level is not None and max_level <= 0:
        raise ValueError("max_level argument must be a positive integer or None")
    return G.groups(levels[:max_level][-1])


@offer(_community_passes, _if_not_our_louvain)
def louvain_communities(
    G: Converted,
    weight: Any = "weight",
    resolution: float = 1,
    threshold: float = 1e-7,
    max_level: int | None = None,
    seed: Any = None,
) -> Partition:
    levels = _levels(G, gg.louvain, weight, seed, resolution=resolution, tol=threshold)
    return _last_level(G, levels, max_level)


@offer(_community_passes, _if_not_our_louvain)
def louvain_partitions(
    G: Converted,
    weight: Any = "weight",
    resolution: float = 1,
    threshold: float = 1e-7,
    seed: Any = None,
) -> Iterator[Partition]:
    levels = _levels(G, gg.louvain, weight, seed, resolution=resolution, tol=threshold)
    return (G.groups(labels) for labels in levels)


@offer(_community_passes, _if_not_our_leiden)
def leiden_communities(
    G: Converted,
    weight: Any = "weight",
    resolution: float = 1,
    max_level: int | None = None,
    seed: Any = None,
    metric: str = "modularity",  # as in NetworkX 3.6; later versions fill in their own default
    theta: float = _THETA,
) -> Partition:
    levels = _levels(G, gg.leiden, weight, seed, resolution=resolution, objective=metric)
    return _last_level(G, levels, max_level)


@offer(_community_passes, _if_not_our_leiden)
def leiden_partitions(
    G: Converted,
    weight: Any = "weight",
    resolution: float = 1,
    seed: Any = None,
    metric: str = "modularity",
    theta: float = _THETA,
) -> Iterator[Partition]:
    levels = _levels(G, gg.leiden, weight, seed, resolution=resolution, objective=metric)
    return (G.groups(labels) for labels in levels)


def _propagated(G: Converted, weight: Any, duplicates: str, seed: int) -> Partition:
    weighted = G.with_strengths(weight, duplicates)
    return G.groups(gg.label_propagation(weighted.graph, seed=seed))


@offer(always(PROPAGATION_PASSES))
def fast_label_propagation_communities(
    G: Converted, weight: Any = None, seed: Any = None
) -> Iterator[set[Any]]:
    return iter(_propagated(G, weight, "sum", seed.randrange(2**31)))


@offer(always(PROPAGATION_PASSES), if_directed)  # there NetworkX listens only to successors
def asyn_lpa_communities(G: Converted, weight: Any = None, seed: Any = None) -> Iterator[set[Any]]:
    # Without weights, NetworkX counts each neighbour once.
    duplicates = "min" if weight is None else "sum"
    return iter(_propagated(G, weight, duplicates, seed.randrange(2**31)))


@offer(always(PROPAGATION_PASSES), if_directed)
def label_propagation_communities(G: Converted) -> ValuesView[set[Any]]:
    return dict(enumerate(_propagated(G, None, "min", seed=0))).values()


def _if_not_our_scoring(arguments: Arguments) -> str | None:
    is_iterator = isinstance(arguments["communities"], Iterator)
    return "communities must be a collection" if is_iterator else _if_not_our_modularity(arguments)


@offer(always(10), _if_not_our_scoring)
def modularity(
    G: Converted, communities: Any, weight: Any = "weight", resolution: float = 1
) -> float:
    communities = list(communities)
    if not nx.community.is_partition(G.network, communities):
        raise nx.community.quality.NotAPartition(G.network, communities)
    weighted = G.with_strengths(weight)
    if not weighted.matrix.data.any():
        raise Declined("modularity is undefined where the edges weigh nothing")
    labels = np.zeros(len(G.nodes), int)
    for label, community in enumerate(communities):
        labels[G.rows(community)] = label
    return gg.modularity(weighted.graph, labels, resolution=resolution)
