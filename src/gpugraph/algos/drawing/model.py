"""A graph as ForceAtlas2's forces see it: masses, and edges both ways in pieces."""

from __future__ import annotations

import math

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.drawing import start
from gpugraph.algos.weights import finite_weights
from gpugraph.kernels.drawing.forces import Model, Options
from gpugraph.kernels.programs.types import LongRows
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.directions import along, degrees_without_loops, weights_along
from gpugraph.layouts.in_edges import cut_long_rows
from gpugraph.layouts.weights import cast
from gpugraph.runtime.arrays import Array

MAX_WEIGHT = 1e30  # since forces are float32
PIECE_LENGTH = 128  # entries of a row: shorter pieces share out a hub, but leave more to add up


def model_of(
    call: Call, weighted: bool, given_mass: np.ndarray | None, options: Options
) -> tuple[Model, float]:
    """The model, and its total mass."""
    device, whole = call.device, call.device_graph
    edges = along(whole, "both")
    weight = _weights(call) if weighted else None
    unit = _unit_of_length(options, 1 if weight is None else float(weight.mean()))
    gravity = options.gravity * (unit**2 if options.strong_gravity else unit)
    if weight is not None or unit < 1:
        weight = call.xp.ones(edges.m) if weight is None else weight
        weight = cast(device, weight * unit**2, np.float32)
    if given_mass is None:
        mass = whole.layout(degrees_without_loops, "both").astype(np.float64) + 1
    else:
        mass = device.upload(given_mass)
    is_in_main = whole.layout(start.main_component)
    in_main = mass[is_in_main]
    has_tether = options.gravity and not options.strong_gravity
    pieces, owner = edges.layout(_pieces)
    model = Model(
        edges.outgoing.indices,
        weight,
        pieces,
        owner,
        mass.astype(np.float32),
        is_in_main,
        main_mass=float(in_main.sum()) if has_tether else 0.0,
        main_size=float(len(in_main)),
        unit=np.float32(unit),
        options=options._replace(gravity=gravity),
    )
    return model, float(mass.sum())


def _weights(call: Call) -> Array | None:
    """The weights of the edges both ways, as float64; or None if all are 1."""
    weights = finite_weights(call, "layout")
    if not len(weights.values) or weights.smallest == weights.largest == 1:
        return None
    if weights.largest > MAX_WEIGHT:
        raise ValueError(
            f"an edge weighs {weights.largest:g}, but layout takes up to {MAX_WEIGHT:g}; scale "
            "down the weights, or pass weighted=False"
        )
    return cast(call.device, weights_along(call.device_graph, weights, "both").values, np.float64)


def _unit_of_length(options: Options, mean_weight: float) -> float:
    """A unit in which springs are weak. It is a power of two, so that it rounds nothing.

    ForceAtlas2's speeds suit weights near 1, and much heavier ones would fling the vertices apart.
    With weights and gravity scaled to match, the forces still balance at the same places.
    """
    stiffness = max(mean_weight, options.gravity if options.strong_gravity else 0, 1)
    return 0.5 ** int(math.log(stiffness, 4))


def _pieces(edges: DeviceGraph) -> tuple[LongRows, Array]:
    """The pieces of every row, and the vertex of each."""
    device = edges.device
    pieces = cut_long_rows(device, edges.outgoing.indptr.astype(np.int64), 0, PIECE_LENGTH)
    owner = device.xp.searchsorted(edges.outgoing.indptr, pieces.start, side="right") - 1
    return pieces, owner.astype(np.uint32)
