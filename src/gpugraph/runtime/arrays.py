"""Telling where an array lies, without importing CuPy."""

from typing import Any


def is_on_gpu(array: Any) -> bool:
    return hasattr(array, "__cuda_array_interface__")


def to_host(array: Any) -> Any:
    return array.get() if is_on_gpu(array) else array
