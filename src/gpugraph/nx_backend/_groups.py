"""NetworkX's triangles and communities."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np

import gpugraph as gg
from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._offers import Given, offer, share

Partition = list[set[Any]]


def _intersections(given: Given) -> float:
    part = share(given, "nodes")
    return 20 * part if part > 0.01 else 0


def _directed(given: Given) -> str | None:
    return "the graph must be undirected" if given["G"].is_directed() else None


def _not_simple(given: Given) -> str | None:
    if given["G"].is_multigraph() or given.get("weight") is not None:
        return "triangles are counted without weights or parallel edges"
    return _directed(given)


@offer(_intersections, _not_simple)
def triangles(G: Converted, nodes: Any = None) -> Any:
    return G.by_node(gg.triangles(G.weighted(None).graph), nodes)


@offer(_intersections, _not_simple)
def clustering(G: Converted, nodes: Any = None, weight: Any = None) -> Any:
    return G.by_node(gg.clustering(G.weighted(None).graph), nodes)


@offer(_intersections, _not_simple)
def average_clustering(
    G: Converted, nodes: Any = None, weight: Any = None, count_zeros: bool = True
) -> float:
    values = [value for value in clustering(G, nodes).values() if value or count_zeros]
    return sum(values) / len(values)


@offer(_intersections, _not_simple)
def transitivity(G: Converted) -> float:
    tails, heads = G.arcs
    degrees = np.bincount(tails[tails != heads])
    closed = 2 * int(gg.triangles(G.weighted(None).graph).sum())
    return closed and closed / int(degrees @ (degrees - 1))


def _sweeps(_: Given) -> float:
    return 100


def _levels(G: Converted, find: Any, weight: Any, seed: Any, **options: Any) -> list[np.ndarray]:
    graph = G.weighted(weight, "sum").graph
    return G.call(find, graph, seed=seed.randrange(2**31), **options).levels


def _last(G: Converted, levels: list[np.ndarray], max_level: int | None) -> Partition:
    if max_level is not None and max_level <= 0:
        raise ValueError("max_level argument must be a positive integer or None")
    return G.groups(levels[:max_level][-1])


@offer(_sweeps, _directed)
def louvain_communities(
    G: Converted,
    weight: Any = "weight",
    resolution: float = 1,
    threshold: float = 1e-7,
    max_level: int | None = None,
    seed: Any = None,
) -> Partition:
    levels = _levels(G, gg.louvain, weight, seed, resolution=resolution, tol=threshold)
    return _last(G, levels, max_level)


@offer(_sweeps, _directed)
def louvain_partitions(
    G: Converted,
    weight: Any = "weight",
    resolution: float = 1,
    threshold: float = 1e-7,
    seed: Any = None,
) -> Iterator[Partition]:
    levels = _levels(G, gg.louvain, weight, seed, resolution=resolution, tol=threshold)
    return (G.groups(labels) for labels in levels)


@offer(_sweeps, _directed)
def leiden_communities(
    G: Converted,
    weight: Any = "weight",
    resolution: float = 1,
    max_level: int | None = None,
    seed: Any = None,
) -> Partition:
    return _last(G, _levels(G, gg.leiden, weight, seed, resolution=resolution), max_level)


@offer(_sweeps, _directed)
def leiden_partitions(
    G: Converted, weight: Any = "weight", resolution: float = 1, seed: Any = None
) -> Iterator[Partition]:
    levels = _levels(G, gg.leiden, weight, seed, resolution=resolution)
    return (G.groups(labels) for labels in levels)


def _spent_communities(given: Given) -> str | None:
    is_spent = isinstance(given["communities"], Iterator)
    return "communities must be a collection" if is_spent else _directed(given)


@offer(lambda _: 10, _spent_communities)
def modularity(
    G: Converted, communities: Any, weight: Any = "weight", resolution: float = 1
) -> float:
    communities, labels = list(communities), np.zeros(len(G.nodes), int)
    if not nx.community.is_partition(G.network, communities):
        raise nx.community.quality.NotAPartition(G.network, communities)
    graph, weights = G.weighted(weight, "sum")
    if not graph.n_edges or (weights is not None and not weights.any()):
        raise NotImplementedError("modularity is undefined where the edges weigh nothing")
    for label, community in enumerate(communities):
        labels[G.rows(community)] = label
    return G.call(gg.modularity, graph, labels, resolution=resolution)
