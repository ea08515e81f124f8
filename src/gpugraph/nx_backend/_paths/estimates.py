"""How many passes over the graph NetworkX's searches would make.

A search that reaches little costs NetworkX next to nothing, however large the graph is. Only
searching can tell how far one reaches, so these estimates begin to.
"""

from __future__ import annotations

import itertools
import math
import numbers
import statistics
from collections.abc import Collection
from typing import Any

import networkx as nx

from gpugraph.nx_backend._converted import is_view
from gpugraph.nx_backend._offers import Arguments, may_be_worthwhile, notes_on, size_of

DIJKSTRA_PASSES = 4  # its heap makes a search this much slower than a breadth-first one
SAMPLED_SOURCES = 4  # from which to see how much lies within a cutoff
PROBE_INTERVAL = 8  # after this many short searches in a row, only one in so many is tried

# One of our searches, on a graph that is already converted, costs as much as NetworkX's would if it
# made this many visits, and saw this share of the graph.
FIXED_VISITS = 1000
SHARE_OF_VISITS = 1 / 16


def left_to_inner_call(_: Arguments) -> float:
    """For a function that NetworkX answers through another of ours, which counts the work once."""
    return 0


def may_stop_early(_: Arguments) -> float:
    """For a search that ends at its target, or whenever the caller stops iterating."""
    return 0


def passes_per_search(weight: Any) -> float:
    return 1 if weight is None else DIJKSTRA_PASSES


def passes_from(
    network: Any, sources: Collection[Any], depth: Any = None, is_reversed: bool = False
) -> float:
    """1 if a breadth-first search goes far enough for ours to be quicker, and otherwise 0."""
    depth = math.inf if depth is None else depth
    if is_view(network) or not may_be_worthwhile(network, DIJKSTRA_PASSES):
        return 0  # a view is converted again at each call
    if not isinstance(depth, numbers.Real) or not all(node in network for node in sources):
        return 0
    notes = notes_on(network)
    in_a_row = notes.get("short searches", 0)
    is_tried = in_a_row < PROBE_INTERVAL or in_a_row % PROBE_INTERVAL == 0
    goes_far = is_tried and _goes_far(network, sources, float(depth), is_reversed)
    notes["short searches"] = 0 if goes_far else in_a_row + 1
    return goes_far


def _goes_far(network: Any, sources: Collection[Any], depth: float, is_reversed: bool) -> bool:
    neighbors = network._pred if is_reversed and network.is_directed() else network._adj
    level = set(sources)
    seen = set(sources)
    visits = 0
    while level and depth > 0:
        rows = [neighbors[node] for node in level]
        visits += len(rows) + sum(map(len, rows))
        size_repaid = (visits - FIXED_VISITS) / SHARE_OF_VISITS
        if size_repaid > len(neighbors) and size_repaid > size_of(network):  # slow to count
            return True
        level = set(itertools.chain.from_iterable(rows)) - seen
        seen |= level
        depth -= 1
    return False


def all_pairs_passes(arguments: Arguments) -> float:
    """For a search from every node."""
    network, cutoff = arguments["G"], arguments.get("cutoff")
    weight = arguments.get("weight")
    per_search = DIJKSTRA_PASSES if "weight" in arguments else 1
    if cutoff is None:
        return len(network) * per_search
    if callable(weight) or not may_be_worthwhile(network, len(network) * per_search):
        return 0
    sample = itertools.islice(network, 0, None, math.ceil(len(network) / SAMPLED_SOURCES))
    search = nx.multi_source_dijkstra_path_length
    try:
        reached = [len(search(network, {s}, cutoff, weight, backend="networkx")) for s in sample]
    except (TypeError, ValueError):  # NetworkX will raise it again, when the call gets that far
        return 0
    return statistics.mean(reached) * per_search
