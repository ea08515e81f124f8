"""NetworkX's tests for trees and forests, and its lowest common ancestor."""

from __future__ import annotations

from typing import Any

import networkx as nx

from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._functions.components import (
    is_directed_acyclic_graph,
    number_connected_components,
)
from gpugraph.nx_backend._functions.paths.estimates import passes_from_first
from gpugraph.nx_backend._functions.paths.searches import breadth_first
from gpugraph.nx_backend._offers import LEFT_TO_INNER_CALL, offer


@offer(passes_from_first, is_brief=True)  # NetworkX stops at the first component with a cycle
def is_forest(G: Converted) -> bool:
    if not G.nodes:
        raise nx.NetworkXPointlessConcept("G has no nodes.")
    return len(G.edge_arcs) == len(G.nodes) - number_connected_components(G)


@offer(LEFT_TO_INNER_CALL)
def is_tree(G: Converted) -> bool:
    return is_forest(G) and len(G.edge_arcs) == len(G.nodes) - 1


@offer(LEFT_TO_INNER_CALL)
def is_branching(G: Converted) -> bool:
    return is_forest(G) and int(G.degrees("in").max()) <= 1


@offer(LEFT_TO_INNER_CALL)
def is_arborescence(G: Converted) -> bool:
    return is_branching(G) and len(G.edge_arcs) == len(G.nodes) - 1


@offer(LEFT_TO_INNER_CALL)
def lowest_common_ancestor(G: Converted, node1: Any, node2: Any, default: Any = None) -> Any:
    is_valid = node1 in G.network and node2 in G.network and is_directed_acyclic_graph(G)
    if not is_valid:  # NetworkX refuses it, in its own words
        return nx.lowest_common_ancestor(G.network, node1, node2, backend="networkx")
    common = _lineage(G, node1) & _lineage(G, node2)
    if not common:
        return default
    lowest = next(iter(common))
    while lower := [node for node in G.network.successors(lowest) if node in common]:
        lowest = lower[0]
    return lowest


def _lineage(G: Converted, node: Any) -> set[Any]:
    """The node and its ancestors.

    Of several lowest ancestors, NetworkX's choice depends on the order of this set, so it is
    filled in NetworkX's order.
    """
    rows = breadth_first(G, G.rows([node]), is_reversed=True).rows
    return {*G.nodes_at(rows[1:]), node}
