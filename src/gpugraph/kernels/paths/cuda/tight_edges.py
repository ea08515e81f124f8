"""Which edges lie on a shortest path. CuPy's sums would lose the subnormals of float32."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


def are_tight(gpu: Gpu, distances: Array, tails: Array, heads: Array, weights: Array) -> Array:
    is_tight = gpu.xp.empty(len(tails), bool)
    gpu.launch_1d(_find_tight, len(tails), distances, tails, heads, weights, is_tight)
    return is_tight


@kernel()
def _find_tight(
    distances: Array, tails: Array, heads: Array, weights: Array, is_tight: Array
) -> None:
    edge = cuda.grid(1)
    if edge < len(is_tight):
        offer = distances[tails[edge]] + weights[edge]
        is_tight[edge] = offer == distances[heads[edge]] and offer < math.inf
