"""An entry for each row that a source reaches, in no order."""

import math
from typing import NamedTuple

from numpy import int64 as i64

from gpugraph.kernels.distances.operations import reserve, share
from gpugraph.kernels.distances.reading import Found, distance_at, row_at
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array


class Entries(NamedTuple):
    keys: Array  # int64: job << 32 | row
    distances: Array  # float64
    used: Array  # one int64. It also counts the entries for which there was no room


def collect(entries: Entries, found: Found, job: Integer) -> None:
    count = 0
    for place in share(found, 0, found.n_places):
        count += distance_at(found, place) < math.inf
    if not count:
        return
    entry = reserve(entries.used, count)
    if entry + count > len(entries.keys):
        return
    for place in share(found, 0, found.n_places):
        distance = distance_at(found, place)
        if distance < math.inf:
            entries.keys[entry] = i64(job) << 32 | i64(row_at(found, place))
            entries.distances[entry] = distance
            entry += 1
