"""Vertex programs on a graph in parts.

Only masters hold values and data. A mirror holds what its master sends, and the reduction of the
messages that reach it along this rank's edges.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.programs.data import MAX_SWEEPS, Data, Derived, Outcome, steps_for
from gpugraph.algos.programs.engines import LONG_ROW_TURNS, Engine, Warps, team_for
from gpugraph.distributed.mirrors import Mirrors
from gpugraph.kernels.primitives.types import Chunk
from gpugraph.kernels.programs import program_kernels, thread_engine, warp_engines
from gpugraph.kernels.programs.binding import Program
from gpugraph.kernels.programs.types import Inbox, LongRows
from gpugraph.layouts import in_edges as in_edges
from gpugraph.layouts.chunks import ChunkStream, HostArray, Scratch, full_height
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.host_graph import HostGraph
from gpugraph.layouts.partitions import Part
from gpugraph.layouts.shards import Sharded
from gpugraph.runtime.arrays import Array, to_host
from gpugraph.runtime.device import Device

SHARD_BYTES, SHARD_VERTEX_BYTES = 64, 20  # per entry and vertex, to sort a chunk into shards
MESSAGE_INDEX_BYTES = 16  # per vertex

# Given a chunk, its edge columns, and a function that puts those among the program's data.
Reduce = Callable[[Chunk, list[Array], Callable[[list[Array]], Any]], None]


def sweep(
    call: Call,
    host: HostGraph,
    program: Program,
    data: Data,
    engine: Engine,
    max_iter: int | None,
) -> Outcome:
    """As `sweeps.sweep`, but the values return on the host."""
    device, comm, xp = call.device, call.comm, call.xp
    steps, part = steps_for(device, program, data), call.part(host)
    if not host.n:
        return Outcome([np.empty(0, one.dtype) for one in data.values.values()], 0, True)
    binding, kernel = steps.binding, program_kernels(device)
    shared_bytes = sum(dtype.itemsize for dtype in binding.sent_types + binding.total_types)
    call.require(shared_bytes * part.n)
    mirrors, first = Mirrors(call.device, call.comm, part), part.masters.start
    inbox = Inbox(
        tuple(xp.zeros(part.n, dtype) for dtype in binding.sent_types),
        tuple(xp.full(part.n, identity) for identity in steps.identity),
        xp.zeros(steps.sum_count),
        mirrors.changed,
        first,
        part.masters.stop,
    )
    vertex_columns = *data.values.values(), *data.vertex_data.values()
    own = [_of_masters(device, host, part, column) for column in vertex_columns]
    columns = [_of_edges(host, part, column) for column in data.edge_data.values()]

    def with_edges(arrays: list[Array]) -> tuple[Any, ...]:
        return *own, *arrays, *data.parameters.values()

    edgeless = with_edges([xp.empty(0, column.dtype) for column in columns])
    reduce, scratch, besides = _reducer(call, host, part, engine, steps, inbox, columns)
    for_messages = (MESSAGE_INDEX_BYTES + 2 * shared_bytes) * host.n if comm.size > 1 else 0
    room = call.room(for_messages + besides)
    stream = ChunkStream(device, part.incoming, room, columns, None, scratch, is_reread=True)
    # The library's own minima only fall, so a mirror can keep its total, and send only a lower one.
    reset_to = () if program.built_in and program.fresh else steps.identity

    def fold(masters: Array, values: list[Array]) -> None:
        kernel.fold(device, steps, inbox.totals, masters, tuple(values))

    def update(is_start: bool) -> bool:
        sums = sum(comm.allgather(kernel.update(device, steps, edgeless, inbox, first, is_start)))
        inbox.sums[:] = device.upload(sums)
        is_finished = not is_start and kernel.is_finished(device, steps, edgeless, inbox.sums)
        if not is_finished:
            mirrors.broadcast(inbox.sent, mirrors.changed)
        return is_finished

    limit, done, converged = MAX_SWEEPS if max_iter is None else max_iter, 0, update(True)
    with call.progress(None, "sweep") as bar:
        while done < limit and not converged:
            for chunk, arrays in stream.chunks():
                if len(chunk.indices):
                    reduce(chunk, arrays, with_edges)
            mirrors.reduce(inbox.totals, fold, reset_to)
            done, converged = done + 1, update(False)
            bar.advance(1)
    mirrors.report()
    values = [call.allgather(column) for column in own[: len(data.values)]]
    return Outcome(values, done, converged)


def _reducer(
    call: Call,
    host: HostGraph,
    part: Part,
    engine: Engine,
    steps: Any,
    inbox: Inbox,
    columns: list[HostArray],
) -> tuple[Reduce, Scratch, int]:
    """The engine, its scratch for a chunk, and the bytes that it takes besides."""
    device = call.device
    if (warps := warp_engines(device)) is None:
        run = partial(thread_engine().reduce_by_threads, device, steps)
        return lambda chunk, arrays, data: run(chunk, data(arrays), inbox), Scratch(), 0
    if engine.method in ("gs", "cw"):
        copied = sum(column.dtype.itemsize for column in columns) + steps.sent_bytes
        by_shards = partial(_by_shards, warps, device, part, engine, steps, inbox)
        return by_shards, Scratch(SHARD_BYTES + copied), SHARD_VERTEX_BYTES * part.n
    team, known = engine.team(host.layout(_team_size, part)), {}
    long_rows = host.layout(_long_rows, part, LONG_ROW_TURNS * team)

    def by_teams(chunk: Chunk, arrays: list[Array], data: Callable[[list[Array]], Any]) -> None:
        if chunk.first_row not in known:
            known[chunk.first_row] = _long_rows_in(device, part, long_rows, chunk)
        shape = known[chunk.first_row], team, engine.block_size
        warps.reduce_by_teams(device, steps, *shape, chunk, data(arrays), inbox)

    return by_teams, Scratch(), 4 * part.n + 24 * len(long_rows.start)


def _by_shards(
    warps: Warps,
    device: Device,
    part: Part,
    engine: Engine,
    steps: Any,
    inbox: Inbox,
    chunk: Chunk,
    arrays: list[Array],
    data: Callable[[list[Array]], Any],
) -> None:
    pattern = DeviceGraph(device, full_height(device, chunk, part.n), chunk.indices, False)
    layout = Sharded(pattern, engine.shard_size_for(warps, pattern, steps), engine.method == "cw")
    in_order = data([array[layout.incoming_entry] for array in arrays])
    shape = layout.shards, layout.windows, engine.block_size
    warps.reduce_by_shards(device, steps, *shape, in_order, inbox)


def _long_rows(host: HostGraph, part: Part, longer_than: int) -> LongRows:
    with (cpu := Device()).locked():
        return in_edges.long_rows_at(cpu, part.incoming.indptr, longer_than)


def _long_rows_in(device: Device, part: Part, whole: LongRows, chunk: Chunk) -> LongRows:
    first = whole.first_piece[chunk.first_row :][: len(chunk.indptr)]
    base = part.incoming.indptr[chunk.first_row]
    ends = (one[first[0] : first[-1]] - base.astype(np.uint32) for one in (whole.start, whole.end))
    return LongRows(whole.longer_than, *map(device.upload, (first - first[0], *ends)))


def _team_size(host: HostGraph, part: Part) -> int:
    return team_for(Device(), part.incoming.indptr)


def _of_masters(device: Device, host: HostGraph, part: Part, column: Any) -> Array:
    """A copy."""
    if isinstance(column, np.generic):
        return device.xp.full(part.owned.stop - part.owned.start, column)
    if isinstance(column, Derived):
        return host.layout(_derived, column).on(device, part.owned)
    return device.upload(np.array(to_host(column[part.owned])))


def _derived(host: HostGraph, column: Derived) -> HostArray:
    return HostArray(column.on_host(host, *column.arguments).astype(column.dtype), column.dtype)


def _of_edges(host: HostGraph, part: Part, column: Any) -> HostArray:
    if isinstance(column, Derived):
        return host.layout(_derived_edges, part, column)
    return part.column(to_host(column), column.dtype, is_incoming=True)


def _derived_edges(host: HostGraph, part: Part, column: Derived) -> HostArray:
    return part.column(column.on_host(host, *column.arguments), column.dtype, is_incoming=True)
