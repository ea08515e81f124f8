"""`distances.reading` for searches that the whole GPU has run. Each vertex is a place."""

import math
from typing import NamedTuple

from numpy import uint32 as u32

from gpugraph.kernels.distances.types import Numbering
from gpugraph.kernels.primitives.cuda.warp import WARP
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import device_function


class Columns(NamedTuple):
    """Finished searches, side by side: either as distances, or as the bits of `Levels`."""

    width: Integer  # the cells of each vertex
    distances: Array  # by vertex and column; or None
    seen: Array  # or None
    planes: Array
    last_level: Array  # one int32, which is negative if the searches gave up


class Found(NamedTuple):
    numbering: Numbering
    columns: Columns
    column: Integer
    n_places: Integer
    thread: Integer
    threads: Integer


@device_function
def row_at(found: Found, place: Integer) -> Integer:
    return found.numbering.row_of[u32(place)]


@device_function
def distance_at(found: Found, place: Integer) -> float:
    return _distance(found.columns, found.columns.distances, u32(place), found.column)


@device_function
def distance_to(found: Found, row: Integer) -> float:
    return distance_at(found, found.numbering.vertex_of[row])


@device_function
def _distance(columns: Columns, distances: Array, vertex: Integer, column: Integer) -> float:
    if distances is not None:
        return float(distances[u32(vertex * columns.width + column)])
    return _depth(columns, columns.seen, vertex, column)


@device_function
def _depth(columns: Columns, seen: Array, vertex: Integer, column: Integer) -> float:
    if seen is None:
        return 0.0
    cell, bit = u32(vertex * WARP + column % WARP), u32(column // WARP)
    if not seen[cell] >> bit & u32(1):
        return math.inf
    depth, plane = u32(0), u32(0)
    while columns.last_level[0] >> plane:
        depth = u32(depth | (columns.planes[plane, cell] >> bit & u32(1)) << plane)
        plane = u32(plane + 1)
    return float(depth)
