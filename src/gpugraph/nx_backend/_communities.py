"""NetworkX's communities and modularity."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import networkx as nx
import numpy as np

import gpugraph as gg
from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._offers import Arguments, if_directed, offer

Partition = list[set[Any]]


def _community_passes(_: Arguments) -> float:
    return 100


def _levels(
    G: Converted, find: Callable[..., Any], weight: Any, seed: Any, **options: Any
) -> list[np.ndarray]:
    """The labels at each level that `find`, Louvain or Leiden, goes through."""
    graph = G.weighted(weight, "sum").graph
    return G.call(find, graph, seed=seed.randrange(2**31), **options).levels


def _last_level(G: Converted, levels: list[np.ndarray], max_level: int | None) -> Partition:
    if max_level is not None and max_level <= 0:
        raise ValueError("max_level argument must be a positive integer or None")
    return G.groups(levels[:max_level][-1])


@offer(_community_passes, if_directed)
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


@offer(_community_passes, if_directed)
def louvain_partitions(
    G: Converted,
    weight: Any = "weight",
    resolution: float = 1,
    threshold: float = 1e-7,
    seed: Any = None,
) -> Iterator[Partition]:
    levels = _levels(G, gg.louvain, weight, seed, resolution=resolution, tol=threshold)
    return (G.groups(labels) for labels in levels)


@offer(_community_passes, if_directed)
def leiden_communities(
    G: Converted,
    weight: Any = "weight",
    resolution: float = 1,
    max_level: int | None = None,
    seed: Any = None,
) -> Partition:
    return _last_level(G, _levels(G, gg.leiden, weight, seed, resolution=resolution), max_level)


@offer(_community_passes, if_directed)
def leiden_partitions(
    G: Converted, weight: Any = "weight", resolution: float = 1, seed: Any = None
) -> Iterator[Partition]:
    levels = _levels(G, gg.leiden, weight, seed, resolution=resolution)
    return (G.groups(labels) for labels in levels)


def _if_iterator_or_directed(arguments: Arguments) -> str | None:
    is_iterator = isinstance(arguments["communities"], Iterator)
    return "communities must be a collection" if is_iterator else if_directed(arguments)


@offer(lambda _: 10, _if_iterator_or_directed)
def modularity(
    G: Converted, communities: Any, weight: Any = "weight", resolution: float = 1
) -> float:
    communities = list(communities)
    if not nx.community.is_partition(G.network, communities):
        raise nx.community.quality.NotAPartition(G.network, communities)
    graph, weights = G.weighted(weight, "sum")
    if not graph.n_edges or (weights is not None and not weights.any()):
        raise NotImplementedError("modularity is undefined where the edges weigh nothing")
    labels = np.zeros(len(G.nodes), int)
    for label, community in enumerate(communities):
        labels[G.rows(community)] = label
    return G.call(gg.modularity, graph, labels, resolution=resolution)
