"""NetworkX's spanning trees."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

import gpugraph as gg
from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._offers import LEFT_TO_INNER_CALL, Arguments, if_directed, offer


def _kruskal_passes(arguments: Arguments) -> float:
    return 0 if arguments["G"].is_directed() else 8


def _if_not_kruskal(arguments: Arguments) -> str | None:
    if arguments["algorithm"] != "kruskal":
        return 'only algorithm="kruskal" is supported, since the others break ties differently'
    return if_directed(arguments)


def _spanning_edges(G: Converted, weight: Any, sign: int) -> list[tuple[Any, ...]]:
    """With any keys, and their attributes, in the order in which Kruskal's algorithm takes them.

    An edge's place in that order serves as its weight, so that ties go as they do in NetworkX.
    """
    weights = G.weighted(weight).weights
    arcs = G.edge_arcs
    if weights is not None:
        arcs = arcs[np.argsort(sign * weights[arcs].astype(float), kind="stable")]
    tails, heads = (ends[arcs] for ends in G.arcs)
    rows, places = np.arange(len(G.nodes)), np.arange(len(arcs))
    by_place = gg.Graph.from_edges(tails, heads, places, duplicates="min", ids=rows)
    chosen = arcs[np.unique(gg.spanning_forest(by_place).data).astype(int)]
    if G.network.is_multigraph():  # only NetworkX has the keys
        edges = list(G.network.edges(keys=True, data=True))
        return [edges[place] for place in np.searchsorted(G.edge_arcs, chosen).tolist()]
    dicts = map(G.edge_data.dicts.__getitem__, G.edge_data.edge_of_arc[chosen].tolist())
    return list(zip(*(G.nodes_at(ends[chosen]) for ends in G.arcs), dicts, strict=True))


def _as_asked(edges: list[tuple[Any, ...]], keys: bool, data: bool) -> Iterator[tuple[Any, ...]]:
    for u, v, *key, attributes in edges:
        yield u, v, *(key if keys else ()), *([attributes] if data else ())


def _as_graph(G: Converted, edges: list[tuple[Any, ...]]) -> Any:
    tree = type(G.network)()
    tree.graph.update(G.network.graph)
    tree.add_nodes_from(G.network.nodes(data=True))
    tree.add_edges_from(edges)
    return tree


# A NaN weight is declined, so `ignore_nan` has nothing to do.


@offer(_kruskal_passes, _if_not_kruskal)
def minimum_spanning_edges(
    G: Converted,
    algorithm: str = "kruskal",
    weight: Any = "weight",
    keys: bool = True,
    data: bool = True,
    ignore_nan: bool = False,
) -> Iterator[tuple[Any, ...]]:
    return _as_asked(_spanning_edges(G, weight, 1), keys, data)


@offer(_kruskal_passes, _if_not_kruskal)
def maximum_spanning_edges(
    G: Converted,
    algorithm: str = "kruskal",
    weight: Any = "weight",
    keys: bool = True,
    data: bool = True,
    ignore_nan: bool = False,
) -> Iterator[tuple[Any, ...]]:
    return _as_asked(_spanning_edges(G, weight, -1), keys, data)


@offer(LEFT_TO_INNER_CALL, _if_not_kruskal)
def minimum_spanning_tree(
    G: Converted, weight: Any = "weight", algorithm: str = "kruskal", ignore_nan: bool = False
) -> Any:
    return _as_graph(G, _spanning_edges(G, weight, 1))


@offer(LEFT_TO_INNER_CALL, _if_not_kruskal)
def maximum_spanning_tree(
    G: Converted, weight: Any = "weight", algorithm: str = "kruskal", ignore_nan: bool = False
) -> Any:
    return _as_graph(G, _spanning_edges(G, weight, -1))
