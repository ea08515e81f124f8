"""NetworkX's scores for links that may form. Each function returns an iterator of (u, v, score)."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeAlias

import networkx as nx
import numpy as np

import gpugraph as gg
from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._costs import as_passes
from gpugraph.nx_backend._functions.paths.estimates import all_pairs_passes
from gpugraph.nx_backend._offers import LITTLE_TO_SAVE, Arguments, Declined, if_not_simple, offer

PAIRS_PER_CALL = 1 << 18  # so that scoring all non-edges takes little memory
MIN_PAIRS = 1000  # fewer take NetworkX less time than we might to count the arcs
COMMUNITY_PASSES = 4  # to read the communities, and build the graph of the edges inside them
VISITS_PER_PAIR = 5  # that NetworkX spends besides those of the pair's neighbours

Scored: TypeAlias = Iterator[tuple[Hashable, Hashable, Any]]
Scorer: TypeAlias = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of the pairs' rows


def _passes(arguments: Arguments) -> float:
    network, pairs = arguments["G"], arguments["ebunch"]
    if pairs is not None and not hasattr(pairs, "__len__"):
        return 0
    count = len(network) ** 2 / 2 if pairs is None else len(pairs)
    if count < MIN_PAIRS:
        return 0
    return as_passes(network, count * VISITS_PER_PAIR) + count / len(network)


def _scored(G: Converted, ebunch: Any, score: Scorer) -> Scored:
    """Given pairs are checked at once, and all are scored as they are asked for."""
    if ebunch is None:
        pairs = nx.non_edges(G.network)
    else:
        listed = [(u, v) for u, v in ebunch]
        G.rows(itertools.chain.from_iterable(listed), "Node {} not in G.")
        pairs = iter(listed)

    def in_parts() -> Scored:
        while part := list(itertools.islice(pairs, PAIRS_PER_CALL)):
            ends = list(zip(*part, strict=True))
            u, v = (np.fromiter(map(G.row_of.get, nodes), np.int64, len(part)) for nodes in ends)
            yield from zip(*ends, score(u, v).tolist(), strict=True)

    return in_parts()


def _common(G: Converted, labels: np.ndarray | None = None) -> Scorer:
    """The count of common neighbours, or of those that share the label of both nodes."""
    if labels is None:
        graph = G.graph
    else:
        graph = gg.Graph.from_edges(*_inside(G, labels), ids=np.arange(len(labels)))
    return lambda u, v: gg.pair_similarity(graph, u, v, "common").astype(np.int64)


def _weighed(G: Converted, measure: str, labels: np.ndarray | None = None) -> Scorer:
    """Likewise for a measure that weighs them by their degrees, which must then stay whole.

    So nodes are joined to copies of the neighbours that count, and spare vertices fill those up.
    """
    if labels is None and not G.has_loops:
        graph = G.graph
    else:
        n = len(G.nodes)
        tails, heads = _inside(G, np.zeros(n) if labels is None else labels)
        copies = np.repeat(np.arange(n), G.degrees() - np.bincount(heads, minlength=n))
        ends = np.r_[tails, 2 * n + np.arange(len(copies))], n + np.r_[heads, copies]
        graph = gg.Graph.from_edges(*ends, ids=np.arange(2 * n + len(copies)))
    return lambda u, v: gg.pair_similarity(graph, u, v, measure)


def _inside(G: Converted, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The arcs between different nodes of one label."""
    tails, heads = G.arcs
    is_inside = (labels[tails] == labels[heads]) & (tails != heads)
    return tails[is_inside], heads[is_inside]


@offer(_passes, if_not_simple)
def jaccard_coefficient(G: Converted, ebunch: Any = None) -> Scored:
    graph, count_common = G.graph, _common(G)
    if not G.has_loops:
        return _scored(G, ebunch, lambda u, v: gg.pair_similarity(graph, u, v))
    matrix = G.weighted(None).matrix
    has_loop, lengths = matrix.diagonal().astype(np.int64), np.diff(matrix.indptr)

    def score(u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """NetworkX puts a node with a loop in the union, but never among the common neighbours."""
        common = count_common(u, v)
        ends_in_both = matrix[u, v] * (has_loop[u] + has_loop[v] * (u != v))
        return common / np.maximum(lengths[u] + lengths[v] - common - ends_in_both, 1)

    return _scored(G, ebunch, score)


@offer(_passes, if_not_simple)
def resource_allocation_index(G: Converted, ebunch: Any = None) -> Scored:
    return _scored(G, ebunch, _weighed(G, "resource_allocation"))


@offer(_passes, if_not_simple)
def adamic_adar_index(G: Converted, ebunch: Any = None) -> Scored:
    """Where NetworkX divides by zero, for a node paired with itself, a leaf adds nothing."""
    return _scored(G, ebunch, _weighed(G, "adamic_adar"))


@offer(LITTLE_TO_SAVE, if_not_simple)
def preferential_attachment(G: Converted, ebunch: Any = None) -> Scored:
    degrees = G.degrees()
    return _scored(G, ebunch, lambda u, v: degrees[u] * degrees[v])


def _centrality_passes(arguments: Arguments) -> float:
    """Unless alpha is 1, NetworkX first finds all distances."""
    searches = 0 if np.array_equal(arguments["alpha"], 1) else max(all_pairs_passes(arguments), 0)
    return _passes(arguments) + searches


@offer(_centrality_passes, if_not_simple)
def common_neighbor_centrality(G: Converted, ebunch: Any = None, alpha: Any = 0.8) -> Scored:
    graph, count_common = G.graph, _common(G)

    def score(u: np.ndarray, v: np.ndarray) -> np.ndarray:
        if (u == v).any():
            raise nx.NetworkXAlgorithmError("Self loops are not supported")
        if alpha == 1:
            return count_common(u, v)
        hops = gg.routes(graph, u, v, weighted=False).lengths.astype(np.float64)
        return alpha * count_common(u, v) + (1 - alpha) * len(G.nodes) / hops

    return _scored(G, ebunch, score)


def _community_passes(arguments: Arguments) -> float:
    passes = _passes(arguments)
    return passes and passes - COMMUNITY_PASSES


def _community_of(G: Converted, attribute: Hashable) -> np.ndarray:
    """A number for each node's value of the attribute."""
    numbers: dict[Hashable, int] = {}
    try:
        values = [data[attribute] for _, data in G.network.nodes(data=True)]
        labels = [numbers.setdefault(value, len(numbers)) for value in values]
    except (KeyError, TypeError):
        raise Declined(f"every node must have a hashable {attribute!r}") from None
    if any(value != value for value in numbers):
        raise Declined(f"no node's {attribute!r} may be NaN")
    return np.array(labels, np.int64)


@offer(_community_passes, if_not_simple)
def cn_soundarajan_hopcroft(
    G: Converted, ebunch: Any = None, community: Hashable = "community"
) -> Scored:
    common, within = _common(G), _common(G, _community_of(G, community))
    return _scored(G, ebunch, lambda u, v: common(u, v) + within(u, v))


@offer(_community_passes, if_not_simple)
def ra_index_soundarajan_hopcroft(
    G: Converted, ebunch: Any = None, community: Hashable = "community"
) -> Scored:
    return _scored(G, ebunch, _weighed(G, "resource_allocation", _community_of(G, community)))


@offer(_community_passes, if_not_simple)
def within_inter_cluster(
    G: Converted, ebunch: Any = None, delta: Any = 0.001, community: Hashable = "community"
) -> Scored:
    if delta <= 0:
        raise nx.NetworkXAlgorithmError("Delta must be greater than zero")
    common, within = _common(G), _common(G, _community_of(G, community))

    def score(u: np.ndarray, v: np.ndarray) -> np.ndarray:
        inside = within(u, v)
        return inside / (common(u, v) - inside + delta)

    return _scored(G, ebunch, score)
