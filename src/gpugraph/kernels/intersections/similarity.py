"""SCAN's comparisons of similarity, exact at any degree, and compiled for both devices.

A vertex counts as its own neighbour. So an edge whose ends have degrees a and b, and c common
neighbours, has the similarity shared / √sizes, where shared = c + 2 and sizes = (a + 1)(b + 1).
Squares are compared, as fractions of whole numbers.
"""

from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.intersections.types import Arcs, ChunkPair, JoinState
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array

EPS_SCALE = 10**9  # eps is held as a whole number of billionths
EPS_SCALE_SQUARED = EPS_SCALE**2
NO_CLAIM = -1  # on a vertex that has no similar core yet
CORE_MASK = 2**32 - 1  # a claim's low word
_DIGIT_MASK = 2**31 - 1


def reaches(shared: Integer, sizes: Integer, top: Integer, bottom: Integer) -> bool:
    """Whether shared² / sizes >= top / bottom, for int64 terms under 2⁶².

    The cross products a·b and c·d need 124 bits, so their difference is taken in digits of 31.
    """
    square = shared * shared
    a1, a0 = square >> 31, square & _DIGIT_MASK
    b1, b0 = bottom >> 31, bottom & _DIGIT_MASK
    c1, c0 = top >> 31, top & _DIGIT_MASK
    d1, d0 = sizes >> 31, sizes & _DIGIT_MASK
    carry = (a0 * b0 - c0 * d0) >> 31
    carry = ((a1 * b0 + a0 * b1) - (c1 * d0 + c0 * d1) + carry) >> 31
    return a1 * b1 - c1 * d1 + carry >= 0


def reaches_eps(shared: Integer, sizes: Integer, scaled_eps: int) -> bool:
    return reaches(shared, sizes, scaled_eps * scaled_eps, EPS_SCALE_SQUARED)


def size_of(degree: Array, vertex: Integer) -> Integer:
    """The size of the vertex's neighbourhood, itself included."""
    return i64(u32(degree[vertex] + 1))


def is_similar(degree: Array, u: Integer, v: Integer, common: Integer, scaled_eps: int) -> bool:
    """Whether the edge between u and v is similar, if they have `common` neighbours in common."""
    sizes = size_of(degree, u) * size_of(degree, v)
    return reaches_eps(i64(u32(common + 2)), sizes, scaled_eps)


def may_be_similar(pair: ChunkPair, u: Integer, v: Integer) -> bool:
    """Whether the edge would be similar if it had as many common neighbours as can be."""
    max_common = i64(min(pair.degree[u], pair.degree[v])) - 1
    return is_similar(pair.degree, u, v, max_common, pair.scaled_eps)


def first_possible(arcs: Arcs, vertex: Integer, scaled_eps: int, mu: int) -> Integer:
    """The row's first arc whose degrees would let it be similar and have a core at one end."""
    arc, end = arcs.indptr[vertex], arcs.indptr[u32(vertex + 1)]
    size = size_of(arcs.degree, vertex)
    while arc < end:
        other = size_of(arcs.degree, arcs.head[arc])
        if reaches_eps(min(size, other), size * other, scaled_eps) and max(size, other) >= mu:
            break
        arc = u32(arc + 1)
    return arc


def given_row(state: JoinState, vertex: Integer) -> Integer:
    return u32(state.row[vertex]) if len(state.row) else u32(vertex)


def pack_claim(core: Integer, common: Integer) -> Integer:
    """A border's *claim* on a core, in one word that an atomic can replace."""
    return i64(common) << 32 | i64(core)


def is_better_claim(state: JoinState, claim: Integer, best: Integer) -> bool:
    """Whether `claim` names a closer core than `best` does, or an equal one of lower row.

    The border's own size cancels out.
    """
    if best == NO_CLAIM:
        return True
    core, rival = u32(claim & CORE_MASK), u32(best & CORE_MASK)
    shared, rival_shared = (claim >> 32) + 2, (best >> 32) + 2
    size, rival_size = size_of(state.degree, core), size_of(state.degree, rival)
    if given_row(state, core) < given_row(state, rival):
        return reaches(shared, size, rival_shared * rival_shared, rival_size)
    return not reaches(rival_shared, rival_size, shared * shared, size)


def claimed_or_own(state: JoinState, vertex: Integer) -> Integer:
    """A border's closest core, and any other vertex itself."""
    claim = state.claim[vertex]
    return u32(vertex) if claim == NO_CLAIM else u32(claim & CORE_MASK)
