"""The NetworkX back end "gpugraph". NetworkX calls these names; users call NetworkX."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from gpugraph.nx_backend import _centrality, _groups, _paths  # noqa: F401  (they fill OFFERS)
from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._offers import OFFERS, is_worthwhile


def _on_the_current_graph(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def run(G: Converted, *args: Any, **kwargs: Any) -> Any:
        return function(G.current(), *args, **kwargs)

    return run


globals().update({name: _on_the_current_graph(offer.function) for name, offer in OFFERS.items()})


def convert_from_nx(graph: Any, *_: Any, **__: Any) -> Converted:
    """Attributes are read when a function asks for one, so one conversion serves every call."""
    return Converted(graph)


def convert_to_nx(result: Any, **_: Any) -> Any:
    return result.network if isinstance(result, Converted) else result


def can_run(name: str, args: Any, kwargs: Any) -> bool | str:
    """True, or why not. It must be quick, so bad weights are declined by the function itself."""
    if name not in OFFERS:
        return f"{name} is not implemented"
    try:
        given = _arguments(name, args, kwargs)
    except TypeError as error:
        return str(error)
    if callable(given.get("weight")) or callable(given.get("distance")):
        return "weights must be an edge attribute, not a function"
    return OFFERS[name].objection(given) or True


def should_run(name: str, args: Any, kwargs: Any) -> bool | str:
    given = _arguments(name, args, kwargs)
    return is_worthwhile(OFFERS[name], given) or "NetworkX would be as quick on so little work"


def _arguments(name: str, args: Any, kwargs: Any) -> dict[str, Any]:
    bound = OFFERS[name].signature.bind(*args, **kwargs)
    bound.apply_defaults()
    return {**bound.arguments, "G": convert_to_nx(bound.arguments["G"])}
