"""The functions on offer, and what each declines."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

# In place of an estimate: why `backend_priority` never hands over a function.
LEFT_TO_INNER_CALL = None  # NetworkX answers through another of ours, which is judged instead
MAY_STOP_EARLY = None  # at its target, or whenever the caller stops iterating
LITTLE_TO_SAVE = None  # NetworkX's time goes into building the result, as ours does

Arguments = dict[str, Any]  # a call's arguments by name
Estimate = Callable[[Arguments], float]
Objection = Callable[[Arguments], str | None]
Function = TypeVar("Function", bound=Callable[..., Any])


class Declined(NotImplementedError):
    """A call is left to NetworkX on purpose, and why. Any other error must reach the user."""


class Offer(NamedTuple):
    function: Callable[..., Any]
    signature: inspect.Signature
    passes: Estimate | None  # over the whole graph, that we save NetworkX; see `_costs.py`
    objection: Objection  # why a call is declined, if it is
    is_brief: bool  # whether it is one traversal, or little more
    # NetworkX's own answer, for a call that we would not speed up, and in which NetworkX would
    # take as long to ask us about each node as to search from it.
    relay: Callable[..., Any] | None


OFFERS: dict[str, Offer] = {}


def offer(
    passes: Estimate | None,
    objection: Objection = lambda _: None,
    *,
    is_brief: bool = False,
    relay: Callable[..., Any] | None = None,
) -> Callable[[Function], Function]:
    """Offer the decorated function to NetworkX, whose name it has, and every version's arguments.

    `passes` is also asked about declined calls, so it must cope with any arguments.
    """

    def register(function: Function) -> Function:
        signature = inspect.signature(function)
        OFFERS[function.__name__] = Offer(function, signature, passes, objection, is_brief, relay)
        return function

    return register


def if_directed(arguments: Arguments) -> str | None:
    return "the graph must be undirected" if arguments["G"].is_directed() else None


def if_multigraph(arguments: Arguments) -> str | None:
    return "the graph must have no parallel edges" if arguments["G"].is_multigraph() else None


def if_not_simple(arguments: Arguments) -> str | None:
    return if_multigraph(arguments) or if_directed(arguments)


def if_given(name: str, reason: str = "is not supported") -> Objection:
    """The objection to any value of this argument but None."""
    return lambda arguments: None if arguments.get(name) is None else f"{name} {reason}"


def if_already_searched(name: str) -> Objection:
    return if_given(name, "is given, so there is nothing to search for")


def if_refused(check: Callable[..., Any], name: str, value: Any, *limits: Any) -> str | None:
    """What one of gpugraph's checks has against an argument that NetworkX may well accept."""
    try:
        check(name, value, *limits)
    except (TypeError, ValueError) as error:
        return str(error)
    return None
