"""From a list of edges to canonical CSR: sort, then merge repeats."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np

from gpugraph.kernels.csr import bucket_sort, csr_kernels
from gpugraph.kernels.csr.types import MAX, MIN, SUM
from gpugraph.kernels.primitives.types import WeightedCsr
from gpugraph.layouts.checks import split_rows
from gpugraph.layouts.weights import weight_type
from gpugraph.runtime.arrays import Array, is_on_gpu
from gpugraph.runtime.device import Device

RULES = {"min": MIN, "max": MAX, "sum": SUM}
SORT_BYTES_PER_EDGE = 96  # keys, permutation, weights, and the sort's own copies
SORT_BYTES_PER_ROW = 32


class Edges(NamedTuple):
    """Checked rows and weights, on the host or on the GPU that they came from."""

    tails: Array
    heads: Array
    weights: Array

    def both_ways(self) -> Edges:
        """Each edge and its mirror, listed so that both sum their repeats in the same order."""
        low, high = np.minimum(self.tails, self.heads), np.maximum(self.tails, self.heads)
        proper = low != high
        return Edges(
            np.concatenate([low, high[proper]]),
            np.concatenate([high, low[proper]]),
            np.concatenate([self.weights, self.weights[proper]]),
        )


class Merged(NamedTuple):
    csr: WeightedCsr
    conflict: tuple[int, int] | None  # an edge whose repeats had different weights


def merge(device: Device, edges: Edges, n: int, rule: str, both_ways: bool = False) -> Merged:
    """One entry for each distinct edge, and perhaps its mirror. They lie where `edges` does."""
    download = functools.partial(device.download, may_pin=False)  # the graph keeps these
    home: Any = (lambda array: array) if is_on_gpu(edges.tails) else download
    entries = len(edges.tails) * (1 + both_ways)
    if entries * SORT_BYTES_PER_EDGE + n * SORT_BYTES_PER_ROW > device.spare_bytes():
        return _merge_in_ranges(device, edges.both_ways() if both_ways else edges, n, rule, home)
    types = np.int32, np.int32, weight_type(edges.weights.dtype)
    edges = Edges(*map(device.upload, edges, types))
    if len(edges.tails) >= device.tuning.min_bucket_sort_edges:
        *arrays, conflict = bucket_sort().merge_edges(*edges, n, both_ways, RULES[rule])
    else:
        edges = edges.both_ways() if both_ways else edges
        *arrays, conflict = _merge_rows(device, edges, 0, n, rule)
    return Merged(_csr(*map(home, arrays)), conflict)


def _merge_in_ranges(device: Device, edges: Edges, n: int, rule: str, home: Any) -> Merged:
    indptr = np.cumsum(np.bincount(edges.tails + 1, minlength=n + 1))
    by_row = np.argsort(edges.tails, kind="stable")
    parts, conflict = [], None
    for first, end in split_rows(device, indptr, SORT_BYTES_PER_EDGE, SORT_BYTES_PER_ROW):
        which = by_row[int(indptr[first]) : int(indptr[end])]
        *part, found = _merge_rows(device, Edges(*(a[which] for a in edges)), first, end, rule)
        parts.append([home(array) for array in part])
        conflict = conflict or found
        del part
    return Merged(_csr(*map(np.concatenate, zip(*parts, strict=True))), conflict)


def _csr(degrees: Array, indices: Array, weights: Array) -> WeightedCsr:
    indptr = np.zeros_like(degrees, shape=len(degrees) + 1)
    indptr[1:] = np.cumsum(degrees)
    return WeightedCsr(indptr, indices, weights)


def _merge_rows(
    device: Device, edges: Edges, first: int, end: int, rule: str
) -> tuple[Array, Array, Array, tuple[int, int] | None]:
    xp = device.xp
    keys = device.upload(edges.tails, np.int64) << 32 | device.upload(edges.heads, np.int64)
    order = xp.argsort(keys, kind="stable")
    keys, weights = keys[order], device.upload(edges.weights, weight_type(edges.weights.dtype))
    starts_run = xp.ones(len(keys) + 1, bool)
    starts_run[1:-1] = keys[1:] != keys[:-1]
    bounds = xp.flatnonzero(starts_run)
    keys = keys[bounds[:-1]]
    merge_runs = csr_kernels(device).merge_runs
    weights, differed = merge_runs(device, weights[order], bounds, RULES[rule])
    conflict = divmod(int(keys[differed.argmax()]), 1 << 32) if differed.any() else None
    degrees = xp.diff(xp.searchsorted(keys, xp.arange(first, end + 1, dtype=np.int64) << 32))
    return degrees, keys.astype(np.int32), weights, conflict
