"""SCAN's comparisons of similarity, exact at any degree, and compiled for both devices."""

from collections.abc import Callable
from typing import Any

from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.device import Array
from gpugraph.kernels.arrays import Arcs, Judged

EPS_SCALE = 10**9  # eps is held as a whole number of these parts
EPS_SCALE_SQUARED = EPS_SCALE**2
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


def compiled_by(inline: Callable[[Callable[..., Any]], Any]) -> tuple[Any, Any, Any, Any]:
    """These call one another, so each device needs a set of its own."""
    at_least = inline(reaches)

    @inline
    def size(arcs: Arcs, vertex: Any) -> Any:
        return i64(u32(arcs.degree[vertex] + 1))

    @inline
    def is_similar(arcs: Arcs, arc: Any, common: Any, eps: int) -> bool:
        sizes = size(arcs, arcs.tail[arc]) * size(arcs, arcs.head[arc])
        return at_least(i64(u32(common + 2)), sizes, eps * eps, EPS_SCALE_SQUARED)

    @inline
    def first_possible(arcs: Arcs, vertex: Any, eps: int, mu: int) -> Any:
        """The row's first arc whose degrees would let it be similar and have a core at one end."""
        arc, end, mine = arcs.start[vertex], arcs.start[u32(vertex + 1)], size(arcs, vertex)
        while arc < end:
            other = size(arcs, arcs.head[arc])
            may_be_similar = at_least(min(mine, other), mine * other, eps * eps, EPS_SCALE_SQUARED)
            if may_be_similar and max(mine, other) >= mu:
                break
            arc = u32(arc + 1)
        return arc

    @inline
    def far_end(arcs: Arcs, arc: Any, near: Any) -> Any:
        return u32(arcs.tail[arc] ^ arcs.head[arc] ^ near)

    @inline
    def is_closer(
        arcs: Arcs, judged: Judged, row: Array, border: Any, arc: Any, rival: Any
    ) -> bool:
        """Whether `arc` leads to a core more like `border`, or to an equal one of lower row."""
        core, other = far_end(arcs, arc, border), far_end(arcs, rival, border)
        mine, theirs = i64(judged.counts[arc]) + 2, i64(judged.counts[rival]) + 2
        if row[core] < row[other]:
            return at_least(mine, size(arcs, core), theirs * theirs, size(arcs, other))
        return not at_least(theirs, size(arcs, other), mine * mine, size(arcs, core))

    return is_similar, first_possible, far_end, is_closer
