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

from gpugraph.nx_backend._offers import OFFERS, Arguments, Declined

IS_NETWORKX_3_6 = nx.__version__.startswith("3.6")


class BoundCall(NamedTuple):
    name: str
    arguments: Arguments  # NetworkX's, and those that we list for its other versions

    @property
    def weight(self) -> Any:
        return self.arguments.get("weight", self.arguments.get("distance"))

    def passes(self) -> float:
        estimate = OFFERS[self.name].passes
        return 0 if estimate is None else estimate(self.arguments)

    def for_function(self) -> Arguments:
        """The arguments that our function lists."""
        return {key: self.arguments[key] for key in OFFERS[self.name].signature.parameters}

    def objection(self) -> str | None:
        """Why the call is declined, if its arguments are enough to tell."""
        offered, defaults = OFFERS[self.name], _parameters(self.name).defaults
        for key in self.arguments.keys() - offered.signature.parameters.keys():
            if key not in defaults:
                return f"there is no argument {key!r}"
            if not _is_default(self.arguments[key], defaults[key]):
                return f"only NetworkX's default is supported for {key}"
        if callable(self.weight):
            return "weights must be an edge attribute, not a function"
        return offered.objection(self.arguments)


class Parameters(NamedTuple):
    """A signature, ready for `bind`. `inspect` takes longer to bind than NetworkX to answer."""

    positional: list[str]
    required: list[str]
    defaults: Arguments


def networkx_signature(name: str) -> inspect.Signature:
    return inspect.signature(_registered_algorithms[name].orig_func)


def is_in_networkx(name: str) -> bool:
    """Whether NetworkX can run the function itself. Version 3.6 leaves Leiden to back ends."""
    return "networkx" in _registered_algorithms[name].backends


def bind(name: str, args: Any, kwargs: Any) -> BoundCall:
    """The call, with its defaults filled in. NetworkX is left to report a malformed one."""
    positional, required, defaults = _parameters(name)
    arguments = defaults | kwargs
    for key, value in zip(positional, args, strict=False):
        arguments[key] = value
    for key in required:
        if key not in arguments:
            raise Declined(f"the argument {key!r} is missing")
    return BoundCall(name, arguments)


@functools.cache
def _parameters(name: str) -> Parameters:
    theirs = networkx_signature(name).parameters
    every = [*OFFERS[name].signature.parameters.values(), *theirs.values()]
    return Parameters(
        [key for key, one in theirs.items() if one.kind is one.POSITIONAL_OR_KEYWORD],
        [key for key, one in theirs.items() if one.default is one.empty],
        {one.name: one.default for one in every if one.default is not one.empty},
    )


def _is_default(value: Any, default: Any) -> bool:
    return value is default or np.array_equal(value, default)  # an array's == gives no bool
