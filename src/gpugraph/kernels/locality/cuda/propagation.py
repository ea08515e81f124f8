"""Label rounds, from which `layouts.locality` orders the vertices."""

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


def spread(gpu: Gpu, rows: Csr, labels: Array, by_vote: bool) -> Array:
    """The labels after one synchronous round."""
    result = gpu.xp.empty_like(labels)
    gpu.launch_1d(_spread, len(labels), rows, labels, by_vote, result)
    return result


@kernel()
def _spread(rows: Csr, labels: Array, by_vote: bool, result: Array) -> None:
    vertex, votes = cuda.grid(1), cuda.local.array(VOTERS, np.int32)
    if vertex < len(labels):
        result[vertex] = _next_label(rows, labels, vertex, by_vote, votes)
