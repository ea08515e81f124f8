"""The NetworkX back end "gpugraph". NetworkX calls these names; users call NetworkX.

There is no `can_run`. NetworkX would ask it before each call, however quick, and bad weights show
only once they are read. So a function declines a call itself, by raising `Declined`.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from itertools import islice
from typing import Any

from gpugraph.nx_backend import _functions  # noqa: F401
from gpugraph.nx_backend._calls import bind
from gpugraph.nx_backend._converted import converted, is_view, notes_on
from gpugraph.nx_backend._costs import is_worthwhile, note_declined
from gpugraph.nx_backend._fallback import warn_if_long
from gpugraph.nx_backend._offers import OFFERS, Declined

# On a graph of fewer nodes, a call stays with NetworkX without a closer look.
MIN_NODES = 40
MIN_NODES_IF_BRIEF = 1000

_TOO_LITTLE = "NetworkX would be as quick on so little work"


def _for_networkx(name: str) -> Callable[..., Any]:
    """The offered function, taking the arguments of the installed NetworkX."""
    function, relay = OFFERS[name].function, OFFERS[name].relay

    @functools.wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        call = bind(name, args, kwargs)
        if relay and notes_on(call.arguments["G"]).pop("to relay", False):
            return relay(**call.for_function())
        try:
            if reason := call.objection():
                raise Declined(reason)
            return function(**call.for_function() | {"G": converted(call.arguments["G"])})
        except Declined as declined:
            note_declined(call)
            warn_if_long(call, str(declined))
            raise
        except NotImplementedError as error:  # as from Numba; NetworkX would quietly fall back
            raise RuntimeError(f"gpugraph failed in {name}: {error}") from error

    return run


# NetworkX looks for each function as an attribute of this module.
globals().update({name: _for_networkx(name) for name in OFFERS})


def convert_from_nx(graph: Any, *_: Any, **__: Any) -> Any:
    """The graph itself. NetworkX would cache a copy for each weight, and let those go stale."""
    return graph


def convert_to_nx(result: Any, **_: Any) -> Any:
    return result


def should_run(name: str, args: Any, kwargs: Any) -> bool | str:
    """True if we would finish the call sooner than NetworkX, or else why not.

    Many calls take NetworkX only microseconds, so the quickest tests come first.
    """
    offered = OFFERS[name]
    if offered.passes is None:
        return "NetworkX may be quicker"
    network = args[0] if args else kwargs["G"]
    if not is_view(network):
        if len(network._adj) < (MIN_NODES_IF_BRIEF if offered.is_brief else MIN_NODES):
            return _TOO_LITTLE
    elif offered.is_brief or len(list(islice(network._adj, MIN_NODES))) < MIN_NODES:
        return _TOO_LITTLE  # a view is converted at each call, and is slow even to count
    try:
        call = bind(name, args, kwargs)
    except Declined as declined:
        return str(declined)
    if not is_worthwhile(call):
        if offered.relay is None or call.objection():
            return _TOO_LITTLE
        notes_on(network)["to relay"] = True
        return True
    if reason := call.objection():
        warn_if_long(call, reason)
    return reason or True
