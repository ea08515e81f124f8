"""ForceAtlas2: positions in which communities lie together (Jacomy et al., PLoS ONE 2014).

Repulsion comes from a Barnes-Hut tree, so an iteration takes time in step with n log n + m.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.drawing import start
from gpugraph.algos.drawing.model import model_of
from gpugraph.algos.runner import run_driver, without_running
from gpugraph.graph.arguments import (
    Seed,
    check_flag,
    check_progress,
    check_whole_number,
    checked_number,
    checked_positive,
    checked_seed,
)
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.data import GraphData
from gpugraph.graph.devices import Devices
from gpugraph.graph.per_vertex import amounts_by_row
from gpugraph.kernels.drawing import drawing_kernels
from gpugraph.kernels.drawing.forces import CONTROLS, EFFICIENCY, SPEED, Model, Motion, Options
from gpugraph.kernels.drawing.tree import Tree, shapes_for
from gpugraph.layouts.weights import cast
from gpugraph.runtime.arrays import Array

__all__ = ["layout"]

LIMIT = 1e9  # of an option or a mass, and of its inverse, since forces are float32
MAX_ITERATIONS_PER_SORT = 16  # more would rarely be made before the tree's order got stale


@collective
def layout(
    graph: GraphLike,
    *,
    iterations: int = 500,
    weighted: bool = True,
    initial: Any = None,
    seed: Seed = 0,
    scaling_ratio: float = 2.0,
    gravity: float = 1.0,
    strong_gravity: bool = False,
    linlog: bool = False,
    distributed_action: bool = False,
    jitter_tolerance: float = 1.0,
    node_mass: Any = None,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """An x and a y for each vertex, by ForceAtlas2. Directions and self-loops are ignored.

    Parameters
    ----------
    graph : Graph, or any matrix that `Graph` takes
    iterations : int
    weighted : bool
        Heavier edges pull harder. Weights must be finite and not negative.
    initial : array or DataFrame of shape (n, 2), optional
        Where the vertices start. By default at random, or for a deep graph, roughly in place.
    seed : int, random generator or None
        One seed gives the same layout on one device.
    scaling_ratio : float
        How strongly vertices repel each other.
    gravity : float
        How strongly they are pulled to the centre. Unless it is 0, isolated vertices and small
        components are also held around the largest component.
    strong_gravity : bool
        Let that pull grow with the distance, which gives a round picture.
    linlog : bool
        An edge of length d pulls with log(1 + d), not with d, which gives tighter communities.
    distributed_action : bool
        Divide the pull of a vertex's edges by its mass, which moves hubs outwards.
    jitter_tolerance : float
        How much vertices may swing. More is quicker, and less precise.
    node_mass : array or Series, optional
        A positive number for each row. By default, its degree plus 1.
    progress : bool, optional
        By default a bar appears after two seconds, in a terminal or notebook.
    directed, device
        As for `Graph`.

    Returns
    -------
    float32 array of shape (n, 2)

    Examples
    --------
    >>> import gpugraph as gg
    >>> import numpy as np
    >>> a, b, c = gg.layout(gg.Graph.from_edges([0, 1], [1, 2]))
    >>> bool(np.linalg.norm(a - b) < np.linalg.norm(a - c))
    True
    """
    check_whole_number("iterations", iterations, least=0)
    check_flag("weighted", weighted)
    check_flag("strong_gravity", strong_gravity)
    check_flag("linlog", linlog)
    check_flag("distributed_action", distributed_action)
    check_progress(progress)
    options = Options(
        checked_positive("scaling_ratio", scaling_ratio, LIMIT),
        checked_number("gravity", gravity, LIMIT, f"from 0 to {LIMIT:g}"),
        checked_positive("jitter_tolerance", jitter_tolerance, LIMIT),
        *map(bool, (strong_gravity, linlog, distributed_action)),
    )
    placed = as_placed(graph, directed, device)
    seed = checked_seed(seed, placed.comm)
    first = None if initial is None else start.checked_positions(initial, placed.data)
    mass = None if node_mass is None else _checked_masses(node_mass, placed.data)
    if not placed.n_vertices:
        return without_running(placed, np.zeros(0, np.float32)).reshape(0, 2)
    if first is not None and iterations:
        first = start.parted(first, seed)
    unfolded = start.unfolded(placed, options.scaling_ratio, seed) if first is None else None

    def driver(call: Call) -> Array:
        model, total_mass = model_of(call, weighted, mass, options)
        positions = unfolded if first is None else first / model.unit
        if positions is None:  # springs and repulsion balance at about this radius
            radius = math.sqrt(options.scaling_ratio * total_mass)
            positions = start.at_random(placed.n_vertices, radius, seed)
        positions = _iterated(call, model, positions, int(iterations)) * model.unit
        if call.comm.size > 1:  # whose cards may round differently
            return call.comm.allgather(call.device.download(positions))[0]
        return positions

    return run_driver(placed, driver, progress=progress).reshape(-1, 2)


def _checked_masses(given: Any, graph: GraphData) -> np.ndarray:
    mass = amounts_by_row("node_mass", given, graph)
    for row in (mass.argmin(), mass.argmax()) if len(mass) else ():
        checked_positive(f"node_mass[{row}]", mass[row], LIMIT)
    return mass


def _iterated(call: Call, model: Model, first: np.ndarray, iterations: int) -> Array:
    """The positions after so many iterations, flat."""
    device, xp, n = call.device, call.xp, len(first)
    controls = np.zeros(CONTROLS)
    controls[[SPEED, EFFICIENCY]] = 1
    position = device.upload(first.flatten())
    motion = Motion(
        position.reshape(n, 2),
        field=xp.empty((n, 2), np.float32),
        force=xp.zeros((n, 2), np.float32),
        pull=xp.empty((len(model.owner), 2), np.float32),
        swing=xp.empty(n, np.float32),
        controls=device.upload(controls),
    )
    tree = Tree(xp.arange(n), *(xp.empty(shape, np.float32) for shape in shapes_for(n)))
    keys = xp.empty(n, np.int64)
    kernels = drawing_kernels(device)
    done = kernels.iterate(device, model, motion, tree, 0, keys)
    with call.progress(iterations, "iteration") as bar:
        while done < iterations:
            tree = tree._replace(order=xp.argsort(keys))
            most = min(iterations - done, MAX_ITERATIONS_PER_SORT)
            count = kernels.iterate(device, model, motion, tree, most, keys)
            done += count
            bar.advance(count)
    if not math.isfinite(float(cast(device, position, np.float64).sum())):
        raise ValueError(
            "the layout's forces grew too large for float32; scale down initial, the weights, "
            "node_mass, gravity or scaling_ratio"
        )
    return position
