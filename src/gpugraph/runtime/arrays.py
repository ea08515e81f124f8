"""Arrays that may lie on the host or on a GPU. This module never imports CuPy."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

Array: TypeAlias = Any  # NumPy's on the CPU, CuPy's on a GPU


def is_on_gpu(array: Any) -> bool:
    return hasattr(array, "__cuda_array_interface__")


def to_host(array: Any) -> Any:
    return array.get() if is_on_gpu(array) else array


def itemsize(*dtypes: DTypeLike) -> int:
    """The bytes for one item in each of several arrays, from which scratch sizes are worked out."""
    return sum(np.dtype(dtype).itemsize for dtype in dtypes)
