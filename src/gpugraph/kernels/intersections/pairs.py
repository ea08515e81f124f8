"""Scalar logic about the edges between two chunks, compiled for both devices."""

from typing import Any

from numpy import uint32 as u32

from gpugraph.kernels.intersections.types import Pair
from gpugraph.kernels.primitives.types import Chunk
from gpugraph.runtime.arrays import Array


def holds(chunk: Chunk, vertex: Any) -> Any:
    return u32(vertex - u32(chunk.first_row)) < u32(len(chunk.indptr) - 1)


def list_of(chunk: Chunk, vertex: Any) -> tuple[Any, Any]:
    row = u32(vertex - u32(chunk.first_row))
    return chunk.indptr[row], chunk.indptr[u32(row + 1)]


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
