"""Between CSR and a sorted list of edges: listing each entry's row, and merging repeated edges."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from gpugraph.kernels.csr import entries
from gpugraph.kernels.primitives.cuda.rows import row_of
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

_merge_run = device_function(entries.merge_run)


def tails(gpu: Gpu, offsets: Array, count: int) -> Array:
    rows = gpu.xp.empty(count, np.int32)
    gpu.launch_1d(_fill_tails, count, offsets, rows)
    return rows


def cast(gpu: Gpu, values: Array, dtype: DTypeLike) -> Array:
    copy = gpu.xp.empty(len(values), dtype)
    gpu.launch_1d(_copy, len(values), values, copy)
    return copy


def merge_runs(gpu: Gpu, weights: Array, bounds: Array, rule: int) -> tuple[Array, Array]:
    n_runs = len(bounds) - 1
    merged = gpu.xp.empty(n_runs, weights.dtype)
    differed = gpu.xp.empty(n_runs, bool)
    gpu.launch_1d(_merge_runs, n_runs, weights, bounds, rule, merged, differed)
    return merged, differed


@kernel()
def _fill_tails(indptr: Array, rows: Array) -> None:
    entry = cuda.grid(1)
    if entry < len(rows):
        rows[entry] = row_of(indptr, entry)


@kernel()
def _copy(values: Array, copy: Array) -> None:
    at = cuda.grid(1)
    if at < len(values):
        copy[at] = values[at]


@kernel()
def _merge_runs(weights: Array, bounds: Array, rule: int, merged: Array, differed: Array) -> None:
    run = cuda.grid(1)
    if run < len(merged):
        merged[run], differed[run] = _merge_run(weights, bounds[run], bounds[run + 1], rule)
