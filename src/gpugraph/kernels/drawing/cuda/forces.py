"""ForceAtlas2 on a GPU: several iterations in one launch, with a barrier between their stages.

A warp takes a group of points through the tree, and opens a cell if any lane is within its reach.
No float is added atomically, so a layout repeats exactly.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32

from gpugraph.kernels.drawing import forces
from gpugraph.kernels.drawing import tree as trees
from gpugraph.kernels.drawing.forces import SUMS, Model, Motion
from gpugraph.kernels.drawing.tree import (
    FINISHED,
    LEAF,
    LEAF_RADII,
    MASS,
    ROOT,
    SOFTENING,
    Tree,
    X,
    Y,
)
from gpugraph.kernels.primitives.cuda.cooperative import (
    MAX_BLOCKS,
    Shared,
    each,
    stage_of,
    together,
)
from gpugraph.kernels.primitives.cuda.grid import Grid, barrier
from gpugraph.kernels.primitives.cuda.warp import WARP, block_sum, lane, team_sum, warp_any
from gpugraph.kernels.primitives.types import Integer, Number
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel, reciprocal
from gpugraph.runtime.jit.shared import compiled

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

TEAM = 8  # lanes that add up the pull of a piece
WORK_PER_VERTEX = 16  # as `together` counts it
VERTEX_COST = 128  # edge visits that take as long as a vertex's part of an iteration
LOCAL_CELLS = 1024  # a level of so few is left to one block, whose barrier is quicker

_forces = compiled(forces, device_function)
_trees = compiled(trees, device_function)


def iterate(gpu: Gpu, model: Model, motion: Motion, tree: Tree, count: int, keys: Array) -> int:
    seconds_each = (VERTEX_COST * len(keys) + len(model.indices)) / gpu.tuning.edges_per_second
    count = min(count, int(gpu.tuning.batch_seconds / seconds_each) + 1)  # for Ctrl-C
    block_sums = gpu.xp.empty((SUMS, MAX_BLOCKS))
    work = WORK_PER_VERTEX * len(keys) + len(model.indices) // TEAM
    return together(gpu, _iterate, work, model, motion, tree, count, keys, block_sums)[0]


@kernel(max_registers=64)
def _iterate(
    model: Model,
    motion: Motion,
    tree: Tree,
    count: int,
    keys: Array,
    block_sums: Array,
    shared: Shared,
) -> None:
    grid = stage_of(shared).grid
    first_leaf_radii = f32(0)
    for done in range(count + 1):
        _fill_tree(grid, tree, motion.position, model.mass)
        if done < count:  # most blocks would otherwise wait for the top of the tree
            _attract(model, motion)
        barrier(grid)
        if not done:
            first_leaf_radii = tree.cells[ROOT, LEAF_RADII]
        if done == count or _trees.is_stale(tree, first_leaf_radii):
            break
        for point in each(len(tree.points)):
            _repel(tree, motion.field, u32(point))
        barrier(grid)
        _add_forces(model, motion, tree, block_sums)
        barrier(grid)
        if cuda.grid(1) < WARP:
            _adapt(model, motion.controls, block_sums)
        barrier(grid)
        for vertex in each(len(keys)):
            _forces.move(motion, u32(vertex))
        barrier(grid)
    if cuda.grid(1) == 0:
        shared.report[0] = done
    for vertex in each(len(keys)):
        keys[vertex] = _trees.key_of(tree, motion.position[vertex, X], motion.position[vertex, Y])


@device_function
def _fill_tree(grid: Grid, tree: Tree, position: Array, mass: Array) -> None:
    """The tree is whole after the next barrier."""
    for leaf in each(_trees.first_leaf(tree)):
        _trees.fill_leaf(tree, position, mass, u32(leaf))
    barrier(grid)
    first = u32(_trees.first_leaf(tree) >> 2)
    while first > LOCAL_CELLS:
        for number in each(first):
            _trees.fill_parent(tree, u32(first + number))
        barrier(grid)
        first = u32(first >> 2)
    while first and cuda.blockIdx.x == 0:
        for number in range(u32(cuda.threadIdx.x), first, u32(cuda.blockDim.x)):
            _trees.fill_parent(tree, u32(first + number))
        cuda.syncthreads()
        first = u32(first >> 2)


@device_function
def _attract(model: Model, motion: Motion) -> None:
    pieces, position = model.pieces, motion.position
    count = u32(len(pieces.start))
    piece = u32(cuda.grid(1) // TEAM)
    while warp_any(piece < count):
        pull_x = pull_y = f32(0)
        if piece < count:
            vertex = model.owner[piece]
            x, y = position[vertex, X], position[vertex, Y]
            entry, end = u32(pieces.start[piece] + lane() % TEAM), pieces.end[piece]
            while entry < end:
                dx, dy = _forces.pull_of(model, position, x, y, entry)
                pull_x += dx
                pull_y += dy
                entry = u32(entry + TEAM)
        pull_x, pull_y = team_sum(pull_x, TEAM), team_sum(pull_y, TEAM)
        if piece < count and lane() % TEAM == 0:
            motion.pull[piece, X], motion.pull[piece, Y] = pull_x, pull_y
        piece = u32(piece + cuda.gridsize(1) // TEAM)


@device_function
def _repel(tree: Tree, field: Array, point: Integer) -> None:
    x, y, first_leaf = tree.points[point, X], tree.points[point, Y], _trees.first_leaf(tree)
    field_x = field_y = f32(0)
    cell = u32(ROOT)
    while cell != FINISHED:
        dx, dy = x - tree.cells[cell, X], y - tree.cells[cell, Y]
        moments = _trees.moments_of(tree, cell)
        if not warp_any(_squared(dx, dy) < _trees.reach_squared(tree, cell)):
            inverse = reciprocal(_squared(dx, dy))
            far_x, far_y = _trees.far_field(moments, dx * inverse, dy * inverse)
            field_x += far_x
            field_y += far_y
        elif cell < first_leaf:
            cell = u32(4 * cell)
            continue
        else:
            leaf = tree.points[u32(u32(cell - first_leaf) * LEAF) :]
            for k in range(LEAF):
                dx, dy = x - leaf[k, X], y - leaf[k, Y]
                strength = leaf[k, MASS] * reciprocal(_squared(dx, dy))
                field_x += strength * dx
                field_y += strength * dy
        cell = _trees.cell_after(cell)
    if point < len(tree.order):
        vertex = u32(tree.order[point])
        field[vertex, X], field[vertex, Y] = field_x, field_y


@device_function
def _squared(dx: Number, dy: Number) -> Number:
    return dx * dx + (dy * dy + f32(SOFTENING))


@device_function
def _add_forces(model: Model, motion: Motion, tree: Tree, block_sums: Array) -> None:
    scratch = cuda.shared.array(WARP, np.float64)
    sums = cuda.local.array(SUMS, np.float64)
    for which in range(SUMS):
        sums[which] = 0
    for vertex in each(len(model.mass)):
        parts = _forces.add_forces(model, motion, tree, u32(vertex))
        for which in range(SUMS):
            sums[which] += parts[which]
    for which in range(SUMS):
        total = block_sum(sums[which], scratch)
        if cuda.threadIdx.x == 0:
            block_sums[which, cuda.blockIdx.x] = total


@device_function
def _adapt(model: Model, controls: Array, block_sums: Array) -> None:
    """One warp adds up the blocks' sums."""
    sums = cuda.local.array(SUMS, np.float64)
    for which in range(SUMS):
        total = 0.0
        for block in range(lane(), cuda.gridDim.x, WARP):
            total += block_sums[which, block]
        sums[which] = team_sum(total, WARP)
    if lane() == 0:
        _forces.adapt(model, controls, sums)
