"""A round of label propagation, from which `layouts.locality` orders the vertices."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numba import prange

from gpugraph.kernels.locality.labels import VOTERS, next_label
from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import parallel, serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


_next_label = serial(next_label)


def propagate_labels(device: Device, rows: Csr, labels: Array, by_vote: bool) -> Array:
    next_labels = np.empty_like(labels)
    _propagate(rows, labels, by_vote, next_labels)
    return next_labels


@parallel
def _propagate(rows: Csr, labels: Array, by_vote: bool, next_labels: Array) -> None:
    for vertex in prange(len(labels)):
        votes = np.empty(VOTERS, np.int32)  # Numba hoists this to once per thread
        next_labels[vertex] = _next_label(rows, labels, np.int64(vertex), by_vote, votes)
