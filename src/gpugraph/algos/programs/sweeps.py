"""The driver of vertex programs: placing the data in an engine's layout, and sweeping."""

from __future__ import annotations

from typing import Any

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.programs import streamed
from gpugraph.algos.programs.data import (
    MAX_SWEEPS,
    Data,
    Derived,
    Outcome,
    steps_for,
)
from gpugraph.algos.programs.engines import Engine, Layout
from gpugraph.kernels.programs.binding import Program
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.host_graph import HostGraph
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.progress import BATCH_SECONDS, batches

MAX_FIRST_SWEEPS = 512  # in one launch, before their time is known


def sweep(
    call: Call,
    program: Program,
    data: Data,
    engine: Engine,
    max_iter: int | None = None,
    *,
    may_renumber: bool = False,
    both_ways: bool = False,
) -> Outcome:
    """Sweep until the program converges, or `max_iter` times. The values lie on `call.home`.

    With `both_ways`, messages also go against the arcs of a directed graph.
    """
    must_symmetrise = both_ways and call.graph.directed
    if call.streamed:
        host = call.host_graph
        host = host.layout(HostGraph.symmetrised) if must_symmetrise else host
        return streamed.sweep(call, host, program, data, engine, max_iter)
    pattern = call.device_graph
    pattern = pattern.layout(DeviceGraph.symmetrised) if must_symmetrise else pattern
    device, steps = pattern.device, steps_for(pattern.device, program, data)
    if not pattern.n:
        return Outcome([device.xp.empty(0, one.dtype) for one in data.values.values()], 0, True)
    layout, prepare = engine.choose(pattern, steps, may_renumber)
    values = [_placed(pattern, layout, False, column) for column in data.values.values()]
    run = prepare(
        (
            *values,
            *(_placed(pattern, layout, False, column) for column in data.vertex_data.values()),
            *(_placed(pattern, layout, True, column) for column in data.edge_data.values()),
            *data.parameters.values(),
        )
    )

    limit, needed = MAX_SWEEPS if max_iter is None else min(max_iter, MAX_SWEEPS), None
    guess = max(
        (pattern.n + pattern.m) / device.tuning.edges_per_second, BATCH_SECONDS / MAX_FIRST_SWEEPS
    )
    with call.progress(None, "sweep") as bar:
        for batch in batches(limit, guess, 1):
            needed = run(batch)
            bar.advance((needed or batch.stop) - batch.start)
            if needed:
                break
    if layout.place is not None:
        values = [column[layout.place] for column in values]
    return Outcome(values, needed or limit, needed is not None)


def _placed(pattern: DeviceGraph, layout: Layout, per_edge: bool, column: Any) -> Array:
    if isinstance(column, np.generic):
        return pattern.device.xp.full(pattern.n, column)
    if isinstance(column, Derived):
        return pattern.layout(_derive, layout, per_edge, column)
    order = pattern.layout(_origin, layout) if per_edge else layout.order
    column = pattern.device.upload(column)
    return column if order is None else column[order]


def _derive(pattern: DeviceGraph, layout: Layout, per_edge: bool, column: Derived) -> Array:
    order = layout.origin(pattern) if per_edge else layout.order
    array = column.build(pattern, *column.arguments).astype(column.dtype, copy=False)
    return array if order is None else array[order]


def _origin(pattern: DeviceGraph, layout: Layout) -> Array:
    return layout.origin(pattern)
