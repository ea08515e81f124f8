"""NetworkX's triangles and clustering coefficients."""

from __future__ import annotations

from typing import Any

import numpy as np

import gpugraph as gg
from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._costs import passes_over_wedges, share_of_nodes
from gpugraph.nx_backend._offers import Arguments, Declined, if_multigraph, if_not_simple, offer


def _clustering_passes(arguments: Arguments) -> float:
    network = arguments["G"]
    share = share_of_nodes(arguments, "nodes") if "nodes" in arguments else 1
    # For a few nodes, NetworkX looks only at their neighbours. For a multigraph, it raises.
    if share <= 0.01 or network.is_multigraph():
        return 0
    passes = 5 + passes_over_wedges(network) / 2  # sets visit them twice as fast as a search does
    return share * passes * (1 if arguments.get("weight") is None else 2)


def _triangle_passes(arguments: Arguments) -> float:
    # For the whole graph, NetworkX has a quicker way, which meets each triangle once.
    return 5 if arguments["nodes"] is None else _clustering_passes(arguments)


@offer(_triangle_passes, if_not_simple)
def triangles(G: Converted, nodes: Any = None) -> Any:
    return G.by_node(gg.triangles(G.graph), nodes)


@offer(_clustering_passes, if_multigraph)
def clustering(G: Converted, nodes: Any = None, weight: Any = None) -> Any:
    weighted = G.weighted(weight)
    weights = weighted.weights
    if weights is not None and len(weights) and not (np.isfinite(weights).all() and weights.max()):
        raise Declined("weights must be finite, and the largest must not be 0")
    return G.by_node(gg.clustering(weighted.graph, **weighted.metric), nodes)


@offer(_clustering_passes, if_multigraph)
def average_clustering(
    G: Converted, nodes: Any = None, weight: Any = None, count_zeros: bool = True
) -> float:
    values = [value for value in clustering(G, nodes, weight).values() if value or count_zeros]
    return sum(values) / len(values)


@offer(_clustering_passes, if_not_simple)
def transitivity(G: Converted) -> float:
    tails, heads = G.arcs
    degrees = np.bincount(tails[tails != heads])
    closed = 2 * int(gg.triangles(G.graph).sum())
    return closed / int(degrees @ (degrees - 1)) if closed else 0
