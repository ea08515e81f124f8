"""The functions on offer, what each declines, and when each is worth converting a graph for."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

# Work is counted in visits of a node or an arc by NetworkX's breadth-first search.
MIN_WORK = 200_000  # some tens of milliseconds, which a call's fixed costs would eat up
CONVERSION_PASSES = 4  # over the graph, to convert it and to put the answer in a dict

Given = dict[str, Any]  # a call's arguments by name
Function = TypeVar("Function", bound=Callable[..., Any])


class Offer(NamedTuple):
    function: Callable[..., Any]
    signature: inspect.Signature
    passes: Callable[[Given], float]  # that NetworkX would make over the whole graph
    objection: Callable[[Given], str | None]


OFFERS: dict[str, Offer] = {}


def offer(
    passes: Callable[[Given], float], objection: Callable[[Given], str | None] = lambda _: None
) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        OFFERS[function.__name__] = Offer(function, inspect.signature(function), passes, objection)
        return function

    return register


def is_worthwhile(offered: Offer, given: Given) -> bool:
    """A search or two never repays a conversion. A loop of them does, so forgone work adds up."""
    network, passes = given["G"], offered.passes(given)
    if not passes:
        return False
    cache = getattr(network, "__networkx_cache__", None)  # emptied when the graph changes
    notes = {} if cache is None else cache.setdefault("gpugraph", {})
    if "size" not in notes:
        notes["size"] = len(network) + sum(len(around) for _, around in network.adjacency())
    notes["passes"] = notes.get("passes", 0) + passes
    return passes * notes["size"] >= MIN_WORK and notes["passes"] > CONVERSION_PASSES


def share(given: Given, name: str) -> float:
    """How much of the graph an argument such as `nodes` asks about, without consuming it."""
    network, nodes = given["G"], given.get(name)
    if nodes is None:
        return 1
    count = len(nodes) if hasattr(nodes, "__len__") and nodes not in network else 1
    return count / max(len(network), 1)
