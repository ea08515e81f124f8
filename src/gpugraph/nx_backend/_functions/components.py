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
from gpugraph.nx_backend._converted import Converted, kept_conversion
from gpugraph.nx_backend._costs import always, as_passes
from gpugraph.nx_backend._functions.paths.estimates import (
    breadth_first_passes,
    passes_from,
    passes_from_first,
    share_beyond_hub,
)
from gpugraph.nx_backend._functions.paths.searches import reach_from
from gpugraph.nx_backend._offers import MAY_STOP_EARLY, Arguments, offer

STRONG_PASSES = 5  # NetworkX goes through each row twice, and keeps three dicts


def _weak_passes(arguments: Arguments) -> float:
    network = arguments["G"]
    share = share_beyond_hub(network)
    return share and share * breadth_first_passes(network)


def _labels(G: Converted) -> np.ndarray:
    return gg.connected_components(G.graph)


@offer(passes_from_first, is_brief=True)  # a caller may want only the first, as is_connected does
def connected_components(G: Converted) -> Iterator[set[Any]]:
    yield from G.groups(_labels(G))


@offer(_weak_passes, is_brief=True)
def number_connected_components(G: Converted) -> int:
    return int(_labels(G).max(initial=-1)) + 1


@offer(passes_from_first, is_brief=True)
def is_connected(G: Converted) -> bool:
    if not G.nodes:
        raise nx.NetworkXPointlessConcept("Connectivity is undefined for the null graph.")
    return not _labels(G).any()


@offer(
    passes_from("n"),
    lambda arguments: None if arguments["n"] in arguments["G"] else "n is not in G",
    is_brief=True,
)
def node_connected_component(G: Converted, n: Any) -> set[Any]:
    return set(G.nodes_at(reach_from(G.weighted(None), G.rows([n])).rows))


@offer(passes_from_first, is_brief=True)
def weakly_connected_components(G: Converted) -> Iterator[set[Any]]:
    return connected_components(G)


@offer(_weak_passes, is_brief=True)
def number_weakly_connected_components(G: Converted) -> int:
    return number_connected_components(G)


@offer(passes_from_first, is_brief=True)
def is_weakly_connected(G: Converted) -> bool:
    return is_connected(G)


def _condensed(G: Converted) -> tuple[np.ndarray, sp.csr_array]:
    """Each node's strong component, and the arcs between those."""
    labels = gg.strong_components(G.graph)
    tails, heads = (labels[ends] for ends in G.arcs)
    crosses = tails != heads
    arcs = np.ones(crosses.sum()), (tails[crosses], heads[crosses])
    return labels, sp.csr_array(arcs, shape=(labels.max(initial=-1) + 1,) * 2)


@offer(MAY_STOP_EARLY)  # is_strongly_connected takes only the first, which may be a lone node
def strongly_connected_components(G: Converted) -> Iterator[set[Any]]:
    # Code relies on NetworkX's order, in which no component has an arc to a later one. SciPy's
    # search numbers the vertices of an acyclic graph in that way.
    labels, arcs = _condensed(G)
    yield from G.groups(csgraph.connected_components(arcs, connection="strong")[1][labels])


@offer(always(STRONG_PASSES))
def number_strongly_connected_components(G: Converted) -> int:
    return int(gg.strong_components(G.graph).max(initial=-1)) + 1


def _passes_if_strongly_connected(arguments: Arguments) -> float:
    kept = kept_conversion(arguments["G"])
    return 1 if kept and kept.is_strongly_connected else 0


@offer(_passes_if_strongly_connected, is_brief=True)
def is_strongly_connected(G: Converted) -> bool:
    if not G.nodes:
        raise nx.NetworkXPointlessConcept("Connectivity is undefined for the null graph.")
    return G.is_strongly_connected


@offer(always(STRONG_PASSES))
def attracting_components(G: Converted) -> Iterator[set[Any]]:
    labels, arcs = _condensed(G)
    yield from itertools.compress(G.groups(labels), np.diff(arcs.indptr) == 0)


@offer(always(STRONG_PASSES))
def number_attracting_components(G: Converted) -> int:
    return int(np.count_nonzero(np.diff(_condensed(G)[1].indptr) == 0))


def _sorting_passes(arguments: Arguments) -> float:
    """A cycle may end NetworkX's topological sort once it has counted each node's arcs."""
    network = arguments["G"]
    is_ready = network.is_directed() and kept_conversion(network)
    return as_passes(network, 2 * len(network)) if is_ready else 0


@offer(_sorting_passes, is_brief=True)
def is_directed_acyclic_graph(G: Converted) -> bool:
    if not G.network.is_directed() or G.has_loops:
        return False
    return number_strongly_connected_components(G) == len(G.nodes)
