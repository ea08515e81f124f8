"""Checksums by which ranks notice that they were given different things."""

from __future__ import annotations

import inspect
import numbers
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import DTypeLike

from gpugraph.graph.data import GraphData
from gpugraph.runtime.arrays import to_host

BLOCK = 1 << 20  # values converted at once
_OWN_CHOICES = ("progress", "device")  # that each rank may make for itself


def checksum(values: Any, dtype: DTypeLike = np.float64) -> int:
    """A checksum that is the same for equal values, whatever their type."""
    digest = 0
    for start in range(0, len(values), BLOCK):
        block = np.ascontiguousarray(to_host(values[start : start + BLOCK]), dtype)
        digest = zlib.crc32(block.data, digest)
    return digest


def graph_checksum(data: GraphData) -> int:
    csr = data.csr
    parts = [checksum(csr.indptr, np.int64), checksum(csr.indices, np.int32), checksum(csr.weights)]
    if data.given_ids is not None:
        ids = data.given_ids.values
        parts.append(
            zlib.crc32(ascii(ids.tolist()).encode()) if ids.dtype == object else checksum(ids)
        )
    return checksum(np.array(parts))


def files_checksum(data: GraphData) -> int:
    """A checksum of which files a saved graph maps. A copy of them has another."""
    found = [(path.name, path.stat()) for path in (Path(array.filename) for array in data.csr)]
    return zlib.crc32(repr([(name, one.st_ino, one.st_mtime_ns) for name, one in found]).encode())


def describe_call(function: Callable[..., Any], arguments: Any, keywords: Any) -> str:
    given = inspect.signature(function).bind(*arguments, **keywords)
    given.apply_defaults()
    parts = (f"{k}={_describe(v)}" for k, v in given.arguments.items() if k not in _OWN_CHOICES)
    return f"{function.__qualname__}({', '.join(parts)})"


def _describe(value: Any) -> str:
    """Text that never differs for equal values. For an unknown kind, it gives only the type."""
    if value is None or isinstance(value, str | numbers.Real | np.bool_):
        return str(value)
    if isinstance(value, Mapping):
        pairs = sorted(f"{key}: {_describe(item)}" for key, item in value.items())
        return f"<dict {zlib.crc32(repr(pairs).encode()):08x}>"
    if hasattr(value, "_placed"):  # a Graph
        return value._placed.identity
    if isinstance(value, list | tuple) and value and not np.isscalar(value[0]):  # such as layers
        return f"<list {zlib.crc32(repr(list(map(_describe, value))).encode()):08x}>"
    value = to_host(value)
    if sp.issparse(value):
        return f"<matrix of {value.nnz} entries>"
    if isinstance(value, list | tuple | range) or hasattr(value, "__array__"):
        array = np.asarray(value).ravel()
        digest = checksum(array) if array.dtype.kind in "biuf" else 0
        return f"<{len(array)} values {digest:08x}>"
    return f"<{type(value).__name__}>"
