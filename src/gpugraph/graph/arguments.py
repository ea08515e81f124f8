"""Checks of plain arguments."""

from __future__ import annotations

import math
import numbers
import random
import sys
from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np

from gpugraph.layouts.edges import RULES
from gpugraph.runtime.arrays import to_host
from gpugraph.runtime.comm import Comm

Seed: TypeAlias = "int | np.random.Generator | np.random.RandomState | random.Random | None"

DIRECTIONS = ("in", "out", "both")


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name}={value!r} must be one of {', '.join(map(repr, choices))}")


def check_flag(name: str, value: Any, optional: bool = False) -> None:
    if not (isinstance(value, bool | np.bool_) or (optional and value is None)):
        choices = "True, False or None" if optional else "True or False"
        raise TypeError(f"{name}={value!r} must be {choices}")


def checked_optional_flag(name: str, value: Any) -> bool | None:
    """The flag as Python's own, so that `is False` also holds for NumPy's."""
    check_flag(name, value, optional=True)
    return None if value is None else bool(value)


def check_progress(progress: Any) -> None:
    check_flag("progress", progress, optional=True)


def check_duplicates(duplicates: Any) -> None:
    if not isinstance(duplicates, str | None) or duplicates not in (*RULES, None):
        raise ValueError(f"duplicates={duplicates!r} must be 'min', 'max', 'sum' or None")


def check_whole_number(name: str, value: Any, least: int | None = None) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name}={value!r} must be an integer")
    if least is not None and int(value) < least:
        raise ValueError(f"{name}={value} must be at least {least}")


def checked_seed(seed: Seed, comm: Comm) -> int:
    """The seed as an integer. None or a generator gives a new one, which all ranks share."""
    if isinstance(seed, random.Random):
        return comm.allgather(seed.getrandbits(63))[0]
    if isinstance(seed, np.random.RandomState):  # which `default_rng` takes only from NumPy 2.2 on
        seed = np.random.Generator(seed._bit_generator)
    generators = np.random.Generator | np.random.SeedSequence
    if seed is None or isinstance(seed, generators):
        return comm.allgather(int(np.random.default_rng(seed).integers(2**63)))[0]
    if isinstance(seed, bool) or not isinstance(seed, numbers.Integral):
        raise TypeError(f"seed={seed!r} must be an integer, a random generator or None")
    return int(seed)


def checked_number(
    name: str, value: Any, most: float = sys.float_info.max, allowed: str = "finite and at least 0"
) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name}={value!r} must be a number")
    # An integer may be too large for a float, and `most` too large for a float32.
    number = int(value) if isinstance(value, numbers.Integral) else float(value)
    if not 0 <= number <= most or sys.float_info.max < number < math.inf:
        raise ValueError(f"{name}={value} must be {allowed}")
    return float(value)


def checked_positive(name: str, value: Any, limit: float) -> float:
    """A number from 1 / `limit` to `limit`."""
    allowed = f"positive, and from {1 / limit:g} to {limit:g}"
    if (number := checked_number(name, value, limit, allowed)) < 1 / limit:
        raise ValueError(f"{name}={value} must be {allowed}")
    return number


def checked_cutoff(cutoff: Any) -> float:
    """The greatest distance that a search may reach. None gives inf."""
    if cutoff is None:
        return math.inf
    return checked_number("cutoff", cutoff, math.inf, "at least 0, or None for no limit")


def checked_rows(name: str, given: Any, n: int) -> np.ndarray:
    """The rows that an argument gives, one or several, as a sorted int64 array."""
    return np.sort(listed_rows(name, given, n))


def listed_rows(
    name: str, given: Any, n: int, dtype: type = np.int64, copy: bool = True
) -> np.ndarray:
    """The same, in the order given."""
    given = to_host(given)
    is_lazy = np.iterable(given) and not hasattr(given, "__array__")
    rows = np.atleast_1d(list(given) if is_lazy else given)
    if rows.ndim != 1 or (len(rows) and rows.dtype.kind not in "iu"):
        raise TypeError(
            f"{name} must be a row or a list of integer rows, not {rows.ndim}-D {rows.dtype}; "
            "Graph.index turns ids into rows, and numpy.flatnonzero a mask"
        )
    if len(rows) and not 0 <= rows.min() <= rows.max() < n:
        outside = rows[(rows < 0) | (rows >= n)]
        raise ValueError(
            f"{name} holds {outside[0]}, but the graph has {n} rows, numbered from 0; "
            "Graph.index turns ids into rows"
        )
    return rows.astype(dtype, copy=copy)
