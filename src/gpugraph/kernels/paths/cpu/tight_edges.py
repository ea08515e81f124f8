"""Which edges lie on a shortest path."""

import numpy as np

from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device


def are_tight(
    device: Device, distances: Array, tails: Array, heads: Array, weights: Array
) -> Array:
    with np.errstate(over="ignore"):
        offers = distances[tails] + weights
    return (offers == distances[heads]) & (offers < np.inf)
