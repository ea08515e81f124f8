"""What an edge offers its head in a streamed search, compiled for both devices."""

import numpy as np

from gpugraph.kernels.primitives.types import Integer, Number
from gpugraph.runtime.arrays import Array


def offer_along(tail_distance: Number, weights: Array | None, entry: Integer) -> Number:
    """The length of the path that ends with the edge `entry`. Without weights, that is a depth."""
    if weights is None:
        return np.uint32(tail_distance + 1)
    return tail_distance + weights[entry]
