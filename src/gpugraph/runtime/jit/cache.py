"""Numba's disk cache, which must not serve a kernel that was compiled from older helpers."""

import functools
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any


def jitted(
    jit: Callable[..., Any], function: Callable[..., Any], cache: bool, **options: Any
) -> Any:
    """Where Numba finds no folder that it may write to, each process compiles anew."""
    try:
        return jit(cache=cache, **options)(versioned(function))
    except RuntimeError:
        return jit(**options)(function)


def versioned(function: Callable[..., Any]) -> Callable[..., Any]:
    """Numba watches only a function's own file, so put a digest of all of them in its name."""
    function.__qualname__ = f"{function.__name__}_{_digest():08x}"
    return function


@functools.cache
def _digest() -> int:
    package = Path(__file__).parents[2]
    patterns = "kernels/**/*.py", "algos/**/*.py", "io/tables/scanner.py"
    files = sorted(file for pattern in patterns for file in package.glob(pattern))
    return zlib.crc32(b"".join(file.read_bytes() for file in files))
