"""A source's best partners: the request, and the logic that both devices share.

Each path of two edges from the source adds its middle vertex's term to the total of its end. Terms
are whole *units*, so that a total does not depend on their order, and ties are real.
"""

import math
from typing import NamedTuple

from numpy import float64 as f64
from numpy import int64 as i64

from gpugraph.kernels.intersections.measures import score
from gpugraph.kernels.primitives.types import Csr, Integer, Number
from gpugraph.runtime.arrays import Array

EXCLUDED = 1 << 62  # units that mark a neighbour which is not wanted. No total is so high


class Request(NamedTuple):
    rows: Csr
    degree: Array  # int32, without loops
    term: Array  # float64, under 2
    two_hops: Array  # int64: how many entries each vertex's neighbours have
    measure: int
    added_by_edge: int
    with_neighbours: bool
    sources: Array  # uint32


def units_in_one(request: Request, source: Integer) -> Number:
    """A power of two, and as many as the source's totals leave room for."""
    units, degree = 2.0**60, i64(request.degree[source])
    while degree:
        units /= 2
        degree >>= 1
    return units


def units_through(request: Request, middle: Integer, one: Number) -> Integer:
    """What a path through this vertex adds, which is positive."""
    return max(i64(request.term[middle] * one), 1)


def units_of_edge(request: Request, one: Number) -> Integer:
    """What is added for each of the source's neighbours."""
    return i64(request.added_by_edge * one) if request.with_neighbours else i64(EXCLUDED)


def score_of(
    request: Request, source: Integer, partner: Integer, units: Integer, one: Number
) -> Number:
    """The partner's score from its total, or 0 if it is not wanted."""
    if not 0 < units < EXCLUDED:
        return 0.0
    a, b = f64(request.degree[source]), f64(request.degree[partner])
    return score(request.measure, f64(units) * (1 / one), a, b, math.sqrt)
