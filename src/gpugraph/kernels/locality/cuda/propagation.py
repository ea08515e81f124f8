"""A round of label propagation, from which `layouts.locality` orders the vertices."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.locality.labels import VOTERS, next_label
from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

_next_label = device_function(next_label)


def propagate_labels(gpu: Gpu, rows: Csr, labels: Array, by_vote: bool) -> Array:
    next_labels = gpu.xp.empty_like(labels)
    gpu.launch_1d(_propagate, len(labels), rows, labels, by_vote, next_labels)
    return next_labels


@kernel()
def _propagate(rows: Csr, labels: Array, by_vote: bool, next_labels: Array) -> None:
    vertex = cuda.grid(1)
    votes = cuda.local.array(VOTERS, np.int32)
    if vertex < len(labels):
        next_labels[vertex] = _next_label(rows, labels, vertex, by_vote, votes)
