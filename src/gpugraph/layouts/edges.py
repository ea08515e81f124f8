"""From a list of edges to canonical CSR: sort, then merge repeats.

Many edges on the host go through a bucket sort. Otherwise the device's array module sorts them as
64-bit keys, a range of rows at a time if they do not fit.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpugraph.kernels.csr import bucket_sort, csr_kernels
from gpugraph.kernels.csr.types import MAX, MIN, SUM, MergedRows
from gpugraph.kernels.primitives.types import WeightedCsr
from gpugraph.layouts.checks import split_rows
from gpugraph.layouts.sorting import indptr_of_keys
from gpugraph.layouts.weights import weight_type
from gpugraph.runtime.arrays import Array, is_on_gpu, itemsize
from gpugraph.runtime.device import Device

RULES = {"min": MIN, "max": MAX, "sum": SUM}

# The arrays of `_merge_rows`, counted as if none were freed before the end.
SORT_MARGIN_BYTES = 18  # per edge, for the sort's own buffers and for temporary masks
SORT_BYTES_PER_EDGE = (
    itemsize(np.int32, np.int32, np.float64)  # the edges
    + itemsize(np.int64, np.int64)  # their keys, and the order that sorts them
    + itemsize(np.int64, np.float64)  # the sorted keys and weights
    + itemsize(np.bool_, np.int64, np.int64)  # the runs' starts, bounds and keys
    + itemsize(np.int32, np.float64, np.bool_)  # their indices and weights, and which differed
    + SORT_MARGIN_BYTES
)
SORT_BYTES_PER_ROW = 4 * itemsize(np.int64)  # its number, lowest key, first entry and degree


class Edges(NamedTuple):
    """Checked rows and weights, on the host or on the GPU that they came from."""

    tails: Array
    heads: Array
    weights: Array

    def both_ways(self) -> Edges:
        """Each edge and its mirror, listed so that both sum their repeats in the same order."""
        low, high = np.minimum(self.tails, self.heads), np.maximum(self.tails, self.heads)
        has_mirror = low != high
        return Edges(
            np.concatenate([low, high[has_mirror]]),
            np.concatenate([high, low[has_mirror]]),
            np.concatenate([self.weights, self.weights[has_mirror]]),
        )


class Merged(NamedTuple):
    csr: WeightedCsr
    conflict: tuple[int, int] | None  # an edge whose repeats had different weights


def merge(device: Device, edges: Edges, n: int, rule: str, both_ways: bool = False) -> Merged:
    """One entry for each distinct edge, and perhaps its mirror. They lie where `edges` does."""
    is_from_host = not is_on_gpu(edges.tails)
    n_entries = len(edges.tails) * (2 if both_ways else 1)
    if n_entries * SORT_BYTES_PER_EDGE + n * SORT_BYTES_PER_ROW > device.spare_bytes():
        merged = _merge_in_ranges(device, edges.both_ways() if both_ways else edges, n, rule)
        return Merged(_as_csr(merged), merged.conflict)
    edges = Edges(
        device.upload(edges.tails, np.int32),
        device.upload(edges.heads, np.int32),
        device.upload(edges.weights, weight_type(edges.weights.dtype)),
    )
    if len(edges.tails) >= device.tuning.min_bucket_sort_edges:
        merged = bucket_sort().merge_edges(*edges, n, both_ways, RULES[rule])
    else:
        edges = edges.both_ways() if both_ways else edges
        merged = _merge_rows(device, edges, range(n), rule)
    return Merged(_as_csr(_download(device, merged) if is_from_host else merged), merged.conflict)


def _merge_in_ranges(device: Device, edges: Edges, n: int, rule: str) -> MergedRows:
    """All the rows, merged as many at a time as fit on the device. They lie where `edges` does."""
    is_from_host = not is_on_gpu(edges.tails)
    indptr = np.cumsum(np.bincount(edges.tails + 1, minlength=n + 1))
    by_tail = np.argsort(edges.tails, kind="stable")
    parts: list[MergedRows] = []
    for rows in split_rows(device, indptr, SORT_BYTES_PER_EDGE, SORT_BYTES_PER_ROW):
        chosen = by_tail[int(indptr[rows.start]) : int(indptr[rows.stop])]
        part = _merge_rows(device, Edges(*(array[chosen] for array in edges)), rows, rule)
        parts.append(_download(device, part) if is_from_host else part)
        del part
    return MergedRows(
        np.concatenate([part.degrees for part in parts]),
        np.concatenate([part.indices for part in parts]),
        np.concatenate([part.weights for part in parts]),
        next((part.conflict for part in parts if part.conflict), None),
    )


def _merge_rows(device: Device, edges: Edges, rows: range, rule: str) -> MergedRows:
    """On the device: `rows`, from the edges whose tails are in that range."""
    xp = device.xp
    keys = device.upload(edges.tails, np.int64) << 32 | device.upload(edges.heads, np.int64)
    order = xp.argsort(keys, kind="stable")
    keys = keys[order]
    weights = device.upload(edges.weights, weight_type(edges.weights.dtype))

    # An edge's repeats are a run of equal keys.
    starts_run = xp.ones(len(keys) + 1, bool)
    starts_run[1:-1] = keys[1:] != keys[:-1]
    bounds = xp.flatnonzero(starts_run)
    keys = keys[bounds[:-1]]
    weights, differed = csr_kernels(device).merge_runs(device, weights[order], bounds, RULES[rule])
    conflict = divmod(int(keys[differed.argmax()]), 1 << 32) if differed.any() else None
    degrees = xp.diff(indptr_of_keys(device, keys, rows))
    return MergedRows(degrees, keys.astype(np.int32), weights, conflict)


def _download(device: Device, merged: MergedRows) -> MergedRows:
    """The rows on the host. The graph keeps them, so they are not pinned."""
    return MergedRows(
        device.download(merged.degrees, may_pin=False),
        device.download(merged.indices, may_pin=False),
        device.download(merged.weights, may_pin=False),
        merged.conflict,
    )


def _as_csr(merged: MergedRows) -> WeightedCsr:
    indptr = np.zeros_like(merged.degrees, shape=len(merged.degrees) + 1)
    indptr[1:] = np.cumsum(merged.degrees)
    return WeightedCsr(indptr, merged.indices, merged.weights)
