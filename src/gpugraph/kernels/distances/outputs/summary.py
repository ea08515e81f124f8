"""A few figures for each source, from which closeness and eccentricity follow."""

import math
from typing import NamedTuple

from gpugraph.kernels.distances.operations import add_up, keep_largest, share
from gpugraph.kernels.distances.reading import Found, distance_at
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array


class Summary(NamedTuple):
    """Each array is float64, by job, and starts as zeros."""

    reached: Array  # how many rows, the source included
    total: Array  # of their distances
    farthest: Array
    takes_reciprocals: bool  # then `total` adds one over each distance that is not 0


def collect(summary: Summary, found: Found, job: Integer) -> None:
    reached = total = farthest = 0.0
    for place in share(found, 0, found.n_places):
        distance = distance_at(found, place)
        if distance < math.inf:
            reached += 1.0
            total += term(summary, distance)
            farthest = max(farthest, distance)
    add_up(summary.reached, job, reached)
    add_up(summary.total, job, total)
    keep_largest(summary.farthest, job, farthest)


def term(summary: Summary, distance: float) -> float:
    """What a row at this distance adds to the total."""
    return 1.0 / distance if summary.takes_reciprocals and distance > 0.0 else distance
