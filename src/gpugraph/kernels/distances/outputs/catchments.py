"""For each source, sums of the values at the rows that it reaches, which decay with distance."""

import math
from typing import NamedTuple

from gpugraph.kernels.distances.operations import add_up, share
from gpugraph.kernels.distances.reading import Found, distance_at, row_at
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array

COLUMNS_AT_ONCE = 4  # which share one pass over the search, as `collect` spells out


class Catchments(NamedTuple):
    values: Array  # float64, by row and column, flat
    sums: Array  # float64, by job and column, flat; zeros at first
    n_columns: int
    decay: float


def collect(catchments: Catchments, found: Found, job: Integer) -> None:
    values, sums, n_columns, decay = catchments
    for column in range(0, n_columns, COLUMNS_AT_ONCE):
        last = n_columns - 1 - column  # a column beyond it reads that one again
        a = b = c = d = 0.0
        for place in share(found, 0, found.n_places):
            distance = distance_at(found, place)
            if distance < math.inf:
                weight = math.exp(-decay * distance) if decay else 1.0
                first = row_at(found, place) * n_columns + column
                a += weight * values[first]
                b += weight * values[first + min(1, last)]
                c += weight * values[first + min(2, last)]
                d += weight * values[first + min(3, last)]
        totals = a, b, c, d
        for k in range(COLUMNS_AT_ONCE):
            if k <= last:
                add_up(sums, job * n_columns + column + k, totals[k])
