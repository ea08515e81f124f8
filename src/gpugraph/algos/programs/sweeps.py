"""The driver of vertex programs: placing the data in an engine's layout, and sweeping."""

from __future__ import annotations

from typing import NamedTuple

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
from gpugraph.kernels.programs.types import RunSweeps
from gpugraph.layouts import directions
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.in_edges import InEdges
from gpugraph.layouts.weights import cast
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.progress import batches

MAX_FIRST_SWEEPS = 512  # in the first batch, whose time is not known: more delay Ctrl-C


def sweep(
    call: Call,
    program: Program,
    data: ProgramData,
    engine: Engine,
    max_iter: int | None = None,
    *,
    may_renumber: bool = False,
) -> SweepResult:
    """Sweep until the program converges, or `max_iter` times. The values lie on `call.home`."""
    max_sweeps = MAX_SWEEPS if max_iter is None else min(max_iter, MAX_SWEEPS)
    with steps_for(call.device, program, data) as steps:
        history = [np.empty((0, steps.sum_count))]
        if not call.graph.n_vertices:
            empty = [call.home.xp.empty(0, column.dtype) for column in data.values.values()]
            return SweepResult.of(empty, history, True)
        if call.partitioned:
            return streamed.sweep(call, program.direction, steps, data, engine, max_sweeps)
        graph = call.device_graph
        edges = directions.along(graph, program.direction)
        layout, prepare = engine.plan(edges, steps, may_renumber)
        placed = _Placed(graph, program.direction, layout)
        values = list(map(placed.vertex_column, data.values.values()))
        columns = values + list(map(placed.vertex_column, data.vertex_data.values()))
        edge_data = map(placed.edge_column, data.edge_data.values())
        targets = (columns[place] for place in steps.binding.target_columns)
        run = prepare((*columns, *edge_data, *data.parameters.values(), *targets))
        converged = _run_in_batches(call, run, edges.n + edges.m, max_sweeps, history)
    if layout.place is not None:
        values = [column[layout.place] for column in values]
    return SweepResult.of(values, history, converged)


def _run_in_batches(
    call: Call, run: RunSweeps, work: int, max_sweeps: int, history: list[np.ndarray]
) -> bool:
    """Add the sweeps' sums to `history`, and return whether the program converged."""
    tuning = call.device.tuning
    seconds_each = max(work / tuning.edges_per_second, tuning.batch_seconds / MAX_FIRST_SWEEPS)
    done = 0
    with call.progress(None, "sweep") as bar:
        for batch in batches(tuning, max_sweeps, seconds_each, 1):
            while done < batch.stop:
                sums, converged = run(batch.stop)
                history.append(sums)
                done += len(sums)
                bar.advance(len(sums))
                if converged:
                    return True
    return False


class _Placed(NamedTuple):
    """Puts columns on the device, in the order of a layout of the edges in some direction."""

    graph: DeviceGraph
    direction: str
    layout: Layout

    def vertex_column(self, column: Column) -> Array:
        graph, direction, layout = self
        if isinstance(column, np.generic):
            return graph.device.xp.full(directions.size_along(graph.n, direction), column)
        if isinstance(column, GraphColumn):
            return graph.layout(_built_vertex_column, layout, column)
        array = graph.device.upload(column)
        return array if layout.order is None else array[layout.order]

    def edge_column(self, column: Column) -> Array:
        graph, direction, layout = self
        if isinstance(column, GraphColumn):
            return graph.layout(_built_edge_column, direction, layout, column)
        origin = graph.layout(_origin, direction, layout)
        return directions.at_origins(
            graph.device.xp, graph.device.upload(column), origin, graph.m, direction
        )


def _built_vertex_column(graph: DeviceGraph, layout: Layout, column: GraphColumn) -> Array:
    array = _build(graph, column)
    return array if layout.order is None else array[layout.order]


def _built_edge_column(
    graph: DeviceGraph, direction: str, layout: Layout, column: GraphColumn
) -> Array:
    edges = directions.along(graph, direction)
    if column.is_symmetric and isinstance(layout, InEdges) and layout.rows is edges.outgoing:
        if edges is graph:
            return _build(graph, column)
        origin = directions.origins(graph, direction)
    else:
        origin = _origin(graph, direction, layout)  # first, because its sort is the peak of memory
    return directions.at_origins(graph.device.xp, _build(graph, column), origin, graph.m, direction)


def _build(graph: DeviceGraph, column: GraphColumn) -> Array:
    built = column.on_device(graph, *column.arguments)
    if built.dtype.kind == "f":
        return cast(graph.device, built, column.dtype)
    return built.astype(column.dtype, copy=False)


def _origin(graph: DeviceGraph, direction: str, layout: Layout) -> Array:
    """The origin of each of the layout's entries."""
    edges = directions.along(graph, direction)
    entries = layout.origin(edges)
    return entries if edges is graph else directions.origins(graph, direction)[entries]
