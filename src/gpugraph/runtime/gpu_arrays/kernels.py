"""Kernels that learn their operation and their arrays' dtypes as they run.

All threads take the same branches, so choosing costs less than waiting for memory. Integers are
widened to int64 and floats to float64. Narrowed again, each result is exactly NumPy's.
"""

import math
from typing import Any, NamedTuple, TypeAlias

from numpy import float32 as f32
from numpy import float64 as f64
from numpy import int32 as i32
from numpy import int64 as i64
from numpy import uint8 as u8
from numpy import uint16 as u16
from numpy import uint32 as u32

from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel, pointer

Number: TypeAlias = Any  # mypy cannot follow how Numba mixes Python's numbers with NumPy's

# The kinds of operand. The last three hold floats.
SEQUENCE, INT32, UINT32, INT64, BOOL, UINT8, UINT16, FLOAT32, FLOAT64, FLOAT_CONSTANT = range(10)

# The operations on any numbers, on floats alone, and on integers alone.
COPY, ADD, SUBTRACT, MULTIPLY, MINIMUM, MAXIMUM, LESS, LESS_EQUAL, EQUAL, NOT_EQUAL = range(10)
DIVIDE, SQUARE_ROOT = range(10, 12)
AND, OR, XOR, LEFT_SHIFT, RIGHT_SHIFT, FLOOR_DIVIDE, REMAINDER = range(12, 19)


class Operand(NamedTuple):
    """Item i lies at the address `start + i * step`. In a SEQUENCE, it is that number itself.

    A FLOAT_CONSTANT has its bits in `start`.
    """

    kind: int
    start: int
    step: int
    length: int


@kernel()
def compute(operation: int, in_floats: bool, target: Operand, a: Operand, b: Operand) -> None:
    """target[i] = operation(a[i], b[i])."""
    i = cuda.grid(1)
    if i < target.length:
        address = target.start + i * target.step
        if in_floats:
            result = _on_floats(operation, _load_float(a, i), _load_float(b, i))
            _store_float(target.kind, address, result)
        else:
            _store(target.kind, address, _on_integers(operation, _load(a, i), _load(b, i)))


@kernel()
def move(
    n: int, mask: Operand, target: Operand, places: Operand, source: Operand, picks: Operand
) -> None:
    """For i in range(n), if mask[i]: target[places[i]] = source[picks[i]]."""
    i = cuda.grid(1)
    if i < n and _load(mask, i):
        pick = _wrapped(_load(picks, i), source)
        address = target.start + _wrapped(_load(places, i), target) * target.step
        if source.kind >= FLOAT32:
            _store_float(target.kind, address, _load_float(source, pick))
        else:
            _store(target.kind, address, _load(source, pick))


@kernel()
def search(ordered: Operand, wanted: Operand, after_equals: bool, places: Operand) -> None:
    """NumPy's `searchsorted`, for integers."""
    i = cuda.grid(1)
    if i < wanted.length:
        value = _load(wanted, i)
        low, high = 0, ordered.length
        while low < high:
            middle = (low + high) >> 1
            found = _load(ordered, middle)
            if found < value or (after_equals and found == value):
                low = middle + 1
            else:
                high = middle
        pointer(places.start + i * places.step, i64)[0] = low


@kernel()
def add_at(target: Array, places: Operand, amounts: Operand) -> None:
    """NumPy's `add.at`, for float64 and places that are not negative."""
    i = cuda.grid(1)
    if i < places.length:
        cuda.atomic.add(target, _load(places, i), _load_float(amounts, i))


@kernel()
def minimum_at(target: Array, places: Operand, values: Operand) -> None:
    """NumPy's `minimum.at`, likewise for uint32."""
    i = cuda.grid(1)
    if i < places.length:
        place, value = _load(places, i), u32(_load(values, i))
        if value < target[place]:  # which spares a common place most of its atomics
            cuda.atomic.min(target, place, value)


@device_function
def _wrapped(index: int, operand: Operand) -> int:
    """As in CuPy, an index outside the array wraps round."""
    return index if 0 <= index < operand.length else index % operand.length


@device_function
def _load(operand: Operand, i: int) -> Number:
    kind, address = operand.kind, operand.start + i * operand.step
    if kind == SEQUENCE:
        return i64(address)
    if kind == INT32:
        return i64(pointer(address, i32)[0])
    if kind == UINT32:
        return i64(pointer(address, u32)[0])
    if kind == INT64:
        return pointer(address, i64)[0]
    if kind == UINT16:
        return i64(pointer(address, u16)[0])
    return i64(pointer(address, u8)[0])


@device_function
def _load_float(operand: Operand, i: int) -> float:
    kind, address = operand.kind, operand.start + i * operand.step
    if kind == FLOAT64:
        return pointer(address, f64)[0]
    if kind == FLOAT32:
        return f64(pointer(address, f32)[0])
    if kind == FLOAT_CONSTANT:
        return i64(address).view(f64)
    return f64(_load(operand, i))


@device_function
def _store(kind: int, address: int, value: Number) -> None:
    if kind <= UINT32:
        pointer(address, u32)[0] = u32(value)
    elif kind == INT64:
        pointer(address, i64)[0] = value
    elif kind == BOOL:
        pointer(address, u8)[0] = value != 0
    elif kind == UINT8:
        pointer(address, u8)[0] = u8(value)
    elif kind == UINT16:
        pointer(address, u16)[0] = u16(value)
    elif kind == FLOAT32:
        pointer(address, f32)[0] = f32(value)
    else:
        pointer(address, f64)[0] = f64(value)


@device_function
def _store_float(kind: int, address: int, value: float) -> None:
    if kind == FLOAT64:
        pointer(address, f64)[0] = value
    elif kind == FLOAT32:
        pointer(address, f32)[0] = f32(value)
    else:
        _store(kind, address, i64(value != 0) if kind == BOOL else i64(value))


@device_function
def _on_floats(operation: int, a: float, b: float) -> float:
    if operation == DIVIDE:
        return a / b
    if operation == SQUARE_ROOT:
        return math.sqrt(a) if a >= 0 else math.nan
    return _on_numbers(operation, a, b)


@device_function
def _on_integers(operation: int, a: int, b: int) -> int:
    if operation < AND:
        return _on_numbers(operation, a, b)
    if operation == AND:
        return a & b
    if operation == OR:
        return a | b
    if operation == XOR:
        return a ^ b
    if operation == LEFT_SHIFT:
        return a << b
    if operation == RIGHT_SHIFT:
        return a >> b
    return a // b if operation == FLOOR_DIVIDE else a % b


@device_function
def _on_numbers(operation: int, a: Number, b: Number) -> Number:
    if operation == COPY:
        return a
    if operation == ADD:
        return a + b
    if operation == SUBTRACT:
        return a - b
    if operation == MULTIPLY:
        return a * b
    if operation == MINIMUM:
        return a if a < b or a != a else b  # a NaN wins
    if operation == MAXIMUM:
        return a if a > b or a != a else b
    if operation == LESS:
        return i64(a < b)
    if operation == LESS_EQUAL:
        return i64(a <= b)
    return i64((a == b) == (operation == EQUAL))
