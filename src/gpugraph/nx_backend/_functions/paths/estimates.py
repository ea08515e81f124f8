"""How many passes over the graph NetworkX's searches would make.

A search that reaches little costs NetworkX next to nothing, however large the graph is. So one
counts only for what it is known to reach.
"""

from __future__ import annotations

import itertools
import statistics
from collections.abc import Collection
from typing import Any

import networkx as nx

from gpugraph.nx_backend._converted import kept_conversion, notes_on
from gpugraph.nx_backend._costs import RUNNING_PASSES, as_passes, repays
from gpugraph.nx_backend._functions.paths.searches import PAIRS_PER_CHUNK
from gpugraph.nx_backend._offers import Arguments, Estimate

DIJKSTRA_PASSES = 5  # its heap makes a search this much slower than a breadth-first one
MAX_VISITS_PER_NODE = 8  # a breadth-first search ends once it has seen all nodes, if not all arcs
VISITS_PER_SOURCE = 20  # that NetworkX spends on starting a search, beyond what we do
VISITS_PER_CHUNK = 10_000  # that we spend on starting the searches from a chunk of sources
TRACING_VISITS = 60  # that we spend on starting to trace the paths from a source
VISITS_PER_HOP = 0.1  # and then on each of their edges
MAX_SAMPLES = 8  # of the sources, from which to see how far searches reach
NODES_PER_SAMPLE = 50  # so that sampling adds little to a call that stays with NetworkX
FAR = 0.6  # a search that reaches this share of the nodes is taken to reach them all
NEAR = 0.05  # one that reaches this share takes long enough to hide our counting the arcs
PROBE_INTERVAL = 8  # after a short search, only one in so many is probed


def breadth_first_passes(network: Any) -> float:
    """For a breadth-first search of the whole graph."""
    return min(1, as_passes(network, MAX_VISITS_PER_NODE * len(network)))


def share_beyond_hub(network: Any) -> float:
    """The share of nodes that NetworkX cannot find in one sweep of a row. 0 if not converted."""
    kept = kept_conversion(network)
    return 0 if kept is None else 1 - kept.max_degree / len(kept.nodes)


def _known_reach(network: Any, source: Any) -> float:
    """The share of the graph in the source's strong component, or 0 if it is not converted."""
    kept = kept_conversion(network)
    if kept is None or source not in network or source not in kept.row_of:
        return 0
    return kept.component_sizes.item(kept.row_of[source]) / kept.size


def _passes_from(network: Any, source: Any) -> float:
    reach = _known_reach(network, source)
    return reach and reach * breadth_first_passes(network) * share_beyond_hub(network)


def passes_from(source: str) -> Estimate:
    """The estimate for a breadth-first search, from the node that this argument names.

    Such a search never repays converting the graph.
    """
    return lambda arguments: (
        _passes_from(arguments["G"], arguments[source]) if arguments.get("cutoff") is None else 0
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
    goes_far = in_a_row % PROBE_INTERVAL == 0 and _goes_far(network, sources, weight)
    notes["short searches"] = 0 if goes_far else in_a_row + 1
    return DIJKSTRA_PASSES * goes_far


def _goes_far(network: Any, sources: Collection[Any], weight: Any) -> bool:
    return (
        _reaches(network, sources, NEAR)
        and repays(network, DIJKSTRA_PASSES, weight, is_brief=True)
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
    """For an `all_pairs_` function, which on a dense graph saves little over our own searches."""
    network, weight, cutoff = arguments["G"], arguments.get("weight"), arguments.get("cutoff")
    n = len(network)
    if not n or (callable(weight) and cutoff is not None):
        return 0
    try:
        reached = _mean_reached(network, cutoff, weight)
    except (TypeError, ValueError):  # NetworkX will raise it again, when the call gets that far
        return 0
    searching = reached / n * (passes_from_each(network, weight) - RUNNING_PASSES * n)
    starting = VISITS_PER_SOURCE * n - VISITS_PER_CHUNK * n**2 / PAIRS_PER_CHUNK
    return searching + as_passes(network, starting)


def all_routes_passes(arguments: Arguments) -> float:
    """The same for weighted paths. We trace each in full, where NetworkX extends another."""
    network, passes = arguments["G"], all_pairs_passes(arguments)
    if passes <= 0:
        return 0
    tracing: float = TRACING_VISITS
    if arguments.get("cutoff") is None:
        first = next(iter(network))
        hops = nx.single_source_shortest_path_length(network, first, backend="networkx")
        tracing += VISITS_PER_HOP * sum(hops.values())
    return passes - as_passes(network, tracing * len(network))


def _mean_reached(network: Any, cutoff: Any, weight: Any) -> float:
    """How many nodes lie within the cutoff of one, by a sample."""
    step = max(len(network) // MAX_SAMPLES, min(NODES_PER_SAMPLE, len(network)))
    sample = itertools.islice(network, step // 2, None, step)
    if cutoff is None or weight is None:
        search = nx.single_source_shortest_path_length
        found = (search(network, node, cutoff, backend="networkx") for node in sample)
    else:
        search = nx.multi_source_dijkstra_path_length
        found = (search(network, {node}, cutoff, weight, backend="networkx") for node in sample)
    return statistics.fmean(map(len, found))
