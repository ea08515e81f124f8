"""The NetworkX back end "gpugraph". NetworkX calls these names; users call NetworkX."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

# Importing these fills OFFERS.
from gpugraph.nx_backend import (  # noqa: F401
    _betweenness,
    _centrality,
    _communities,
    _components,
    _cores,
    _forests,
    _intersections,
    _layout,
    _paths,
    _prediction,
    _spectral,
)
from gpugraph.nx_backend._calls import bind
from gpugraph.nx_backend._converted import Converted, Declined
from gpugraph.nx_backend._fallback import is_backend_named, warn_if_long
from gpugraph.nx_backend._offers import OFFERS, is_worthwhile


def _for_networkx(name: str) -> Callable[..., Any]:
    """The offered function, taking the arguments of the installed NetworkX."""
    function = OFFERS[name].function

    @functools.wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        call = bind(name, args, kwargs)
        try:
            if reason := call.objection():
                raise Declined(reason)
            return function(**call.given | {"G": call.given["G"].current()})
        except Declined as declined:
            warn_if_long(call, str(declined))
            raise
        except NotImplementedError as error:  # as from Numba; NetworkX would quietly fall back
            raise RuntimeError(f"gpugraph failed in {name}: {error}") from error

    return run


# NetworkX looks for each function as an attribute of this module.
globals().update({name: _for_networkx(name) for name in OFFERS})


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
        call = bind(name, args, kwargs)
    except Declined as declined:
        return _refusal(name, str(declined))
    if reason := call.objection():
        warn_if_long(call, reason)
        return _refusal(name, reason)
    return True


def _refusal(name: str, reason: str) -> str:
    """The reason, for `can_run` to return. NetworkX's own error for `backend=` would omit it."""
    if is_backend_named():
        raise Declined(f"gpugraph declines this call of {name}: {reason}") from None
    return reason


def should_run(name: str, args: Any, kwargs: Any) -> bool | str:
    """True if the call is worth converting the graph for, or else why not."""
    arguments = bind(name, args, kwargs).arguments
    return is_worthwhile(OFFERS[name], arguments) or "NetworkX would be as quick on so little work"
