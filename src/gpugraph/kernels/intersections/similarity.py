"""SCAN's comparisons of similarity, exact at any degree, and compiled for both devices.

A resident graph names an edge by its arc, and a graph in parts by its two ends.
"""

from typing import Any

from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.intersections.types import Arcs, Clustering, Judged, Pair
from gpugraph.runtime.arrays import Array

EPS_SCALE = 10**9  # eps is held as a whole number of these parts
EPS_SCALE_SQUARED = EPS_SCALE**2
NO_CLAIM = -1
_DIGIT = 2**31 - 1


def reaches(shared: Any, sizes: Any, top: Any, bottom: Any) -> bool:
    """Whether shared² / sizes >= top / bottom, for int64 terms under 2⁶².

    The cross products need 124 bits, so their difference is taken in digits of 31.
    """
    square = shared * shared
    a1, a0, b1, b0 = square >> 31, square & _DIGIT, bottom >> 31, bottom & _DIGIT
    c1, c0, d1, d0 = top >> 31, top & _DIGIT, sizes >> 31, sizes & _DIGIT
    carry = (a0 * b0 - c0 * d0) >> 31
    carry = ((a1 * b0 + a0 * b1) - (c1 * d0 + c0 * d1) + carry) >> 31
    return a1 * b1 - c1 * d1 + carry >= 0


def meets(shared: Any, sizes: Any, eps: int) -> bool:
    return reaches(shared, sizes, eps * eps, EPS_SCALE_SQUARED)


def beats(shared: Any, size: Any, rival_shared: Any, rival_size: Any, wins_ties: bool) -> bool:
    """Whether a core is more like a border than its rival is."""
    if wins_ties:
        return reaches(shared, size, rival_shared * rival_shared, rival_size)
    return not reaches(rival_shared, rival_size, shared * shared, size)


def size_of(arcs: Arcs, vertex: Any) -> Any:
    return i64(u32(arcs.degree[vertex] + 1))


def is_similar_arc(arcs: Arcs, arc: Any, common: Any, eps: int) -> bool:
    sizes = size_of(arcs, arcs.tail[arc]) * size_of(arcs, arcs.head[arc])
    return meets(i64(u32(common + 2)), sizes, eps)


def first_possible(arcs: Arcs, vertex: Any, eps: int, mu: int) -> Any:
    """The row's first arc whose degrees would let it be similar and have a core at one end."""
    arc, end, mine = arcs.indptr[vertex], arcs.indptr[u32(vertex + 1)], size_of(arcs, vertex)
    while arc < end:
        other = size_of(arcs, arcs.head[arc])
        if meets(min(mine, other), mine * other, eps) and max(mine, other) >= mu:
            break
        arc = u32(arc + 1)
    return arc


def far_end(arcs: Arcs, arc: Any, near: Any) -> Any:
    return u32(arcs.tail[arc] ^ arcs.head[arc] ^ near)


def is_closer_arc(
    arcs: Arcs, judged: Judged, row: Array, border: Any, arc: Any, rival: Any
) -> bool:
    """Whether `arc` leads to a core more like `border`, or to an equal one of lower row."""
    core, other = far_end(arcs, arc, border), far_end(arcs, rival, border)
    mine, theirs = i64(judged.counts[arc]) + 2, i64(judged.counts[rival]) + 2
    return beats(mine, size_of(arcs, core), theirs, size_of(arcs, other), row[core] < row[other])


def is_similar(degree: Array, one: Any, other: Any, common: Any, eps: int) -> bool:
    sizes = (i64(degree[one]) + 1) * (i64(degree[other]) + 1)
    return meets(i64(common) + 2, sizes, eps)


def may_matter(pair: Pair, one: Any, other: Any) -> bool:
    """Whether the edge would be similar if it had as many common neighbours as can be."""
    most = i64(min(pair.degree[one], pair.degree[other])) - 1
    return is_similar(pair.degree, one, other, most, pair.eps)


def claim_of(core: Any, common: Any) -> Any:
    return i64(common) << 32 | i64(core)


def is_closer(state: Clustering, claim: Any, rival: Any) -> bool:
    """As `is_closer_arc`, for claims."""
    if rival == NO_CLAIM:
        return True
    core, other = claim & 0xFFFFFFFF, rival & 0xFFFFFFFF
    mine, theirs = (claim >> 32) + 2, (rival >> 32) + 2
    size, other_size = i64(state.degree[core]) + 1, i64(state.degree[other]) + 1
    return beats(mine, size, theirs, other_size, core < other)
