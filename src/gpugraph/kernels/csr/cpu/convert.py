"""Between CSR and a sorted list of edges: listing each entry's row, and merging repeated edges."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from gpugraph.kernels.csr import entries
from gpugraph.kernels.primitives.cpu.tails import all_tails
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import uncounted
from gpugraph.runtime.jit.parallel import Thread, own_range, parallel

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

_merge_run = uncounted(entries.merge_run)


def tails(device: Device, offsets: Array, count: int) -> Array:
    return all_tails(offsets, count)


def cast(device: Device, values: Array, dtype: DTypeLike) -> Array:
    return values.astype(dtype)


def merge_runs(device: Device, weights: Array, bounds: Array, rule: int) -> tuple[Array, Array]:
    n_runs = len(bounds) - 1
    merged = np.empty(n_runs, weights.dtype)
    differed = np.empty(n_runs, bool)
    _merge_runs(cores.threads_for(len(weights)), weights, bounds, rule, merged, differed)
    return merged, differed


@parallel
def _merge_runs(
    thread: Thread, weights: Array, bounds: Array, rule: int, merged: Array, differed: Array
) -> None:
    for run in own_range(thread, len(merged)):
        merged[run], differed[run] = _merge_run(weights, bounds[run], bounds[run + 1], rule)
