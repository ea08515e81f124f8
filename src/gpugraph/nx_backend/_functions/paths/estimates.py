"""How many passes over the graph NetworkX's searches would make.

A search that reaches little costs NetworkX next to nothing, however large the graph is. So one
counts only for what it is known to reach.
"""

from __future__ import annotations

import itertools
import math
import statistics
from collections.abc import Collection
from typing import Any

import networkx as nx

from gpugraph.nx_backend._converted import kept_conversion, notes_on, size_of
from gpugraph.nx_backend._costs import RUNNING_PASSES, as_passes
from gpugraph.nx_backend._functions.paths.searches import PAIRS_PER_CHUNK
from gpugraph.nx_backend._offers import Arguments, Estimate

DIJKSTRA_PASSES = 5  # its heap makes a search this much slower than a breadth-first one
MAX_VISITS_PER_NODE = 8  # a breadth-first search ends once it has seen all nodes, if not all arcs
VISITS_PER_SOURCE = 30  # that NetworkX spends on starting a search, beyond what we do
VISITS_PER_CHUNK = 10_000  # that we spend on starting the searches from a chunk of sources
VISITS_PER_HOP = 0.1  # that we spend on tracing a path
SAMPLED_SOURCES = 4  # from which to see how much lies within a cutoff
FAR = 0.6  # a search that reaches this share of the nodes is taken to reach them all
NEAR = 0.05  # one that reaches this share takes long enough to hide our counting the arcs
MIN_PROBED_SIZE = 25_000  # in nodes and arcs; one search cannot repay converting fewer
PROBE_INTERVAL = 8  # after a short search, only one in so many is probed


def breadth_first_passes(network: Any) -> float:
    """For a breadth-first search of the whole graph."""
    return min(1, as_passes(network, MAX_VISITS_PER_NODE * len(network)))


def _known_reach(network: Any, source: Any) -> float:
    """The share of the graph in the source's strong component, or 0 if it is not converted."""
    kept = kept_conversion(network)
    if kept is None or source not in network or source not in kept.row_of:
        return 0
    return kept.component_sizes.item(kept.row_of[source]) / kept.size


def _passes_from(network: Any, source: Any) -> float:
    reach = _known_reach(network, source)
    return reach and reach * breadth_first_passes(network)


def passes_from(source: str, limit: str = "cutoff") -> Estimate:
    """The estimate for a breadth-first search, given the names of its source and of any limit.

    Such a search never repays converting the graph.
    """
    return lambda arguments: (
        _passes_from(arguments["G"], arguments[source]) if arguments.get(limit) is None else 0
    )


def passes_from_first(arguments: Arguments) -> float:
    """For a breadth-first search from the first node."""
    return _passes_from(arguments["G"], next(iter(arguments["G"]), None))


def weighted_passes_from(network: Any, sources: Collection[Any], weight: Any) -> float:
    """For a weighted search, which is slow enough for a breadth-first one to probe ahead of it."""
    if callable(weight) or not sources:
        return 0
    reach = _known_reach(network, next(iter(sources)))
    is_exact = reach and len(sources) == 1 and not network.is_directed()
    if reach >= FAR or is_exact:
        return DIJKSTRA_PASSES * reach
    notes = notes_on(network)
    in_a_row = notes.get("short searches", 0)
    goes_far = in_a_row % PROBE_INTERVAL == 0 and _goes_far(network, sources)
    notes["short searches"] = 0 if goes_far else in_a_row + 1
    return DIJKSTRA_PASSES * goes_far


def _goes_far(network: Any, sources: Collection[Any]) -> bool:
    return (
        _reaches(network, sources, NEAR)
        and size_of(network) >= MIN_PROBED_SIZE
        and _reaches(network, sources, FAR)
    )


def _reaches(network: Any, sources: Collection[Any], share: float) -> bool:
    queue = [node for node in sources if node in network]
    seen = set(queue)
    neighbors, enough = network._adj, share * len(network)
    for node in queue:
        for neighbor in neighbors[node]:
            if neighbor not in seen:
                seen.add(neighbor)
                queue.append(neighbor)
        if len(queue) >= enough:
            return True
    return False


def passes_from_each(network: Any, weight: Any) -> float:
    """For a search from every node, each of which is taken to reach them all."""
    return len(network) * (breadth_first_passes(network) if weight is None else DIJKSTRA_PASSES)


def all_pairs_passes(arguments: Arguments) -> float:
    """The same, less our own searches, for an `all_pairs_` function. It may have a cutoff."""
    network, cutoff = arguments["G"], arguments.get("cutoff")
    weight = arguments.get("weight")
    if cutoff is None:
        return max(passes_from_each(network, weight) - RUNNING_PASSES * len(network), 0)
    if callable(weight) or len(network) < 100 * SAMPLED_SOURCES:  # sampling would not be cheap
        return 0
    sample = itertools.islice(network, 0, None, math.ceil(len(network) / SAMPLED_SOURCES))
    try:
        reached = statistics.mean(_count_within(network, node, cutoff, weight) for node in sample)
    except (TypeError, ValueError):  # NetworkX will raise it again, when the call gets that far
        return 0
    n_chunks = len(network) ** 2 / PAIRS_PER_CHUNK
    starting = as_passes(network, VISITS_PER_SOURCE * len(network) - VISITS_PER_CHUNK * n_chunks)
    return starting + reached / len(network) * all_pairs_passes(arguments | {"cutoff": None})


def all_routes_passes(arguments: Arguments) -> float:
    """The same for weighted paths. We trace each in full, where NetworkX extends another."""
    network, passes = arguments["G"], all_pairs_passes(arguments)
    if arguments.get("cutoff") is not None:
        return max(passes - as_passes(network, VISITS_PER_SOURCE * len(network)), 0)
    if not passes:
        return 0
    hops = nx.single_source_shortest_path_length(network, next(iter(network)), backend="networkx")
    return passes - as_passes(network, VISITS_PER_HOP * len(network) * sum(hops.values()))


def _count_within(network: Any, source: Any, cutoff: Any, weight: Any) -> int:
    if weight is None:
        return len(nx.single_source_shortest_path_length(network, source, cutoff))
    return len(nx.single_source_dijkstra_path_length(network, source, cutoff, weight))
