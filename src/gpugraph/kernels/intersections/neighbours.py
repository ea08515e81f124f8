"""Scalar logic about the lists of an edge's two ends, compiled for both devices.

A resident graph has those lists in `Lists`, and a streamed one in a `ChunkPair`.
"""

from numpy import uint32 as u32

from gpugraph.kernels.intersections.types import Arcs, ChunkPair, Lists, Wanted
from gpugraph.kernels.primitives.types import Chunk, Flag, Integer


def is_wanted(wanted: Wanted, tail: Integer, arc: Integer) -> bool:
    return (wanted.first[tail] <= arc) & (arc < wanted.end[tail])


def holds(chunk: Chunk, vertex: Integer) -> Flag:
    """Whether the vertex is one of the chunk's rows. One before them wraps to a large number."""
    return u32(vertex - u32(chunk.first_row)) < u32(len(chunk.indptr) - 1)


def list_of(chunk: Chunk, vertex: Integer) -> tuple[Integer, Integer]:
    """The start and end of the vertex's list in `chunk.indices`."""
    row = u32(vertex - u32(chunk.first_row))
    return chunk.indptr[row], chunk.indptr[u32(row + 1)]


def outranks(pair: ChunkPair, u: Integer, v: Integer) -> bool:
    """Whether u is the end that counts its edge to v: the one of higher degree, or else number."""
    u_degree, v_degree = pair.degree[u], pair.degree[v]
    return u_degree > v_degree or (u_degree == v_degree and u > v)


def loops_in(start: Integer, end: Integer, degree: Integer) -> Integer:
    """1 if the list start:end of a vertex of this degree holds a loop, and else 0.

    A loop puts a vertex in its own list, where each neighbour's list matches it. So the loops at
    both ends of an edge are taken off the size of their lists' intersection.
    """
    return u32(u32(end - start) - degree)


def loops_at_arc(arcs: Arcs, lists: Lists, u: Integer, v: Integer) -> Integer:
    at_u = loops_in(lists.start[u], lists.end[u], arcs.degree[u])
    return u32(at_u + loops_in(lists.start[v], lists.end[v], arcs.degree[v]))


def loops_at_edge(pair: ChunkPair, high: Integer, low: Integer) -> Integer:
    a, a_end = list_of(pair.held, high)
    b, b_end = list_of(pair.passing, low)
    return u32(loops_in(a, a_end, pair.degree[high]) + loops_in(b, b_end, pair.degree[low]))
