"""The driver of vertex programs: placing the data in an engine's layout, and sweeping."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.programs import streamed
from gpugraph.algos.programs.compiled import steps_for
from gpugraph.algos.programs.data import (
    MAX_SWEEPS,
    Column,
    GraphColumn,
    ProgramData,
    SweepResult,
)
from gpugraph.algos.programs.engines import Engine, Layout
from gpugraph.kernels.programs.binding import Program
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.host_graph import HostGraph
from gpugraph.layouts.weights import cast
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.progress import batches

if TYPE_CHECKING:
    from gpugraph.kernels.programs.steps import Steps

MAX_FIRST_SWEEPS = 512  # in the first batch, whose time is not known: more delay Ctrl-C


def sweep(
    call: Call,
    program: Program,
    data: ProgramData,
    engine: Engine,
    max_iter: int | None = None,
    *,
    may_renumber: bool = False,
    both_ways: bool = False,
) -> SweepResult:
    """Sweep until the program converges, or `max_iter` times. The values lie on `call.home`.

    With `both_ways`, messages also go against the arcs of a directed graph.
    """
    max_sweeps = MAX_SWEEPS if max_iter is None else max_iter
    must_symmetrise = both_ways and call.graph.directed
    with steps_for(call.device, program, data) as steps:
        if call.streamed:
            host = call.host_graph
            host = host.layout(HostGraph.symmetrised) if must_symmetrise else host
            return streamed.sweep(call, host, steps, data, engine, max_sweeps)
        graph = call.device_graph
        graph = graph.layout(DeviceGraph.symmetrised) if must_symmetrise else graph
        max_sweeps = min(max_sweeps, MAX_SWEEPS)
        return _resident(call, graph, steps, data, engine, max_sweeps, may_renumber)


def _resident(
    call: Call,
    graph: DeviceGraph,
    steps: Steps,
    data: ProgramData,
    engine: Engine,
    max_sweeps: int,
    may_renumber: bool,
) -> SweepResult:
    if not graph.n:
        return SweepResult([call.xp.empty(0, one.dtype) for one in data.values.values()], 0, True)
    layout, prepare = engine.plan(graph, steps, may_renumber)
    values = [_vertex_column(graph, layout, column) for column in data.values.values()]
    vertex_data = [_vertex_column(graph, layout, column) for column in data.vertex_data.values()]
    edge_data = [_edge_column(graph, layout, column) for column in data.edge_data.values()]
    run = prepare((*values, *vertex_data, *edge_data, *data.parameters.values()))

    tuning = call.device.tuning
    seconds_each = (graph.n + graph.m) / tuning.edges_per_second
    seconds_each = max(seconds_each, tuning.batch_seconds / MAX_FIRST_SWEEPS)
    converged_after = None
    with call.progress(None, "sweep") as bar:
        for batch in batches(tuning, max_sweeps, seconds_each, 1):
            converged_after = run(batch)
            bar.advance((converged_after or batch.stop) - batch.start)
            if converged_after:
                break
    if layout.place is not None:
        values = [column[layout.place] for column in values]
    return SweepResult(values, converged_after or max_sweeps, converged_after is not None)


def _vertex_column(graph: DeviceGraph, layout: Layout, column: Column) -> Array:
    """The column on the device, in the order of the layout's rows."""
    if isinstance(column, np.generic):
        return graph.device.xp.full(graph.n, column)
    if isinstance(column, GraphColumn):
        return graph.layout(_built_vertex_column, layout, column)
    array = graph.device.upload(column)
    return array if layout.order is None else array[layout.order]


def _edge_column(graph: DeviceGraph, layout: Layout, column: Column) -> Array:
    """The column on the device, in the order of the layout's entries."""
    if isinstance(column, GraphColumn):
        return graph.layout(_built_edge_column, layout, column)
    origin = graph.layout(_origin, layout)
    return graph.device.upload(column)[origin]


def _built_vertex_column(graph: DeviceGraph, layout: Layout, column: GraphColumn) -> Array:
    array = _build(graph, column)
    return array if layout.order is None else array[layout.order]


def _built_edge_column(graph: DeviceGraph, layout: Layout, column: GraphColumn) -> Array:
    origin = layout.origin(graph)  # first, because its sort is the peak of memory
    return _build(graph, column)[origin]


def _build(graph: DeviceGraph, column: GraphColumn) -> Array:
    built = column.on_device(graph, *column.arguments)
    if built.dtype.kind == "f":
        return cast(graph.device, built, column.dtype)
    return built.astype(column.dtype, copy=False)


def _origin(graph: DeviceGraph, layout: Layout) -> Array:
    """`layout.origin`, in the form that `DeviceGraph.layout` can keep."""
    return layout.origin(graph)
