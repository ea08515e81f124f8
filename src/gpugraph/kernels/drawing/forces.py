"""ForceAtlas2's forces and speeds (Jacomy et al., PLoS ONE 2014). Compiled for both devices.

Masses repel each other, edges pull like springs, and gravity pulls towards the centre of mass. A
vertex that *swings* to and fro slows down, and so does the whole graph if swinging outweighs steady
motion, or *traction*.

Gravity alone would leave an isolated vertex thousands of times farther out than the rest. So a
*tether* pulls whatever is outside the main component, just enough to settle it around that one.
"""

import math
from typing import NamedTuple

from numpy import float32 as f32
from numpy import float64 as f64
from numpy import uint32 as u32

from gpugraph.kernels.drawing.tree import ROOT, Tree, X, Y
from gpugraph.kernels.primitives.types import Integer, Number
from gpugraph.kernels.programs.types import LongRows
from gpugraph.runtime.arrays import Array

RING = 2.0  # where small components settle, in root-mean-square radii of the main one
MAX_SPEED = 1e9  # it would rise for ever where nothing swings
CONTROLS = 5
SPEED, EFFICIENCY, TETHER, MAIN_X, MAIN_Y = range(CONTROLS)  # the last two: its centre of mass
SUMS = 5  # over the vertices. The last three locate and measure the main component
SWING, TRACTION, MOMENT_X, MOMENT_Y, SPREAD = range(SUMS)


class Options(NamedTuple):
    scaling_ratio: float
    gravity: float
    jitter_tolerance: float
    strong_gravity: bool
    linlog: bool
    distributed_action: bool


class Model(NamedTuple):
    indices: Array  # of the edges both ways
    weight: Array | None  # float32, of each entry
    pieces: LongRows  # of every row
    owner: Array  # uint32: the vertex of each piece
    mass: Array  # float32
    is_in_main: Array  # bool: in the largest component, which is the main one
    main_mass: float  # 0 if there is no tether
    main_size: float  # in vertices
    unit: Number  # float32: the length that a position of 1 stands for
    options: Options


class Motion(NamedTuple):
    position: Array  # float32[vertex, X or Y]
    field: Array  # likewise: the sum of mass / distance, as a vector away from the other vertices
    force: Array  # likewise
    pull: Array  # likewise, but of each piece's edges
    swing: Array  # float32, of each vertex
    controls: Array  # CONTROLS float64


def pull_of(
    model: Model, position: Array, x: Number, y: Number, entry: Integer
) -> tuple[Number, Number]:
    """The force of an edge on its end at (x, y)."""
    other = model.indices[entry]
    dx, dy = position[other, X] - x, position[other, Y] - y
    strength = _weight_at(model.weight, entry)
    if model.options.linlog:
        distance = f32(math.sqrt(dx * dx + dy * dy)) * model.unit
        strength *= f32(math.log1p(distance)) / distance if distance > 0 else f32(1)
    return strength * dx, strength * dy


def add_forces(
    model: Model, motion: Motion, tree: Tree, vertex: Integer
) -> tuple[Number, Number, Number, Number, Number]:
    """Set the vertex's force and swing, and return its part of the SUMS."""
    options, mass = model.options, f64(model.mass[vertex])
    x = y = 0.0
    for piece in range(model.pieces.first_piece[vertex], model.pieces.first_piece[u32(vertex + 1)]):
        x += motion.pull[piece, X]
        y += motion.pull[piece, Y]
    if options.distributed_action:
        x, y = x / mass, y / mass

    out_x = f64(motion.position[vertex, X]) - tree.cells[ROOT, X]
    out_y = f64(motion.position[vertex, Y]) - tree.cells[ROOT, Y]
    out = math.sqrt(out_x * out_x + out_y * out_y)
    gravity = options.gravity if options.strong_gravity or out == 0 else options.gravity / out
    # The main component is pulled as a whole, which keeps its shape.
    is_in_main, controls = model.is_in_main[vertex], motion.controls
    held_x, held_y = (controls[MAIN_X], controls[MAIN_Y]) if is_in_main else (out_x, out_y)
    x += mass * (options.scaling_ratio * motion.field[vertex, X] - gravity * out_x)
    y += mass * (options.scaling_ratio * motion.field[vertex, Y] - gravity * out_y)
    x -= mass * controls[TETHER] * held_x
    y -= mass * controls[TETHER] * held_y

    old_x, old_y = motion.force[vertex, X], motion.force[vertex, Y]
    swing = mass * math.sqrt((x - old_x) ** 2 + (y - old_y) ** 2)
    traction = mass * math.sqrt((x + old_x) ** 2 + (y + old_y) ** 2) / 2
    motion.force[vertex, X], motion.force[vertex, Y] = x, y
    motion.swing[vertex] = swing
    in_main = mass if is_in_main else 0.0
    spread = (out_x - held_x) ** 2 + (out_y - held_y) ** 2  # which is 0 outside the main component
    return swing, traction, in_main * out_x, in_main * out_y, spread


def adapt(model: Model, controls: Array, sums: Array) -> None:
    """Set the controls from an iteration's SUMS. The rule for the speed is Gephi's."""
    options = model.options
    if model.main_mass:
        spread = max(sums[SPREAD] / model.main_size, options.scaling_ratio)
        # This much balances the main component's repulsion at the ring.
        controls[TETHER] = options.scaling_ratio * model.main_mass / (RING * RING * spread)
        controls[MAIN_X] = sums[MOMENT_X] / model.main_mass
        controls[MAIN_Y] = sums[MOMENT_Y] / model.main_mass

    swing, traction, n = sums[SWING], sums[TRACTION], f64(u32(len(model.mass)))
    if not (swing > 0 and traction > 0):
        return
    speed, efficiency = controls[SPEED], controls[EFFICIENCY]
    usual_jitter = 0.05 * math.sqrt(n)
    jitter = max(math.sqrt(usual_jitter), min(10.0, usual_jitter * traction / (n * n)))
    jitter *= options.jitter_tolerance
    if swing > 2 * traction:
        efficiency *= 0.5 if efficiency > 0.05 else 1.0
        jitter = max(jitter, options.jitter_tolerance)
    target = jitter * efficiency * traction / swing
    if swing > jitter * traction:
        efficiency *= 0.7 if efficiency > 0.05 else 1.0
    elif speed < 1000:
        efficiency *= 1.3
    controls[SPEED] = min(target, 1.5 * speed, MAX_SPEED)
    controls[EFFICIENCY] = min(efficiency, MAX_SPEED)


def move(motion: Motion, vertex: Integer) -> None:
    speed = f32(motion.controls[SPEED])
    step = speed / (f32(1) + f32(math.sqrt(speed * motion.swing[vertex])))
    motion.position[vertex, X] += step * motion.force[vertex, X]
    motion.position[vertex, Y] += step * motion.force[vertex, Y]


def _weight_at(weight: Array | None, entry: Integer) -> Number:
    return f32(1) if weight is None else weight[entry]
