"""Scalar logic about the edges between two bands, compiled for both devices."""

from typing import Any

from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.device import Array
from gpugraph.kernels.arrays import Band, Clustering, Pair
from gpugraph.kernels.similarity import EPS_SCALE_SQUARED, reaches

NO_CLAIM = -1


def holds(band: Band, vertex: Any) -> Any:
    return u32(vertex - u32(band.first)) < u32(len(band.start) - 1)


def list_of(band: Band, vertex: Any) -> tuple[Any, Any]:
    row = u32(vertex - u32(band.first))
    return band.start[row], band.start[u32(row + 1)]


def loops_in(pair: Pair, high: Any, low: Any) -> Any:
    """A loop puts a vertex in its own list, where each neighbour's list would match it."""
    (a, a_end), (b, b_end) = list_of(pair.held, high), list_of(pair.passing, low)
    return u32(u32(u32(a_end - a) - pair.degree[high]) + u32(u32(b_end - b) - pair.degree[low]))


def outranks(pair: Pair, one: Any, other: Any) -> bool:
    mine, theirs = pair.degree[one], pair.degree[other]
    return mine > theirs or (mine == theirs and one > other)


def merged(ones: Array, a: Any, a_end: Any, others: Array, b: Any, b_end: Any) -> Any:
    found = u32(0)
    while (a < a_end) & (b < b_end):
        one, other = ones[a], others[b]
        found = u32(found + u32(one == other))
        a, b = u32(a + u32(one <= other)), u32(b + u32(other <= one))
    return found


def is_similar(degree: Array, one: Any, other: Any, common: Any, eps: int) -> bool:
    sizes = (i64(degree[one]) + 1) * (i64(degree[other]) + 1)
    return reaches(i64(common) + 2, sizes, eps * eps, EPS_SCALE_SQUARED)


def may_matter(pair: Pair, one: Any, other: Any) -> bool:
    """Whether the edge would be similar if it had as many common neighbours as can be."""
    most = i64(min(pair.degree[one], pair.degree[other])) - 1
    return is_similar(pair.degree, one, other, most, pair.eps)


def claim_of(core: Any, common: Any) -> Any:
    return i64(common) << 32 | i64(core)


def is_closer(state: Clustering, claim: Any, rival: Any) -> bool:
    """Whether `claim` names a core more like the border, or an equal one of lower row."""
    if rival == NO_CLAIM:
        return True
    core, other = claim & 0xFFFFFFFF, rival & 0xFFFFFFFF
    mine, theirs = (claim >> 32) + 2, (rival >> 32) + 2
    size, other_size = i64(state.degree[core]) + 1, i64(state.degree[other]) + 1
    if core < other:
        return reaches(mine, size, theirs * theirs, other_size)
    return not reaches(theirs, other_size, mine * mine, size)
