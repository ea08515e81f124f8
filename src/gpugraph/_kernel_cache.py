"""Keeps Numba's disk cache from serving a kernel that was compiled from older helpers."""

import functools
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any


def versioned(function: Callable[..., Any]) -> Callable[..., Any]:
    """Numba watches only a function's own file, so put a digest of all of them in its name."""
    function.__qualname__ = f"{function.__name__}_{_digest():08x}"
    return function


@functools.cache
def _digest() -> int:
    package = Path(__file__).parent
    files = sorted([*package.glob("kernels/**/*.py"), *package.glob("algos/*.py")])
    return zlib.crc32(b"".join(file.read_bytes() for file in files))
