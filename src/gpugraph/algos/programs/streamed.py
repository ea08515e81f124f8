"""Vertex programs on a graph that streams from the host, or is split among ranks.

Only masters hold values and vertex data. A mirror holds what its master sends, and the total of the
messages that reach it along this rank's edges. It also holds any columns that a message reads of
its target. In a sweep, each rank reduces its chunks, mirrors
send their totals to their masters, and the masters update and tell their mirrors.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.programs.data import Column, GraphColumn, ProgramData, SweepResult
from gpugraph.algos.programs.engines import (
    LONG_ROW_TURNS,
    SHARD_METHODS,
    Engine,
    fitting_team_size,
)
from gpugraph.algos.programs.reducers import (
    RankProgram,
    Reducer,
    ShardReducer,
    TeamReducer,
    ThreadReducer,
)
from gpugraph.distributed.mirrors import Mirrors
from gpugraph.kernels.programs import program_kernels, warp_engines
from gpugraph.kernels.programs.types import INITIAL_SWEEP, LongRows, RankState
from gpugraph.layouts import directions
from gpugraph.layouts.chunks import ChunkStream, HostArray
from gpugraph.layouts.host_graph import HostGraph
from gpugraph.layouts.in_edges import cut_long_rows
from gpugraph.layouts.partitions import Part
from gpugraph.runtime.arrays import Array, itemsize, to_host
from gpugraph.runtime.device import Device

if TYPE_CHECKING:
    from gpugraph.kernels.programs.steps import Steps


def sweep(
    call: Call,
    direction: str,
    steps: Steps,
    data: ProgramData,
    engine: Engine,
    max_sweeps: int,
) -> SweepResult:
    """Sweep until the program converges, or `max_sweeps` times. The values return on the host."""
    device, xp = call.device, call.xp
    program = steps.binding.program
    host = call.host_graph
    edges = directions.along_on_host(host, direction)
    part = call.part(edges)
    kernels = program_kernels(device)
    columns = [*data.values.values(), *data.vertex_data.values()]
    target_types = [columns[place].dtype for place in steps.binding.target_columns]
    exchanged_types = *steps.binding.sent_types, *steps.binding.total_types, *target_types
    call.require(part.n * itemsize(*exchanged_types))
    mirrors = Mirrors(device, call.comm, part, is_both_ways=steps.reads_target)
    state = RankState(
        sent=tuple(xp.zeros(part.n, dtype) for dtype in steps.binding.sent_types),
        totals=tuple(xp.full(part.n, identity) for identity in steps.identity),
        sums=xp.zeros(steps.sum_count),
        changed=mirrors.changed,
        first_master=part.masters.start,
        end_of_masters=part.masters.stop,
    )
    vertex_columns = [_masters_column(device, host, part, column) for column in columns]
    targets = [xp.zeros(part.n, dtype) for dtype in target_types]
    for place, with_mirrors in zip(steps.binding.target_columns, targets, strict=True):
        with_mirrors[part.masters] = vertex_columns[place]
        vertex_columns[place] = with_mirrors[part.masters]
    edge_columns = [_edge_column(host, direction, part, one) for one in data.edge_data.values()]
    parameters = list(data.parameters.values())
    on_rank = RankProgram(device, steps, state, vertex_columns, parameters, targets)
    no_edges = [xp.empty(0, column.dtype) for column in edge_columns]
    history = [np.empty((0, steps.sum_count))]

    reducer = _choose_reducer(on_rank, engine, edges, part, edge_columns)
    edge_bytes = call.edge_budget(mirrors.scratch_bytes(*exchanged_types) + reducer.fixed_bytes)
    stream = ChunkStream(
        device, part.incoming, edge_bytes, edge_columns, None, reducer.chunk_scratch, is_reread=True
    )
    # The library's own minima only fall, so a mirror can keep its total, and send only a lower one.
    reset_to = () if program.built_in and program.fresh else steps.identity

    def combine_totals(masters: Array, received: list[Array]) -> None:
        kernels.combine_totals(device, steps, state.totals, masters, tuple(received))

    def end_sweep() -> bool:
        """Update the masters, and return whether the program has converged."""
        is_initial, now = on_rank.sweep == INITIAL_SWEEP, on_rank.data(no_edges)
        sums = sum(
            call.comm.allgather(kernels.update_masters(device, steps, now, state, is_initial))
        )
        state.sums[:] = device.upload(sums)
        on_rank.sweep += 1
        if not is_initial:
            history.append(np.atleast_2d(sums))
            if kernels.is_finished(device, steps, now, state.sums):
                return True
        mirrors.broadcast([*state.sent, *targets], mirrors.changed)
        return False

    converged = end_sweep()
    with call.progress(None, "sweep") as bar:
        while on_rank.sweep < max_sweeps and not converged:
            for chunk, arrays in stream.chunks():
                if len(chunk.indices):
                    reducer.reduce(chunk, arrays)
            mirrors.reduce(state.totals, combine_totals, reset_to)
            converged = end_sweep()
            bar.advance(1)
    mirrors.log_traffic()
    values = [call.allgather(column) for column in vertex_columns[: len(data.values)]]
    return SweepResult.of(values, history, converged)


def _choose_reducer(
    program: RankProgram, engine: Engine, host: HostGraph, part: Part, edge_columns: list[HostArray]
) -> Reducer:
    if (warps := warp_engines(program.device)) is None:
        return ThreadReducer(program)
    if engine.method in SHARD_METHODS:
        column_bytes = itemsize(*(column.dtype for column in edge_columns))
        return ShardReducer(program, warps, engine, part.n, column_bytes)
    team_size = engine.team_size_for(host.layout(_fitting_team_size_of, part))
    long_rows = host.layout(_long_rows, part, LONG_ROW_TURNS * team_size)
    return TeamReducer(program, warps, engine.block_size, team_size, part.incoming, long_rows)


def _fitting_team_size_of(host: HostGraph, part: Part) -> int:
    return fitting_team_size(Device(), part.incoming.indptr)


def _long_rows(host: HostGraph, part: Part, longer_than: int) -> LongRows:
    cpu = Device()
    with cpu.locked():
        return cut_long_rows(cpu, part.incoming.indptr, longer_than)


def _masters_column(device: Device, host: HostGraph, part: Part, column: Column) -> Array:
    """The masters' rows of a vertex column, on the device. The caller's array is never shared."""
    if isinstance(column, np.generic):
        return device.xp.full(part.owned.stop - part.owned.start, column)
    if isinstance(column, GraphColumn):
        return host.layout(_built_vertex_column, column).on(device, part.owned)
    return device.upload(np.array(to_host(column[part.owned])))


def _edge_column(host: HostGraph, direction: str, part: Part, column: Column) -> HostArray:
    """The part's entries of an edge column, in the order of its incoming rows."""
    if isinstance(column, GraphColumn):
        return host.layout(_built_edge_column, direction, part, column)
    return _of_part(host, direction, part, to_host(column), column.dtype)


def _built_vertex_column(host: HostGraph, column: GraphColumn) -> HostArray:
    return HostArray(column.on_host(host, *column.arguments).astype(column.dtype), column.dtype)


def _built_edge_column(
    host: HostGraph, direction: str, part: Part, column: GraphColumn
) -> HostArray:
    return _of_part(host, direction, part, column.on_host(host, *column.arguments), column.dtype)


def _of_part(
    host: HostGraph, direction: str, part: Part, values: np.ndarray, dtype: np.dtype
) -> HostArray:
    edges = directions.along_on_host(host, direction)
    if edges is not host:
        values = directions.at_origins(np, values, edges.csr.weights, host.m, direction)
    return part.column(values[: edges.m], dtype, is_incoming=True)
