"""ForceAtlas2 on the CPU. The loops over a group's points become vector instructions.

No sum depends on the number of threads, and so neither does the layout.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.drawing import forces
from gpugraph.kernels.drawing import tree as trees
from gpugraph.kernels.drawing.forces import SUMS, Model, Motion
from gpugraph.kernels.drawing.tree import FINISHED, GROUP, LEAF, MASS, ROOT, SOFTENING, Tree, X, Y
from gpugraph.kernels.primitives.types import Flag, Integer
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit import atomics
from gpugraph.runtime.jit.cpu import serial, uncounted
from gpugraph.runtime.jit.parallel import Thread, own_range, parallel
from gpugraph.runtime.jit.shared import compiled

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

VERTEX_COST = 50  # edge visits that take as long as a vertex's repulsion
TILE = 256  # vertices whose sums are added up together
_LANE_ARRAYS = 4  # with a number for each point of a group
_X, _Y, _FIELD_X, _FIELD_Y = (GROUP * number for number in range(_LANE_ARRAYS))

_forces = compiled(forces, uncounted)
_trees = compiled(trees, uncounted)


def iterate(
    device: Device, model: Model, motion: Motion, tree: Tree, count: int, keys: Array
) -> int:
    n = len(keys)
    threads = cores.threads_for(VERTEX_COST * n + len(model.indices))
    lanes = np.empty((threads, (_LANE_ARRAYS + 1) * GROUP), np.float32)  # a cache line apart
    tile_sums = np.empty((-(-n // TILE), SUMS))
    for done in range(count + 1):
        _fill_leaves(threads, tree, motion.position, model.mass)
        _fill_parents(tree)
        if not done:
            first_leaf_radii = tree.cells[ROOT, trees.LEAF_RADII]
        if done == count or trees.is_stale(tree, first_leaf_radii):
            break
        _attract(threads, model, motion)
        _repel(threads, tree, motion.field, lanes, np.zeros(1, np.int64))
        _add_forces(threads, model, motion, tree, tile_sums)
        _move(model, motion, tile_sums.sum(axis=0))
    _fill_keys(threads, tree, motion.position, keys)
    return done


@parallel
def _fill_leaves(thread: Thread, tree: Tree, position: Array, mass: Array) -> None:
    used = len(tree.points) // LEAF
    for leaf in own_range(thread, used):
        _trees.fill_leaf(tree, position, mass, u32(leaf))
    for leaf in own_range(thread, _trees.first_leaf(tree) - used):
        _trees.fill_leaf(tree, position, mass, u32(u32(leaf) + used))


@serial
def _fill_parents(tree: Tree) -> None:
    first = _trees.first_leaf(tree) // 4
    while first:
        for cell in range(first, 2 * first):
            _trees.fill_parent(tree, u32(cell))
        first //= 4


@parallel
def _attract(thread: Thread, model: Model, motion: Motion) -> None:
    pieces, position = model.pieces, motion.position
    for vertex in own_range(thread, len(position)):
        x, y = position[vertex, X], position[vertex, Y]
        for piece in range(pieces.first_piece[vertex], pieces.first_piece[vertex + u64(1)]):
            pull_x = pull_y = f32(0)
            for entry in range(u64(pieces.start[piece]), u64(pieces.end[piece])):
                dx, dy = _forces.pull_of(model, position, x, y, entry)
                pull_x += dx
                pull_y += dy
            motion.pull[piece, X], motion.pull[piece, Y] = pull_x, pull_y


@parallel
def _repel(thread: Thread, tree: Tree, field: Array, all_lanes: Array, taken: Array) -> None:
    lanes, first_leaf = all_lanes[thread.number], _trees.first_leaf(tree)
    while True:
        first = atomics.add(taken, 0, GROUP)
        if first >= len(tree.points):
            return
        for lane in range(GROUP):
            lanes[_X + lane] = tree.points[first + lane, X]
            lanes[_Y + lane] = tree.points[first + lane, Y]
            lanes[_FIELD_X + lane] = lanes[_FIELD_Y + lane] = 0
        cell = u32(ROOT)
        while cell != FINISHED:
            if not _reaches_any(tree, cell, lanes):
                _add_cell(tree, cell, lanes)
            elif cell < first_leaf:
                cell = u32(4 * cell)
                continue
            else:
                for k in range(LEAF):
                    _add_point(tree, u32((cell - first_leaf) * LEAF + k), lanes)
            cell = _trees.cell_after(cell)
        for lane in range(min(GROUP, len(tree.order) - first)):
            vertex = tree.order[first + lane]
            field[vertex, X], field[vertex, Y] = lanes[_FIELD_X + lane], lanes[_FIELD_Y + lane]


@uncounted
def _reaches_any(tree: Tree, cell: Integer, lanes: Array) -> Flag:
    x, y, reach_squared = tree.cells[cell, X], tree.cells[cell, Y], _trees.reach_squared(tree, cell)
    count = np.int32(0)
    for lane in range(u64(GROUP)):
        dx, dy = lanes[u64(_X) + lane] - x, lanes[u64(_Y) + lane] - y
        count = np.int32(count + (dx * dx + dy * dy < reach_squared))
    return count > 0


@uncounted
def _add_cell(tree: Tree, cell: Integer, lanes: Array) -> None:
    x, y, moments = tree.cells[cell, X], tree.cells[cell, Y], _trees.moments_of(tree, cell)
    for lane in range(u64(GROUP)):
        dx, dy = lanes[u64(_X) + lane] - x, lanes[u64(_Y) + lane] - y
        inverse = f32(1) / (dx * dx + dy * dy + f32(SOFTENING))
        field_x, field_y = _trees.far_field(moments, dx * inverse, dy * inverse)
        lanes[u64(_FIELD_X) + lane] += field_x
        lanes[u64(_FIELD_Y) + lane] += field_y


@uncounted
def _add_point(tree: Tree, point: Integer, lanes: Array) -> None:
    x, y, mass = tree.points[point, X], tree.points[point, Y], tree.points[point, MASS]
    for lane in range(u64(GROUP)):
        dx, dy = lanes[u64(_X) + lane] - x, lanes[u64(_Y) + lane] - y
        strength = mass / (dx * dx + dy * dy + f32(SOFTENING))
        lanes[u64(_FIELD_X) + lane] += strength * dx
        lanes[u64(_FIELD_Y) + lane] += strength * dy


@parallel
def _add_forces(thread: Thread, model: Model, motion: Motion, tree: Tree, tile_sums: Array) -> None:
    for tile in own_range(thread, len(tile_sums)):
        tile_sums[tile] = 0
        first: Integer = np.int64(tile) * TILE
        for vertex in range(first, min(first + TILE, len(model.mass))):
            parts = _forces.add_forces(model, motion, tree, u32(vertex))
            for which in range(SUMS):
                tile_sums[tile, which] += parts[which]


@serial
def _move(model: Model, motion: Motion, sums: Array) -> None:
    _forces.adapt(model, motion.controls, sums)
    for vertex in range(u64(len(model.mass))):
        _forces.move(motion, vertex)


@parallel
def _fill_keys(thread: Thread, tree: Tree, position: Array, keys: Array) -> None:
    for vertex in own_range(thread, len(keys)):
        keys[vertex] = _trees.key_of(tree, position[vertex, X], position[vertex, Y])
