"""Vertex programs on a graph in parts.

Only masters hold values and data. A mirror holds what its master sends, and the reduction of the
messages that reach it along this rank's edges.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gpugraph import kernels
from gpugraph.algos.programs.engines import LONG_ROW_TURNS, Engine, team_for
from gpugraph.algos.programs.sweeps import MOST_SWEEPS, Data, Derived, Outcome, steps_for
from gpugraph.distributed.mirrors import Mirrors
from gpugraph.distributed.ranks import Rank
from gpugraph.kernels.primitives.types import Band, Inbox, LongRows
from gpugraph.kernels.programs.binding import Program
from gpugraph.layouts import in_edges as inflow
from gpugraph.layouts.chunks import Column, Feed, Scratch, full_height
from gpugraph.layouts.device_graph import Pattern
from gpugraph.layouts.host_graph import Host
from gpugraph.layouts.partitions import Part
from gpugraph.layouts.shards import Sharded
from gpugraph.runtime.arrays import to_host
from gpugraph.runtime.device import Array, Device
from gpugraph.runtime.progress import Progress

SHARD_BYTES, SHARD_VERTEX_BYTES = 64, 20  # per entry and vertex, to sort a band into shards
MESSAGE_INDEX_BYTES = 16  # per vertex

# Given a band, its edge columns, and a function that puts those among the program's data.
Reduce = Callable[[Band, list[Array], Callable[[list[Array]], Any]], None]


def sweep(
    rank: Rank,
    program: Program,
    data: Data,
    engine: Engine,
    max_iter: int | None = None,
    host: Host | None = None,
) -> Outcome:
    """As `_sweeps.sweep`, but the values return on the host."""
    device, comm, xp, host = rank.device, rank.comm, rank.device.xp, host or rank.host
    steps, part = steps_for(device, program, data), rank.part(host)
    if not host.n:
        return Outcome([np.empty(0, one.dtype) for one in data.values.values()], 0, True)
    binding, kernel = steps.binding, kernels.load(device, "band_sweeps")
    shared_bytes = sum(dtype.itemsize for dtype in binding.sent_types + binding.total_types)
    rank.require(shared_bytes * part.n)
    mirrors, first = Mirrors(rank, part), part.masters.start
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
    reduce, scratch, besides = _reducer(rank, host, part, engine, steps, inbox, columns)
    for_messages = (MESSAGE_INDEX_BYTES + 2 * shared_bytes) * host.n if comm.size > 1 else 0
    room = rank.room(for_messages + besides)
    feed = Feed(device, part.incoming, room, columns, None, scratch, is_reread=True)
    # The library's own minima only fall, so a mirror can keep its total, and send only a lower one.
    reset_to = () if program.built_in and program.fresh else steps.identity

    def fold(masters: Array, values: list[Array]) -> None:
        kernel.fold(device, steps, inbox.totals, masters, tuple(values))

    def update(is_start: bool) -> bool:
        sums = sum(comm.gather(kernel.update(device, steps, edgeless, inbox, first, is_start)))
        inbox.sums[:] = device.upload(sums)
        is_finished = not is_start and kernel.is_finished(device, steps, edgeless, inbox.sums)
        if not is_finished:
            mirrors.broadcast(inbox.sent, mirrors.changed)
        return is_finished

    limit, done, converged = MOST_SWEEPS if max_iter is None else max_iter, 0, update(True)
    with Progress(None, "sweep", engine.progress) as bar:
        while done < limit and not converged:
            for band, arrays in feed.bands():
                if len(band.neighbour):
                    reduce(band, arrays, with_edges)
            mirrors.reduce(inbox.totals, fold, reset_to)
            done, converged = done + 1, update(False)
            bar.advance(1)
    mirrors.report()
    values = [comm.joined(device.download(column)) for column in own[: len(data.values)]]
    return Outcome(values, done, converged)


def _reducer(
    rank: Rank,
    host: Host,
    part: Part,
    engine: Engine,
    steps: Any,
    inbox: Inbox,
    columns: list[Column],
) -> tuple[Reduce, Scratch, int]:
    """The engine, its scratch for a band, and the bytes that it takes besides."""
    device, kernel = rank.device, kernels.load(rank.device, "band_sweeps")
    if device.lanes == 1:
        run = partial(kernel.by_threads, device, steps)
        return lambda band, arrays, data: run(band, data(arrays), inbox), Scratch(), 0
    if engine.method in ("gs", "cw"):
        copied = sum(column.dtype.itemsize for column in columns) + steps.sent_bytes
        by_shards = partial(_by_shards, device, part, engine, steps, inbox)
        return by_shards, Scratch(SHARD_BYTES + copied), SHARD_VERTEX_BYTES * part.n
    team, known = engine.team(host.layout(_team_size, part)), {}
    long_rows = host.layout(_long_rows, part, LONG_ROW_TURNS * team)

    def by_teams(band: Band, arrays: list[Array], data: Callable[[list[Array]], Any]) -> None:
        if band.first not in known:
            known[band.first] = _long_rows_in(device, part, long_rows, band)
        shape = known[band.first], team, engine.block_size
        kernel.by_teams(device, steps, *shape, band, data(arrays), inbox)

    return by_teams, Scratch(), 4 * part.n + 24 * len(long_rows.start)


def _by_shards(
    device: Device,
    part: Part,
    engine: Engine,
    steps: Any,
    inbox: Inbox,
    band: Band,
    arrays: list[Array],
    data: Callable[[list[Array]], Any],
) -> None:
    pattern = Pattern(device, full_height(device, band, part.n), band.neighbour, False)
    layout = Sharded(pattern, engine.shard_size_for(pattern, steps), engine.method == "cw")
    in_order = data([array[layout.incoming_entry] for array in arrays])
    shape = layout.shards, layout.windows, engine.block_size
    kernels.load(device, "band_sweeps").by_shards(device, steps, *shape, in_order, inbox)


def _long_rows(host: Host, part: Part, longer_than: int) -> LongRows:
    with (cpu := Device()).locked():
        return inflow.long_rows_at(cpu, part.incoming.indptr, longer_than)


def _long_rows_in(device: Device, part: Part, whole: LongRows, band: Band) -> LongRows:
    first = whole.first_piece[band.first :][: len(band.start)]
    base = part.incoming.indptr[band.first]
    ends = (one[first[0] : first[-1]] - base.astype(np.uint32) for one in (whole.start, whole.end))
    return LongRows(whole.longer_than, *map(device.upload, (first - first[0], *ends)))


def _team_size(host: Host, part: Part) -> int:
    return team_for(Device(), part.incoming.indptr)


def _of_masters(device: Device, host: Host, part: Part, column: Any) -> Array:
    """A copy."""
    if isinstance(column, np.generic):
        return device.xp.full(part.owned.stop - part.owned.start, column)
    if isinstance(column, Derived):
        return host.layout(_derived, column).on(device, part.owned)
    return device.upload(np.array(to_host(column[part.owned])))


def _derived(host: Host, column: Derived) -> Column:
    return Column(column.on_host(host, *column.arguments).astype(column.dtype), column.dtype)


def _of_edges(host: Host, part: Part, column: Any) -> Column:
    if isinstance(column, Derived):
        return host.layout(_derived_edges, part, column)
    return part.column(to_host(column), column.dtype, is_incoming=True)


def _derived_edges(host: Host, part: Part, column: Derived) -> Column:
    return part.column(column.on_host(host, *column.arguments), column.dtype, is_incoming=True)
