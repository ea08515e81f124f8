"""NetworkX's cores and trusses."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import networkx as nx

import gpugraph as gg
from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._costs import always
from gpugraph.nx_backend._offers import LEFT_TO_INNER_CALL, offer


def _without_loops(G: Converted) -> gg.Graph:
    if G.has_loops:
        nx.core_number(G.network, backend="networkx")  # which refuses them, in its own words
    return G.graph


@offer(always(6))
def core_number(G: Converted) -> dict[Any, int]:
    return G.by_node(gg.core_number(_without_loops(G)))


def _given_cores(function: Callable[..., Any], G: Converted, k: Any, cores: Any) -> Any:
    """NetworkX's own subgraph, which takes little once it has the core numbers."""
    return function(G.network, k, core_number(G) if cores is None else cores, backend="networkx")


@offer(LEFT_TO_INNER_CALL)
def k_core(G: Converted, k: Any = None, core_number: Any = None) -> Any:
    return _given_cores(nx.k_core, G, k, core_number)


@offer(LEFT_TO_INNER_CALL)
def k_shell(G: Converted, k: Any = None, core_number: Any = None) -> Any:
    return _given_cores(nx.k_shell, G, k, core_number)


@offer(LEFT_TO_INNER_CALL)
def k_crust(G: Converted, k: Any = None, core_number: Any = None) -> Any:
    return _given_cores(nx.k_crust, G, k, core_number)


@offer(LEFT_TO_INNER_CALL)
def k_corona(G: Converted, k: Any, core_number: Any = None) -> Any:
    return _given_cores(nx.k_corona, G, k, core_number)


@offer(always(10))
def k_truss(G: Converted, k: Any) -> Any:
    numbers = gg.truss_number(_without_loops(G)).tocoo()
    is_dropped = (numbers.data < k) & (numbers.row < numbers.col)
    tails, heads = (G.nodes_at(rows[is_dropped]) for rows in numbers.coords)
    truss = G.network.copy()
    truss.remove_edges_from(zip(tails, heads, strict=True))
    truss.remove_nodes_from([node for node, neighbours in truss.adjacency() if not neighbours])
    return truss
