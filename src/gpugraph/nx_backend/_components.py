"""NetworkX's connected components, weak and strong."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np
import scipy.sparse as sp
from scipy.sparse import csgraph

import gpugraph as gg
from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._offers import Arguments, offer, one_pass
from gpugraph.nx_backend._paths.estimates import passes_from
from gpugraph.nx_backend._paths.searches import reach_from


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


@offer(
    lambda arguments: passes_from(arguments["G"], [arguments["n"]]),
    lambda arguments: None if arguments["n"] in arguments["G"] else "n is not in G",
)
def node_connected_component(G: Converted, n: Any) -> set[Any]:
    return set(G.nodes_at(reach_from(G.weighted(None), G.rows([n])).rows))


@offer(one_pass)
def weakly_connected_components(G: Converted) -> Iterator[set[Any]]:
    return connected_components(G)


@offer(one_pass)
def number_weakly_connected_components(G: Converted) -> int:
    return number_connected_components(G)


@offer(one_pass)
def is_weakly_connected(G: Converted) -> bool:
    return is_connected(G)


def _strong_passes(_: Arguments) -> float:
    return 5  # NetworkX goes through each row twice, and keeps three dicts


def _condensed(G: Converted) -> tuple[np.ndarray, sp.csr_array]:
    """Each node's strong component, and the arcs between those."""
    labels = gg.strong_components(G.weighted(None).graph)
    tails, heads = (labels[ends] for ends in G.arcs)
    crosses = tails != heads
    arcs = np.ones(crosses.sum()), (tails[crosses], heads[crosses])
    return labels, sp.csr_array(arcs, shape=(labels.max(initial=-1) + 1,) * 2)


@offer(_strong_passes)
def strongly_connected_components(G: Converted) -> Iterator[set[Any]]:
    # Code relies on NetworkX's order, in which no component has an arc to a later one. SciPy's
    # search numbers the vertices of an acyclic graph in that way.
    labels, arcs = _condensed(G)
    yield from G.groups(csgraph.connected_components(arcs, connection="strong")[1][labels])


@offer(_strong_passes)
def number_strongly_connected_components(G: Converted) -> int:
    return int(gg.strong_components(G.weighted(None).graph).max(initial=-1)) + 1


@offer(_strong_passes)
def is_strongly_connected(G: Converted) -> bool:
    if not G.nodes:
        raise nx.NetworkXPointlessConcept("Connectivity is undefined for the null graph.")
    return number_strongly_connected_components(G) == 1


@offer(_strong_passes)
def attracting_components(G: Converted) -> Iterator[set[Any]]:
    labels, arcs = _condensed(G)
    yield from itertools.compress(G.groups(labels), np.diff(arcs.indptr) == 0)


@offer(_strong_passes)
def number_attracting_components(G: Converted) -> int:
    return int(np.count_nonzero(np.diff(_condensed(G)[1].indptr) == 0))


@offer(lambda arguments: arguments["G"].is_directed())
def is_directed_acyclic_graph(G: Converted) -> bool:
    if not G.network.is_directed() or G.has_loops:
        return False
    return number_strongly_connected_components(G) == len(G.nodes)
