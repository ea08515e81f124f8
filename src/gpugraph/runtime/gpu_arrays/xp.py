"""A GPU's array module. Its functions return a `GpuArray`, and any that it lacks is CuPy's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import cupy as cp
import numpy as np
from numpy import add, maximum, minimum, not_equal  # noqa: F401 (they defer to their arguments)
from numpy.typing import DTypeLike

from gpugraph.runtime.arrays import Array
from gpugraph.runtime.gpu_arrays import kernels
from gpugraph.runtime.gpu_arrays.ndarray import FUNCTIONS, GpuArray, by_cupy, compress, own, scan
from gpugraph.runtime.gpu_arrays.operations import launch_1d, move, operand, or_else, require

__getattr__ = by_cupy


def _replacing(function: Callable[..., Any]) -> Callable[..., Any]:
    """Stand in for the function of the same name in NumPy and CuPy."""
    name = function.__name__
    FUNCTIONS[getattr(np, name)] = either = or_else(getattr(cp, name))(function)
    return either


def empty(shape: Any, dtype: DTypeLike = float) -> Array:
    return GpuArray(shape, dtype)


def empty_like(array: Array) -> Array:
    return GpuArray(array.shape, array.dtype)


def zeros(shape: Any, dtype: DTypeLike = float) -> Array:
    array = GpuArray(shape, dtype)
    array.data.memset_async(0, array.nbytes)
    return array


@_replacing
def zeros_like(array: Array, *, shape: Any = None, **options: Any) -> Array:
    require(not options, "an option")
    return zeros(array.shape if shape is None else shape, array.dtype)


def full(shape: Any, value: Any, dtype: DTypeLike | None = None) -> Array:
    array = GpuArray(shape, np.asarray(value).dtype if dtype is None else dtype)
    array.fill(value)
    return array


def ones(shape: Any, dtype: DTypeLike = float) -> Array:
    return full(shape, 1, dtype)


@_replacing
def arange(*bounds: int, dtype: DTypeLike = np.int64) -> Array:
    array = GpuArray(len(range(*bounds)), dtype)
    move(array, range(*bounds))
    return array


def ascontiguousarray(array: Array, dtype: DTypeLike | None = None) -> Array:
    is_ready = array.flags.c_contiguous
    return own(array).astype(array.dtype if dtype is None else dtype, copy=not is_ready)


@_replacing
def concatenate(parts: Sequence[Array], **options: Any) -> Array:
    require(not options and all(part.ndim == 1 for part in parts), "a shape")
    whole = GpuArray(sum(map(len, parts)), np.result_type(*(part.dtype for part in parts)))
    start = 0
    for part in parts:
        whole[start : start + len(part)] = part
        start += len(part)
    return whole


def append(array: Array, number: Any) -> Array:
    return concatenate([array, full(1, number)])


@_replacing
def where(condition: Array, if_true: Any, if_false: Any) -> Array:
    require(condition.dtype == bool, "a dtype")
    dtype = np.result_type(*(getattr(one, "dtype", one) for one in (if_true, if_false)))
    chosen = GpuArray(condition.shape, dtype)
    move(chosen, if_false)
    move(chosen, if_true, mask=condition)
    return chosen


def diff(values: Array) -> Array:
    return own(values)[1:] - values[:-1]


@_replacing
def cumsum(values: Array, dtype: DTypeLike | None = None, out: Array = None) -> Array:
    dtype = np.zeros(0, values.dtype).cumsum(dtype=dtype).dtype
    require(dtype in (np.int32, np.uint32, np.int64), "a dtype")
    sums = GpuArray(len(values), dtype) if out is None else out
    require(sums.dtype == dtype and sums.flags.c_contiguous, "out=")
    if sums is not values:
        move(sums, values)
    scan(sums)
    return sums


@_replacing
def flatnonzero(values: Array) -> Array:
    require(values.ndim == 1, "a shape")
    return compress(own(values).astype(bool, copy=False), range(len(values)), np.int64)


def count_nonzero(values: Array) -> Any:
    return own(values).astype(bool, copy=False).sum()


@_replacing
def searchsorted(ordered: Array, wanted: Array, side: str = "left") -> Array:
    require(wanted.ndim == 1 and {ordered.dtype.kind, wanted.dtype.kind} <= {"i", "u"}, "a dtype")
    places = GpuArray(len(wanted), np.int64)
    operands = operand(ordered), operand(wanted), side == "right", operand(places)
    launch_1d(kernels.search, len(places), *operands)
    return places


def argsort(keys: Array, kind: str | None = None) -> Array:
    return own(cp.argsort(own(keys), kind=kind))  # of our array, so that its copy compiles nothing
