"""A call's arguments, read as the installed NetworkX reads them.

Versions differ in which arguments a function has, in their order and in their defaults. So a call
is bound to NetworkX's signature, and reaches our function by name.
"""

from __future__ import annotations

import functools
import inspect
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from networkx.utils.backends import _registered_algorithms

from gpugraph.nx_backend._converted import Converted, Declined
from gpugraph.nx_backend._offers import OFFERS, Arguments

IS_NETWORKX_3_6 = nx.__version__.startswith("3.6")


class BoundCall(NamedTuple):
    name: str
    given: Arguments  # all that our function lists
    unsupported: list[str]  # the names of the others, unless they are at NetworkX's defaults

    @property
    def arguments(self) -> Arguments:
        """The same, with `G` as a NetworkX graph even once it has been converted."""
        graph = self.given["G"]
        return self.given | {"G": graph.network} if isinstance(graph, Converted) else self.given

    def objection(self) -> str | None:
        """Why the call is declined, if its arguments are enough to tell."""
        if self.unsupported:
            return f"only NetworkX's default is supported for {', '.join(self.unsupported)}"
        if callable(self.given.get("weight")) or callable(self.given.get("distance")):
            return "weights must be an edge attribute, not a function"
        return OFFERS[self.name].objection(self.arguments)


@functools.cache
def networkx_signature(name: str) -> inspect.Signature:
    return inspect.signature(_registered_algorithms[name])


def is_in_networkx(name: str) -> bool:
    """Whether NetworkX can run the function itself. Version 3.6 leaves Leiden to back ends."""
    return "networkx" in _registered_algorithms[name].backends


def bind(name: str, args: Any, kwargs: Any) -> BoundCall:
    """The call, with its defaults filled in. A malformed one is declined, for NetworkX to judge."""
    signature = networkx_signature(name)
    ours = OFFERS[name].signature.parameters
    try:
        bound = signature.bind(*args, **kwargs)
    except TypeError as error:
        raise Declined(str(error)) from None
    bound.apply_defaults()
    given = dict(bound.arguments)
    del given["backend"]

    # These are not in this version of NetworkX, but may be in another, as Leiden's metric is.
    extras = given.pop("backend_kwargs", {})
    if strangers := [key for key in extras if key not in ours]:
        raise Declined(f"there is no argument {strangers[0]!r}")

    unsupported = [
        key
        for key, value in given.items()
        if key not in ours and not _is_default(value, signature.parameters[key].default)
    ]
    given |= extras
    listed = {key: given.get(key, parameter.default) for key, parameter in ours.items()}
    return BoundCall(name, listed, unsupported)


def _is_default(value: Any, default: Any) -> bool:
    return value is default or np.array_equal(value, default)  # an array's == gives no bool
