"""A Barnes-Hut tree without pointers, which adds up repulsion. Compiled for both devices.

The vertices are sorted along a Hilbert curve. Each run of LEAF points is a leaf, and each run of
four cells has a parent, so the tree is as fine as the points are dense, however they cluster.
Cell 1 is the root, and the children of cell c start at 4c. On whatever is beyond its *reach*, a
cell acts as one mass with a quadrupole moment. Each iteration measures the cells anew, so an old
order costs only time.
"""

import math
from typing import NamedTuple

from numpy import float32 as f32
from numpy import float64 as f64
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.primitives.types import Flag, Integer, Number
from gpugraph.runtime.arrays import Array

LEAF = 8  # points
GROUP = 32  # consecutive points that go through the tree together
ROOT = 1
FINISHED = 2  # the cell after the last
REACH = 1.3  # times a cell's radius: more is more accurate, and opens more cells
STALE = 2.0  # times the leaves' radii after a sort: more spares sorts, but opens more cells
SOFTENING = 1e-20  # added to squared distances, so that points at one place exert no force
KEY_BITS = 31  # for each axis
# A cell's fields. The quadrupole is the complex sum of mass * offset², which describes a long cell.
# The total of its leaves' radii grows as the order gets old.
FIELDS = 8
X, Y, MASS, RADIUS, QUADRUPOLE_RE, QUADRUPOLE_IM, LEAF_RADII = range(7)


class Tree(NamedTuple):
    order: Array  # int64: the vertex at each point
    points: Array  # float32[point, X to MASS]. Those beyond the vertices have no mass
    cells: Array  # float32[cell, FIELDS]. The leaves are the second half


def shapes_for(n: int) -> list[tuple[int, ...]]:
    """Of the tree's float32 arrays."""
    leaves = 4
    while leaves * LEAF < n:
        leaves *= 4
    return [(-(-n // GROUP) * GROUP, MASS + 1), (2 * leaves, FIELDS)]


def first_leaf(tree: Tree) -> Integer:
    """Its cell, which is also the number of leaves."""
    return u32(len(tree.cells) >> 1)


def fill_leaf(tree: Tree, position: Array, mass: Array, leaf: Integer) -> None:
    """Copy the leaf's points from their vertices, and sum them up."""
    n, first, cell = len(tree.order), u32(leaf * LEAF), u32(first_leaf(tree) + leaf)
    if first >= len(tree.points):
        for field in range(FIELDS):
            tree.cells[cell, field] = 0
        return
    for k in range(LEAF):
        point = u32(first + k)
        vertex = u32(tree.order[min(point, u32(n - 1))])
        tree.points[point, X] = position[vertex, X]
        tree.points[point, Y] = position[vertex, Y]
        tree.points[point, MASS] = mass[vertex] if point < n else f32(0)
    _sum_up(tree, cell, tree.points, first, LEAF, False)


def fill_parent(tree: Tree, cell: Integer) -> None:
    _sum_up(tree, cell, tree.cells, u32(4 * cell), 4, True)


def is_stale(tree: Tree, first_leaf_radii: Number) -> Flag:
    """Whether the vertices have moved so far that sorting them again would save time."""
    return tree.cells[ROOT, LEAF_RADII] > STALE * first_leaf_radii


def _sum_up(
    tree: Tree, cell: Integer, parts: Array, first: Integer, count: int, are_cells: bool
) -> None:
    # The centre is measured from the first part, so that it is exact if all are at one place.
    x, y = parts[first, X], parts[first, Y]
    mass = moment_x = moment_y = f32(0)
    for k in range(count):
        part = u32(first + k)
        mass += parts[part, MASS]
        moment_x += parts[part, MASS] * (parts[part, X] - x)
        moment_y += parts[part, MASS] * (parts[part, Y] - y)
    if mass > 0:
        x += moment_x / mass
        y += moment_y / mass

    radius = real = imaginary = leaf_radii = f32(0)
    for k in range(count):
        part = u32(first + k)
        dx, dy = parts[part, X] - x, parts[part, Y] - y
        far = f32(math.sqrt(dx * dx + dy * dy))
        real += parts[part, MASS] * (dx * dx - dy * dy)
        imaginary += parts[part, MASS] * (dx + dx) * dy
        if are_cells:
            far += parts[part, RADIUS]
            real += parts[part, QUADRUPOLE_RE]
            imaginary += parts[part, QUADRUPOLE_IM]
            leaf_radii += parts[part, LEAF_RADII]
        radius = max(radius, far) if parts[part, MASS] > 0 else radius
    own = tree.cells[cell]
    own[X], own[Y], own[MASS], own[RADIUS] = x, y, mass, radius
    own[QUADRUPOLE_RE], own[QUADRUPOLE_IM] = real, imaginary
    own[LEAF_RADII] = leaf_radii if are_cells else radius


def moments_of(tree: Tree, cell: Integer) -> tuple[Number, Number, Number]:
    return tree.cells[cell, MASS], tree.cells[cell, QUADRUPOLE_RE], tree.cells[cell, QUADRUPOLE_IM]


def far_field(
    moments: tuple[Number, Number, Number], x: Number, y: Number
) -> tuple[Number, Number]:
    """A cell's field, where a mass of 1 at its centre would give (x, y).

    With u = x + iy, it is u * (mass + u² * the quadrupole's conjugate).
    """
    mass, real, imaginary = moments
    squared_x, squared_y = x * x - y * y, (x + x) * y
    along = mass + real * squared_x + imaginary * squared_y
    across = real * squared_y - imaginary * squared_x
    return x * along - y * across, x * across + y * along


def reach_squared(tree: Tree, cell: Integer) -> Number:
    reach = tree.cells[cell, RADIUS] * f32(REACH)
    return reach * reach


def cell_after(cell: Integer) -> Integer:
    """The next in depth-first order that is not inside this one."""
    cell = u32(cell + 1)
    while cell & 3 == 0:
        cell = u32(cell >> 2)
    return cell


def key_of(tree: Tree, x: Number, y: Number) -> Integer:
    """How far a place lies along the Hilbert curve through the square around the root."""
    radius = f64(tree.cells[ROOT, RADIUS])
    last = (1 << KEY_BITS) - 1
    scale = last / (2 * radius) if radius > 0 else 0.0
    column = u32(min(max(int((f64(x) - tree.cells[ROOT, X] + radius) * scale), 0), last))
    row = u32(min(max(int((f64(y) - tree.cells[ROOT, Y] + radius) * scale), 0), last))
    key = i64(0)
    for level in range(KEY_BITS):
        bit = KEY_BITS - 1 - level
        right, upper = u32(column >> bit & 1), u32(row >> bit & 1)
        key = key << 2 | (3 * right ^ upper)
        # The curve is mirrored in the two lower quadrants: about one diagonal or the other.
        swapped = u32((column ^ row) * (1 - upper))
        flipped = u32(last * right * (1 - upper))
        column, row = u32(column ^ swapped ^ flipped), u32(row ^ swapped ^ flipped)
    return key
