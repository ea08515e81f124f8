"""Scalar logic for intersecting whole neighbour lists, compiled for both devices."""

from typing import Any

from numpy import uint32 as u32

from gpugraph.kernels.intersections.types import Arcs, Lists, Wanted


def is_wanted(wanted: Wanted, tail: Any, arc: Any) -> bool:
    return (wanted.first[tail] <= arc) & (arc < wanted.end[tail])


def loops_at(arcs: Arcs, lists: Lists, vertex: Any) -> Any:
    """A loop puts a vertex in its own list, where each neighbour's list would match it."""
    return u32(u32(lists.end[vertex] - lists.begin[vertex]) - arcs.degree[vertex])
