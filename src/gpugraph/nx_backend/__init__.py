"""The NetworkX back end "gpugraph". NetworkX calls these names; users call NetworkX."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

# Importing these fills OFFERS.
from gpugraph.nx_backend import (  # noqa: F401
    _centrality,
    _communities,
    _components,
    _intersections,
    _paths,
)
from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._offers import OFFERS, Arguments, is_worthwhile


def _on_the_current_graph(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def run(G: Converted, *args: Any, **kwargs: Any) -> Any:
        return function(G.current(), *args, **kwargs)

    return run


# NetworkX looks for each function as an attribute of this module.
globals().update({name: _on_the_current_graph(offer.function) for name, offer in OFFERS.items()})


def convert_from_nx(graph: Any, *_: Any, **__: Any) -> Converted:
    """Wrap the graph. Attributes are read when they are needed, so this serves every call."""
    return Converted(graph)


def convert_to_nx(result: Any, **_: Any) -> Any:
    return result.network if isinstance(result, Converted) else result


def can_run(name: str, args: Any, kwargs: Any) -> bool | str:
    """True, or why not. It must be quick, so bad weights are declined by the function itself."""
    if name not in OFFERS:
        return f"{name} is not implemented"
    try:
        arguments = _arguments(name, args, kwargs)
    except TypeError as error:
        return str(error)
    if callable(arguments.get("weight")) or callable(arguments.get("distance")):
        return "weights must be an edge attribute, not a function"
    return OFFERS[name].objection(arguments) or True


def should_run(name: str, args: Any, kwargs: Any) -> bool | str:
    """True if the call is worth converting the graph for, or else why not."""
    arguments = _arguments(name, args, kwargs)
    return is_worthwhile(OFFERS[name], arguments) or "NetworkX would be as quick on so little work"


def _arguments(name: str, args: Any, kwargs: Any) -> Arguments:
    """The call's arguments by name, defaults included, with `G` as a NetworkX graph."""
    bound = OFFERS[name].signature.bind(*args, **kwargs)
    bound.apply_defaults()
    return {**bound.arguments, "G": convert_to_nx(bound.arguments["G"])}
