"""The functions on offer, what each declines, and when each is worth converting a graph for."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

# Work is counted in visits of a node or an arc by NetworkX's searches, of about 0.2 µs each.
MIN_WORK = 200_000  # some tens of milliseconds, which a call's fixed costs would eat up
CONVERSION_PASSES = 4  # over the graph, to convert it and to put the answer in a dict

Arguments = dict[str, Any]  # a call's arguments by name
Function = TypeVar("Function", bound=Callable[..., Any])


class Offer(NamedTuple):
    function: Callable[..., Any]
    signature: inspect.Signature
    passes: Callable[[Arguments], float]  # that NetworkX would make over the whole graph
    objection: Callable[[Arguments], str | None]  # why a call is declined, if it is


OFFERS: dict[str, Offer] = {}


def offer(
    passes: Callable[[Arguments], float],
    objection: Callable[[Arguments], str | None] = lambda _: None,
) -> Callable[[Function], Function]:
    """Offer the decorated function to NetworkX, whose name it has, and every version's arguments.

    `passes` is also asked about declined calls, so it must cope with any arguments.
    """

    def register(function: Function) -> Function:
        OFFERS[function.__name__] = Offer(function, inspect.signature(function), passes, objection)
        return function

    return register


def is_worthwhile(offered: Offer, arguments: Arguments) -> bool:
    """Whether a call repays converting the graph.

    A search or two never does. A loop of them does, so the passes of declined calls add up.
    """
    network = arguments["G"]
    passes = offered.passes(arguments)
    if not passes:
        return False
    notes = notes_on(network)
    notes["passes"] = notes.get("passes", 0) + passes
    return passes * size_of(network) >= MIN_WORK and notes["passes"] > CONVERSION_PASSES


def work_of(offered: Offer, arguments: Arguments) -> float:
    """How many visits NetworkX would make for a call."""
    passes = offered.passes(arguments)
    return passes * size_of(arguments["G"]) if passes else 0


def may_be_worthwhile(network: Any, passes: float) -> bool:
    """Whether a graph of so many nodes could hold enough work. This counts no arcs."""
    return passes * len(network) * (len(network) + 1) >= MIN_WORK


def one_pass(_: Arguments) -> float:
    return 1


def passes_over_wedges(network: Any) -> float:
    """The passes that it takes to visit each neighbour of each neighbour of each node."""
    notes = notes_on(network)
    if "wedges" not in notes:
        notes["wedges"] = sum(degree**2 for _, degree in network.degree)
    return notes["wedges"] / max(size_of(network), 1)


def size_of(network: Any) -> int:
    """The number of nodes and arcs."""
    notes = notes_on(network)
    if "size" not in notes:
        notes["size"] = len(network) + sum(len(neighbors) for _, neighbors in network.adjacency())
    return notes["size"]


def notes_on(network: Any) -> dict[str, Any]:
    """What we remember of a graph from call to call."""
    cache = getattr(network, "__networkx_cache__", None)  # emptied when the graph changes
    return {} if cache is None else cache.setdefault("gpugraph", {})


def share_of_nodes(arguments: Arguments, name: str) -> float:
    """How much of the graph an argument such as `nodes` asks about, without consuming it."""
    network = arguments["G"]
    nodes = arguments.get(name)
    if nodes is None:
        return 1
    count = len(nodes) if hasattr(nodes, "__len__") and nodes not in network else 1
    return count / max(len(network), 1)


def if_directed(arguments: Arguments) -> str | None:
    return "the graph must be undirected" if arguments["G"].is_directed() else None


def if_multigraph(arguments: Arguments) -> str | None:
    return "the graph must have no parallel edges" if arguments["G"].is_multigraph() else None


def if_not_simple(arguments: Arguments) -> str | None:
    return if_multigraph(arguments) or if_directed(arguments)


def if_refused(check: Callable[..., Any], name: str, value: Any, *limits: Any) -> str | None:
    """What one of gpugraph's checks has against an argument that NetworkX may well accept."""
    try:
        check(name, value, *limits)
    except (TypeError, ValueError) as error:
        return str(error)
    return None
