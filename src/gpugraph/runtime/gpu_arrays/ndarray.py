"""A CuPy array whose operators, indexing and methods use our kernels, inside `launching_with`."""

from __future__ import annotations

import functools
import logging
from collections.abc import Callable
from typing import Any

import cupy as cp
import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike

from gpugraph.runtime.arrays import Array
from gpugraph.runtime.gpu_arrays import kernels
from gpugraph.runtime.gpu_arrays.operations import (
    compute,
    launch_1d,
    launching_with,
    move,
    operand,
    or_else,
    require,
)

MAX_SCAN = 2**31 - 1  # CUB's limit

_ARRAYS = cp.ndarray, np.ndarray
_OPERATIONS: dict[np.ufunc, int] = {
    np.add: kernels.ADD,
    np.subtract: kernels.SUBTRACT,
    np.multiply: kernels.MULTIPLY,
    np.minimum: kernels.MINIMUM,
    np.maximum: kernels.MAXIMUM,
    np.less: kernels.LESS,
    np.less_equal: kernels.LESS_EQUAL,
    np.equal: kernels.EQUAL,
    np.not_equal: kernels.NOT_EQUAL,
    np.divide: kernels.DIVIDE,
    np.sqrt: kernels.SQUARE_ROOT,
    np.bitwise_and: kernels.AND,
    np.bitwise_or: kernels.OR,
    np.bitwise_xor: kernels.XOR,
    np.left_shift: kernels.LEFT_SHIFT,
    np.right_shift: kernels.RIGHT_SHIFT,
    np.floor_divide: kernels.FLOOR_DIVIDE,
    np.remainder: kernels.REMAINDER,
}
_AT_KERNELS: dict[tuple[np.ufunc, type], Any] = {
    (np.add, np.float64): kernels.add_at,
    (np.minimum, np.uint32): kernels.minimum_at,
}
# Other ufuncs, in terms of those.
_DERIVED: dict[np.ufunc, Callable[..., Array]] = {
    np.greater: lambda a, b: np.less(b, a),
    np.greater_equal: lambda a, b: np.less_equal(b, a),
    np.invert: lambda a: a ^ ~a.dtype.type(0),
    np.negative: lambda a: a * np.negative(a.dtype.type(1)),
}

# NumPy's functions that `xp` replaces, for code that calls NumPy with either kind of array.
FUNCTIONS: dict[Callable[..., Any], Callable[..., Any]] = {}

_log = logging.getLogger("gpugraph")


def _or_cupys(method: Callable[..., Any]) -> Callable[..., Any]:
    """Leave what the method does not support to CuPy's of the same name."""
    return or_else(getattr(cp.ndarray, method.__name__))(method)


def _reduction(method: Callable[[Any], Any]) -> Callable[..., Any]:
    """The same for a reduction, which supports only the whole array."""

    @functools.wraps(method)
    def of_whole(array: Array, *arguments: Any, **options: Any) -> Any:
        require(array.ndim == 1 and not arguments and not options, "an axis")
        # With no values there is nothing to fetch, and NumPy knows the answer or the error.
        return method(array) if array.size else getattr(np.empty(0, array.dtype), method.__name__)()

    return _or_cupys(of_whole)


class GpuArray(NDArrayOperatorsMixin, cp.ndarray):
    """Unlike CuPy's, it keeps float32's subnormals."""

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        return _ufunc(ufunc, method, *inputs, **options)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        return (FUNCTIONS.get(function) or by_cupy(function.__name__))(*arguments, **options)

    def __getitem__(self, key: Any) -> Array:
        return self._select(key) if isinstance(key, _ARRAYS) else cp.ndarray.__getitem__(self, key)

    @or_else(cp.ndarray.__getitem__)
    def _select(self, key: Array) -> Array:
        require(self.ndim == 1, "a shape")
        key = _index_array(key, len(self))
        return compress(key, self, self.dtype) if key.dtype == bool else self.take(key)

    @_or_cupys
    def __setitem__(self, key: Any, values: Any) -> None:
        if not isinstance(key, _ARRAYS):
            parts = key if isinstance(key, tuple) else (key,)
            require(all(isinstance(part, int | np.integer | slice) for part in parts), "an index")
            move(_as_view(self, key), values)
            return
        key = _index_array(key, len(self))
        if key.dtype == bool:
            require(not getattr(values, "ndim", 0), "several values for a mask")
            move(self, values, mask=key)
        else:
            move(self, values, places=key)

    @_or_cupys
    def take(self, indices: Array, axis: None = None, out: Array = None) -> Array:
        require(axis is None and self.ndim == 1, "a shape")
        picks = _index_array(indices, len(self))
        taken = GpuArray(len(picks), self.dtype) if out is None else out
        move(taken, self, picks=picks)
        return taken

    @_or_cupys
    def astype(self, dtype: DTypeLike, *others: Any, copy: bool = True, **options: Any) -> Array:
        require(not others and not options, "an option")
        if self.dtype == dtype and not copy:
            return self
        converted = GpuArray(self.shape, dtype)
        if self.dtype == dtype and self.flags.c_contiguous:
            converted.data.copy_from_device_async(self.data, self.nbytes)
        else:
            move(converted, self)
        return converted

    @_or_cupys
    def copy(self, order: str = "C") -> Array:
        require(self.ndim <= 1 or self.flags.c_contiguous, "a shape")
        return self.astype(self.dtype)

    @_or_cupys
    def fill(self, value: Any) -> None:
        move(self, value)

    def tolist(self) -> Any:
        if self.ndim != 1 or self.strides[0] <= self.itemsize or not self.size:
            return self.get().tolist()
        # For a sample, a strided copy takes less time than loading a kernel.
        values = np.empty(self.shape, self.dtype)
        ends = values.ctypes.data, self.itemsize, self.data.ptr, self.strides[0]
        cp.cuda.runtime.memcpy2D(*ends, self.itemsize, self.size, cp.cuda.runtime.memcpyDefault)
        return values.tolist()

    @_reduction
    def sum(self) -> Array:
        """Unlike NumPy's, it is int64 for all narrower integers, even unsigned ones."""
        is_wide = self.dtype.kind == "f" or self.itemsize == 8
        return _reduce(self if is_wide else self.astype(np.int64), "SUM")

    @_reduction
    def min(self) -> Array:
        return _reduce(self, "MIN")

    @_reduction
    def max(self) -> Array:
        return _reduce(self, "MAX")

    @_reduction
    def any(self) -> Array:
        return self.astype(bool, copy=False).max()

    @_reduction
    def mean(self) -> Array:
        return self.sum() / self.size

    @_reduction
    def argmax(self) -> Array:
        require(self.dtype.kind != "f", "floats")
        return compress(self == self.max(), range(len(self)), np.int64)[0]


def own(array: Array) -> Array:
    """A CuPy array as one of ours, on the same memory."""
    return array if isinstance(array, GpuArray) else array.view(type=GpuArray)


def plain(given: Any) -> Any:
    """One of our arrays as CuPy's own, on the same memory. Anything else is left alone."""
    return given.view(type=cp.ndarray) if isinstance(given, GpuArray) else given


def by_cupy(name: str) -> Callable[..., Any]:
    """CuPy's function of this name, for what our kernels never do."""
    cupys = getattr(cp, name)

    def function(*arguments: Any, **options: Any) -> Any:
        _log.debug("arrays: CuPy does %s", name)
        with launching_with(None):
            result = cupys(*arguments, **options)
        return own(result) if isinstance(result, cp.ndarray) else result

    return function


def scan(values: Array) -> None:
    """Replace each integer by the sum up to it. CuPy's `cumsum` would compile a copy first."""
    require(len(values) <= MAX_SCAN and values.flags.c_contiguous, "a shape")
    if len(values):
        cp.cuda.cub.device_scan(values, cp.cuda.cub.CUPY_CUB_CUMSUM)


def _reduce(values: Array, operation: str) -> Array:
    """CUB's "SUM", "MIN" or "MAX" of a 1-D array, in its own dtype."""
    values = values if values.flags.c_contiguous else values.copy()
    numbers = values.view(np.uint8) if values.dtype == bool else values
    result = cp.cuda.cub.cub_reduction(
        plain(numbers), getattr(cp.cuda.cub, f"CUPY_CUB_{operation}")
    )
    require(result is not None, "a size or dtype")
    return own(result).view(values.dtype)


def compress(mask: Array, values: Any, dtype: DTypeLike) -> Array:
    """The items of an array or a range for which `mask` is true."""
    before = GpuArray(len(mask) + 1, np.int32)
    before[:1] = 0
    before[1:] = mask
    scan(before)
    kept = GpuArray(int(before[-1]), dtype)
    if len(kept):
        move(kept, values, places=before[:-1], mask=mask)
    return kept


def _as_view(array: Array, key: Any) -> Array:
    """array[key], which is an array even for a single item."""
    return array[(*key, ...) if isinstance(key, tuple) else (key, ...)]


def _index_array(key: Any, length: int) -> Array:
    """A 1-D index on the GPU: integers, or a mask for an array of that length."""
    require(getattr(key, "ndim", None) == 1, "an index")
    require(len(key) == length if key.dtype == bool else key.dtype.kind in "iu", "an index")
    return key if isinstance(key, cp.ndarray) else cp.asarray(key)


def _cupys_ufunc(ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    cupys = getattr(getattr(cp, ufunc.__name__), method)
    if "out" not in options:
        result = cupys(*map(plain, inputs), **options)
        return own(result) if isinstance(result, cp.ndarray) else result
    (out,) = options.pop("out")
    cupys(*map(plain, inputs), out=plain(out), **options)
    return out


@or_else(_cupys_ufunc)
def _ufunc(ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    if method == "at":
        return _at(ufunc, *inputs)
    require(method == "__call__" and options.keys() <= {"out"}, "an option")
    if ufunc in _DERIVED and not options:
        return _DERIVED[ufunc](*inputs)
    require(ufunc in _OPERATIONS, ufunc.__name__)
    dtype, result_type = _loop_types(ufunc, *map(_dtype_of, inputs))
    operation = _OPERATIONS[ufunc]
    require(operation < kernels.AND or dtype.kind != "f", "floats")
    if options:
        (out,) = options["out"]
        is_no_wider = out.dtype.kind == result_type.kind and out.itemsize <= result_type.itemsize
        require(is_no_wider, "out=")
    else:
        out = GpuArray(max(getattr(one, "shape", ()) for one in inputs), result_type)
    compute(operation, dtype, out, inputs[0], inputs[-1])
    return out


def _dtype_of(given: Any) -> Any:
    """Its dtype; or `int` or `float` for one of Python's numbers, which yields to an array's."""
    if isinstance(given, cp.ndarray | np.generic):
        return given.dtype
    require(type(given) in (bool, int, float), "an operand")
    return np.dtype(bool) if isinstance(given, bool) else type(given)


@functools.lru_cache(None, typed=True)
def _loop_types(ufunc: np.ufunc, *dtypes: Any) -> tuple[np.dtype, np.dtype]:
    """The dtype in which NumPy would compute, and that of its result."""
    *inputs, result = ufunc.resolve_dtypes((*dtypes, *[None] * ufunc.nout))
    require(inputs[0] == inputs[-1], "two dtypes")
    return inputs[0], result


def _at(ufunc: np.ufunc, target: Array, places: Array, *values: Array) -> None:
    kernel = _AT_KERNELS.get((ufunc, target.dtype.type))
    require(kernel and target.ndim == 1 and target.flags.c_contiguous, "a shape or dtype")
    require(getattr(values[0], "shape", None) == places.shape, "a shape")
    launch_1d(kernel, places.size, target, operand(places), operand(values[0]))
