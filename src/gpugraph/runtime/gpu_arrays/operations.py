"""Describing arrays and numbers to the kernels, and launching those."""

from __future__ import annotations

import functools
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import cupy as cp
import numpy as np

from gpugraph.runtime.arrays import Array
from gpugraph.runtime.gpu_arrays import kernels
from gpugraph.runtime.gpu_arrays.kernels import COPY, SEQUENCE, Operand

_KINDS = {
    np.dtype(bool): kernels.BOOL,
    np.dtype(np.uint8): kernels.UINT8,
    np.dtype(np.uint16): kernels.UINT16,
    np.dtype(np.int32): kernels.INT32,
    np.dtype(np.uint32): kernels.UINT32,
    np.dtype(np.int64): kernels.INT64,
    np.dtype(np.float32): kernels.FLOAT32,
    np.dtype(np.float64): kernels.FLOAT64,
}
_ENDLESS = 2**62
_EACH = Operand(SEQUENCE, 0, 1, _ENDLESS)
_ONES = Operand(SEQUENCE, 1, 0, _ENDLESS)

_launch_1d: ContextVar[Callable[..., None] | None] = ContextVar("launch_1d", default=None)
_log = logging.getLogger("gpugraph")


class Unsupported(Exception):
    """The kernels cannot do this. It is raised before any array has changed."""


@contextmanager
def launching_with(launch_1d: Callable[..., None] | None) -> Iterator[None]:
    """Use the kernels on this thread. Elsewhere, and with None, CuPy does all the work."""
    token = _launch_1d.set(launch_1d)
    try:
        yield
    finally:
        _launch_1d.reset(token)


def or_else(cupys: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Leave to CuPy's function the cases that ours does not support."""

    def decorate(ours: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(ours)
        def either(*arguments: Any, **options: Any) -> Any:
            if _launch_1d.get() is None:
                return cupys(*arguments, **options)
            try:
                return ours(*arguments, **options)
            except Unsupported as case:
                _log.debug("arrays: CuPy does %s, because of %s", ours.__name__, case)
            with launching_with(None):
                return cupys(*arguments, **options)

        return either

    return decorate


def require(is_supported: object, otherwise: str) -> None:
    if not is_supported:
        raise Unsupported(otherwise)


def launch_1d(*arguments: Any) -> None:
    launch = _launch_1d.get()
    assert launch is not None
    launch(*arguments)


def operand(given: Any, dtype: np.dtype | None = None) -> Operand:
    """An array of up to one dimension, or a range, or a number that is first made a `dtype`."""
    if isinstance(given, cp.ndarray):
        require(given.ndim <= 1 and given.dtype in _KINDS, "a shape or dtype")
        kind = _KINDS[given.dtype]
        if given.ndim == 0:
            return Operand(kind, given.data.ptr, 0, _ENDLESS)
        return Operand(kind, given.data.ptr, given.strides[0], len(given))
    if isinstance(given, range):
        return Operand(SEQUENCE, given.start, given.step, len(given))
    require(isinstance(given, int | float | np.generic) and dtype in _KINDS, "an operand")
    try:
        number = np.array(given, dtype)
    except (OverflowError, ValueError):
        raise Unsupported("a number out of range") from None
    if number.dtype.kind == "f":
        return Operand(kernels.FLOAT_CONSTANT, int(np.float64(number).view(np.int64)), 0, _ENDLESS)
    return Operand(SEQUENCE, int(number), 0, _ENDLESS)


def compute(operation: int, dtype: np.dtype, target: Array, a: Any, b: Any) -> None:
    """target[:] = operation(a, b), as NumPy computes it in `dtype`."""
    require(dtype in _KINDS, "a dtype")
    _compute(operation, dtype.kind == "f", target, operand(a, dtype), operand(b, dtype))


def move(
    target: Array,
    values: Any,
    places: Array | None = None,
    picks: Array | None = None,
    mask: Array | None = None,
) -> None:
    """target[places[i]] = values[picks[i]] wherever mask[i]. Without an array, the index is i."""
    indexes = [index for index in (places, picks, mask) if index is not None]
    source, destination = operand(values, target.dtype), operand(target)
    if _overlap(source, destination) and (indexes or source != destination):
        values = values.copy()  # CuPy's assignment would race
        source = operand(values)
    if not indexes:
        _compute(COPY, source.kind >= kernels.FLOAT32, target, source, _ONES)
        return
    count = indexes[0].size
    chosen = _ONES if mask is None else operand(mask)
    to, taken = (_EACH if index is None else operand(index) for index in (places, picks))
    for one, index in (source, taken), (destination, to):
        is_whole = one.length in (count, _ENDLESS)
        require(is_whole if index is _EACH else one.length or not count, "a length")
    for one in chosen, to, taken:
        is_in_place = to is _EACH and taken is _EACH and one == destination
        require(is_in_place or not _overlap(one, destination), "an overlap")
    launch_1d(kernels.move, count, count, chosen, destination, to, source, taken)


def _compute(operation: int, in_floats: bool, target: Array, a: Operand, b: Operand) -> None:
    count, destination = target.size, operand(target)
    if destination.length != count:  # it has no dimensions
        destination = destination._replace(length=count)
    for one in a, b:
        require(one.length in (count, _ENDLESS), "a length")
        # A thread may overwrite what it has read, but not what another has yet to read.
        is_in_place = (one.kind, one.start, one.step) == destination[:3]
        require(is_in_place or not _overlap(one, destination), "an overlap")
    launch_1d(kernels.compute, count, operation, in_floats, destination, a, b)


def _overlap(one: Operand, other: Operand) -> bool:
    if one.kind in (SEQUENCE, kernels.FLOAT_CONSTANT) or not one.length or not other.length:
        return False
    ends = one.start, one.start + (one.length - 1) * one.step
    other_ends = other.start, other.start + (other.length - 1) * other.step
    return min(ends) <= max(other_ends) and min(other_ends) <= max(ends)
