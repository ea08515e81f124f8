"""NetworkX's connected components."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np

import gpugraph as gg
from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._offers import offer
from gpugraph.nx_backend._paths import distances, one_pass


def _labels(G: Converted) -> np.ndarray:
    return gg.connected_components(G.weighted(None).graph)


@offer(one_pass)
def connected_components(G: Converted) -> Iterator[set[Any]]:
    yield from G.groups(_labels(G))


@offer(one_pass)
def number_connected_components(G: Converted) -> int:
    return int(_labels(G).max(initial=-1)) + 1


@offer(one_pass)
def is_connected(G: Converted) -> bool:
    if not G.nodes:
        raise nx.NetworkXPointlessConcept("Connectivity is undefined for the null graph.")
    return not _labels(G).any()


@offer(one_pass, lambda arguments: None if arguments["n"] in arguments["G"] else "n is not in G")
def node_connected_component(G: Converted, n: Any) -> set[Any]:
    reached, _ = distances(G.weighted(None), G.rows([n]))
    return set(map(G.nodes.__getitem__, reached.tolist()))


@offer(one_pass)
def weakly_connected_components(G: Converted) -> Iterator[set[Any]]:
    return connected_components(G)


@offer(one_pass)
def number_weakly_connected_components(G: Converted) -> int:
    return number_connected_components(G)


@offer(one_pass)
def is_weakly_connected(G: Converted) -> bool:
    return is_connected(G)
