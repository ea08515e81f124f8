"""The rows along the path to each of a source's targets. The paths lie in no order."""

import math
from typing import NamedTuple

from numpy import int64 as i64

from gpugraph.kernels.distances.operations import reserve, share
from gpugraph.kernels.distances.reading import Found, depth_to, distance_to, parent_of
from gpugraph.kernels.distances.types import Targets
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array


class Trails(NamedTuple):
    targets: Targets  # each of their rows is the end of one route
    lengths: Array  # float64, by route
    starts: Array  # int64, by route: where it lies in `rows`. Left alone if there is no path
    rows: Array
    used: Array  # one int64. It also counts the rows for which there was no room


def collect(trails: Trails, found: Found, job: Integer) -> None:
    targets = trails.targets
    for route in share(found, targets.first[job], targets.end[job]):
        row = targets.rows[route]
        trails.lengths[route] = length = distance_to(found, row)
        if length == math.inf:
            continue
        depth = i64(depth_to(found, row))
        trails.starts[route] = start = reserve(trails.used, depth + 1)
        if start + depth < len(trails.rows):
            trails.rows[start + depth] = row
            for step in range(depth - 1, -1, -1):
                trails.rows[start + step] = row = parent_of(found, row)
