"""How an output reads a finished search.

These are the forms for the CPU. Each kind of search on a GPU has its own, under the same names. A
search has *places*, among which is one for each row that it reached.
"""

import math
from typing import NamedTuple

from gpugraph.kernels.distances.types import Numbering
from gpugraph.kernels.primitives.types import NOBODY, Integer
from gpugraph.runtime.arrays import Array


class Found(NamedTuple):
    numbering: Numbering
    order: Array  # by place: the vertex
    n_places: Integer
    distance: Array  # by vertex; None without lengths
    depth: Array  # by vertex: the fewest edges on a shortest path
    parent: Array  # by vertex: a row


def row_at(found: Found, place: Integer) -> Integer:
    return found.numbering.row_of[found.order[place]]


def distance_at(found: Found, place: Integer) -> float:
    """The distance of the row at this place, or inf if that was not reached."""
    return _distance(found.distance, found.depth, found.order[place])


def distance_to(found: Found, row: Integer) -> float:
    """The row's distance, or inf. If the search had targets, it must be one of them."""
    return _distance(found.distance, found.depth, found.numbering.vertex_of[row])


def depth_to(found: Found, row: Integer) -> Integer:
    """How many edges lead to a row that was reached. The search must keep parents."""
    return found.depth[found.numbering.vertex_of[row]]


def parent_of(found: Found, row: Integer) -> Integer:
    """The row before this one on its path. The search must keep parents."""
    return found.parent[found.numbering.vertex_of[row]]


def _distance(distance: Array, depth: Array, vertex: Integer) -> float:
    if distance is None:
        return math.inf if depth[vertex] == NOBODY else float(depth[vertex])
    return float(distance[vertex])
