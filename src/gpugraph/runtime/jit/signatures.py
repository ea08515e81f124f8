"""The types of a kernel's arguments, in a form that JSON holds and that needs no Numba.

A scalar is the name of its dtype, and an array adds "[]" for each dimension. A tuple is a list of
its class's name and its items. None is itself.
"""

import pkgutil
from typing import Any, TypeAlias

import numpy as np

Signature: TypeAlias = Any


def signature_of(argument: Any) -> Signature:
    if argument is None:
        return None
    kind = type(argument)
    if isinstance(argument, tuple):
        return [f"{kind.__module__}:{kind.__name__}", *map(signature_of, argument)]
    return getattr(argument, "dtype", np.dtype(kind)).name + "[]" * getattr(argument, "ndim", 0)


def example_of(signature: Signature) -> Any:
    """A value on the host that has this signature, from which Numba infers its own types."""
    if signature is None:
        return None
    if isinstance(signature, list):
        kind, *items = signature
        return tuple.__new__(pkgutil.resolve_name(kind), map(example_of, items))
    return np.zeros((2,) * signature.count("[]"), signature.rstrip("[]"))[()]
