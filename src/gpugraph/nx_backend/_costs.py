"""Whether we would finish a call sooner than NetworkX, conversion included.

Work is counted in visits of a node or an arc by NetworkX's breadth-first search, each of 0.05 to
0.2 µs. A pass visits them all. An offer's estimate is the fewest passes that it saves, so a call
in doubt stays with NetworkX. `benchmarks/networkx_priority` checks the outcome.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from gpugraph.nx_backend._calls import BoundCall
from gpugraph.nx_backend._converted import is_view, kept_conversion, notes_on, size_of
from gpugraph.nx_backend._offers import OFFERS, Arguments, Estimate

# Our fixed costs, in visits. They allow for a GPU's launches and copies.
MIN_WORK = 200_000
MIN_WORK_IF_BRIEF = 20_000  # for one traversal, which needs few of those

# Our other costs, in passes.
RUNNING_PASSES = 0.1
CONVERSION_PASSES = 2
CONVERSION_VISITS = 3  # more for each node
WEIGHT_PASSES = 2  # to find each edge's attributes, and read one
REREADING_PASSES = 0.5  # to see that the weights have not changed
VIEW_FACTOR = 6  # by which a view's filters slow down all reading

COPY_PASSES = 20  # that NetworkX takes for a deep copy of a graph
DECLINING_FACTOR = 10  # a call this many times our costs hardly notices that we tried it


def is_worthwhile(call: BoundCall) -> bool:
    passes = call.passes()
    if passes <= RUNNING_PASSES:
        return False
    network = call.arguments["G"]
    if _key_of(call) in notes_on(network).get("declined", ()):
        passes /= DECLINING_FACTOR
    return repays(network, passes, call.weight, OFFERS[call.name].is_brief)


def repays(network: Any, passes: float, weight: Any, is_brief: bool) -> bool:
    """Whether saving NetworkX so many passes is worth what we would spend."""
    kept = kept_conversion(network)
    reading = 0.0
    if kept is None:
        reading += CONVERSION_PASSES + as_passes(network, CONVERSION_VISITS * len(network))
    if weight is not None:
        reading += (
            WEIGHT_PASSES if kept is None or kept.last_lowest(weight) is None else REREADING_PASSES
        )
    saved = passes - RUNNING_PASSES - reading * (VIEW_FACTOR if is_view(network) else 1)
    return saved * size_of(network) >= (MIN_WORK_IF_BRIEF if is_brief else MIN_WORK)


def note_declined(call: BoundCall) -> None:
    """Keep a loop of short calls from reading the same bad weights each time."""
    notes_on(call.arguments["G"]).setdefault("declined", set()).add(_key_of(call))


def _key_of(call: BoundCall) -> Hashable:
    return call.name, call.weight if isinstance(call.weight, str) else None


def work_of(call: BoundCall) -> float:
    """How many visits NetworkX would make for a call."""
    passes = call.passes()
    return passes * size_of(call.arguments["G"]) if passes else 0


def always(passes: float) -> Estimate:
    """The estimate for a function whose work does not depend on its arguments."""
    return lambda _: passes


def as_passes(network: Any, visits: float) -> float:
    return visits / max(size_of(network), 1)


def passes_over_wedges(network: Any) -> float:
    """The passes that it takes to visit each neighbour of each neighbour of each node."""
    if is_view(network):  # too slow to count, so as if all degrees were equal
        return size_of(network) / max(len(network), 1)
    notes = notes_on(network)
    if "wedges" not in notes:
        notes["wedges"] = sum(degree**2 for _, degree in network.degree)
    return as_passes(network, notes["wedges"])


def share_of_nodes(arguments: Arguments, name: str) -> float:
    """How much of the graph an argument such as `nodes` asks about. One node counts as none.

    So does an iterator, which counting would use up.
    """
    network, nodes = arguments["G"], arguments[name]
    if nodes is None:
        return 1
    if not hasattr(nodes, "__len__") or nodes in network:
        return 0
    return len(nodes) / max(len(network), 1)
