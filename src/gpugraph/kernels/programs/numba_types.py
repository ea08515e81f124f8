"""Between the types of a program's values and Numba's own."""

from typing import Any

import numba
import numpy as np

from gpugraph.kernels.programs.binding import ValueType


def to_numba(value_type: ValueType) -> Any:
    if isinstance(value_type, tuple):
        return numba.types.Tuple(list(map(to_numba, value_type)))
    return numba.from_dtype(value_type)


def from_numba(numba_type: Any) -> ValueType | None:
    """The dtypes of a real number or of a flat tuple of them, or None for any other type."""
    numba_type = numba.types.unliteral(numba_type)
    is_tuple = isinstance(numba_type, numba.types.BaseTuple)
    fields = [numba.types.unliteral(one) for one in (numba_type if is_tuple else [numba_type])]
    real = numba.types.Integer | numba.types.Float | numba.types.Boolean
    if not fields or not all(isinstance(field, real) for field in fields):
        return None
    dtypes = tuple(np.dtype(str(field)) for field in fields)
    return dtypes if is_tuple else dtypes[0]
