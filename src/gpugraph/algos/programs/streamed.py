"""Vertex programs on a graph that streams from the host, or is split among ranks.

Only masters hold values and vertex data. A mirror holds what its master sends, and the total of the
messages that reach it along this rank's edges. It also holds any columns that a message reads of
its target. In a sweep, each rank reduces its edges, mirrors send their totals to their masters, and
the masters update and tell their mirrors. Each rank's share of the sums goes with one of those
steps.
"""

from __future__ import annotations

import weakref
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.parts import chunks_of, own_part, own_routes, uploaded
from gpugraph.algos.programs.data import Column, GraphColumn, ProgramData, SweepResult, copy_on
from gpugraph.algos.programs.engines import Engine
from gpugraph.algos.programs.reducers import RankProgram, choose_reducer
from gpugraph.distributed.mirrors import Channel, Mirrors, empty_bitset
from gpugraph.distributed.routes import Route
from gpugraph.kernels.programs import program_kernels
from gpugraph.kernels.programs.types import INITIAL_SWEEP, RankState
from gpugraph.layouts.on_host.csr import Block, HostArray
from gpugraph.layouts.on_host.graph import HostGraph
from gpugraph.layouts.on_host.partitions import Part
from gpugraph.layouts.sorting import stable_order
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
    """Sweep until the program converges, or `max_sweeps` times."""
    device, comm = call.device, call.comm
    kernels = program_kernels(device)
    part = own_part(call, direction, is_incoming=True)
    edge_columns = [_edge_column(call, part, one) for one in data.edge_data.values()]
    column_bytes = itemsize(*(column.dtype for column in edge_columns))
    reducer = choose_reducer(call, part, steps, engine, column_bytes)
    program, mirrors = _start(call, part, steps, data, reducer.n_hot)
    besides = mirrors.scratch_bytes + reducer.fixed_bytes
    edges = chunks_of(
        call,
        part.incoming,
        edge_columns,
        reducer.chunk_scratch,
        besides,
        renumbering=reducer.renumbering,
    )
    no_edges = [call.xp.empty(0, column.dtype) for column in edge_columns]
    history = [np.empty((0, steps.sum_count))]

    def update_masters() -> Array:
        is_initial = program.sweep == INITIAL_SWEEP
        now = program.data(no_edges)
        return kernels.update_masters(device, steps, now, program.state, is_initial)

    def has_converged(channel: Channel | None, own_sums: Array, number: int) -> bool:
        """Take the step, and with it add up the sums of the sweep with that number."""
        note = partial(device.download, own_sums)
        sums = np.add.reduce(channel.run(note) if channel else comm.allgather(note()))
        program.state = program.state._replace(sums=tuple(sums))
        if number == INITIAL_SWEEP:
            return False
        history.append(sums[None])
        then = replace(program, sweep=number).data(no_edges)
        return kernels.is_finished(device, steps, then, program.state.sums)

    # Without a broadcast, the sums wait for the next sweep's totals, which may prove needless.
    sums_wait = not (mirrors.broadcast or steps.message_waits or call.streamed)
    with call.progress(None, "sweep") as bar:
        while True:
            own_sums, number = update_masters(), program.sweep
            program.sweep += 1
            is_last = program.sweep == max_sweeps
            if is_last or not sums_wait:
                converged = has_converged(None if is_last else mirrors.broadcast, own_sums, number)
                if converged or is_last:
                    break
            for chunk, arrays in edges.chunks():
                if len(chunk.indices):
                    reducer.reduce(program, chunk, arrays)
            if sums_wait:
                if converged := has_converged(mirrors.reduce, own_sums, number):
                    break
            elif mirrors.reduce:
                mirrors.reduce.run()
            bar.advance(1)
    mirrors.log_traffic()
    values = [call.allgather(column) for column in program.vertex_columns[: len(data.values)]]
    return SweepResult.of(values, history, converged)


def _start(
    call: Call, part: Part, steps: Steps, data: ProgramData, n_hot: int
) -> tuple[RankProgram, Mirrors]:
    """The program before its initial sweep, and the steps that keep its mirrors up to date."""
    device, xp, binding = call.device, call.xp, steps.binding
    columns = [*data.values.values(), *data.vertex_data.values()]
    target_types = [columns[place].dtype for place in binding.target_columns]
    call.require(part.n * itemsize(*binding.sent_types, *binding.total_types, *target_types))
    reduce, broadcast = own_routes(call, part, is_both_ways=steps.reads_target)
    received_at = nothing = xp.empty(0, np.uint32)
    if reduce:
        build = partial(_into_totals, device, part, reduce)
        reduce, received_at = call.kept(part, ("into totals", steps.reads_target), build)
        del build
    n_totals = part.n + (len(reduce.receivers.rows) if reduce else 0)
    hot_and_sent = tuple(xp.zeros(n_hot + part.n, dtype) for dtype in binding.sent_types)
    state = RankState(
        sent=tuple(field[n_hot:] for field in hot_and_sent),
        totals=tuple(xp.full(n_totals, identity) for identity in steps.identity),
        sums=steps.zero_sums,
        new_totals=empty_bitset(device, part.n),
        new_sent=empty_bitset(device, part.n) if broadcast else nothing,
        first_master=part.masters.start,
        end_of_masters=part.masters.stop,
        received_at=received_at,
    )
    vertex_columns = [_masters_column(call, part, column) for column in columns]
    targets = [xp.zeros(part.n, dtype) for dtype in target_types]
    for place, with_mirrors in zip(binding.target_columns, targets, strict=True):
        with_mirrors[part.masters] = vertex_columns[place]
        vertex_columns[place] = with_mirrors[part.masters]

    # The library's own minima only fall, so a mirror can keep its total, and send only a lower one.
    reset_to = () if binding.program.built_in and binding.program.fresh else steps.identity
    channel = partial(Channel, device, call.comm)
    mirrors = Mirrors(
        call.comm,
        channel(reduce, state.totals, state.new_totals, reset_to) if reduce else None,
        channel(broadcast, [*state.sent, *targets], state.new_sent) if broadcast else None,
    )
    parameters = list(data.parameters.values())
    return RankProgram(steps, state, hot_and_sent, vertex_columns, parameters, targets), mirrors


def _into_totals(device: Device, part: Part, reduce: Route) -> tuple[Route, Array]:
    """The same route to places in `RankState.totals`, and its `received_at`.

    Each total that arrives gets a place of its own, so that all can be stored at once. A master
    then combines its totals in the order of the ranks, whatever the reduction is.
    """
    xp = device.xp
    masters = reduce.receivers.rows
    order = stable_order(device, masters)
    places = xp.empty_like(masters)
    places[order] = xp.arange(part.n, part.n + len(masters), dtype=np.uint32)
    own = xp.arange(part.masters.start, part.masters.stop + 1, dtype=np.uint32)
    received_at = (xp.searchsorted(masters.take(order), own) + part.n).astype(np.uint32)
    return reduce._replace(receivers=reduce.receivers._replace(rows=places)), received_at


def _masters_column(call: Call, part: Part, column: Column) -> Array:
    """The masters' rows of a vertex column, on the device. The caller's array is never shared."""
    if isinstance(column, np.generic):
        return call.xp.full(part.owned.stop - part.owned.start, column)
    if isinstance(column, GraphColumn):
        return uploaded(call, call.host_graph.layout(_built_vertex_column, part, column))
    return copy_on(call.device, column[part.owned])


def _edge_column(call: Call, part: Part, column: Column) -> HostArray:
    """The part's entries of an edge column, in the order of its incoming rows."""
    if isinstance(column, GraphColumn):
        return call.host_graph.layout(_built_edge_column, part, column)
    values = to_host(column)
    return part.column(lambda block: values[block.entries], column.dtype, is_incoming=True)


def _built_vertex_column(host: HostGraph, part: Part, column: GraphColumn) -> HostArray:
    rows = range(part.owned.start, part.owned.stop)
    values = column.on_host(host, Block(rows, host.rows.entries(rows)), *column.arguments)
    return HostArray(values.astype(column.dtype), column.dtype)


def _built_edge_column(host: HostGraph, part: Part, column: GraphColumn) -> HostArray:
    host = weakref.proxy(host)  # which keeps the column, and the column its builder
    return part.column(
        lambda block: column.on_host(host, block, *column.arguments), column.dtype, is_incoming=True
    )
