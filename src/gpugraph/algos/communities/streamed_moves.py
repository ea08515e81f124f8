"""Sweeps of moves over a level whose edges are on the host.

In each batch a rank decides for its own vertices. It tells the others its moves, from which they
work out the communities' new weights, and which of their vertices it has woken.
"""

from __future__ import annotations

from functools import partial
from itertools import pairwise

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.communities.host_level import Fetcher, HostLevel
from gpugraph.distributed import messages
from gpugraph.kernels.communities import batched, gains
from gpugraph.kernels.communities.types import Moves, Plan, Proposals
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.comm import Message

LIST_BYTES = 44  # per vertex: to find its row, and to list it for a sweep
PROPOSAL_BYTES = 32  # per vertex of a batch
FETCHED_BYTES = 4  # per entry, besides its columns: its weight once rounded


def settle(call: Call, level: HostLevel, moves: Moves, plan: Plan, steps: batched.Steps) -> None:
    bounds = call.bounds(level.rows)
    own = call.own(bounds)
    moves.woken[: own.start] = moves.woken[own.stop :] = 0
    fetcher = Fetcher(call.device, level, own, call.room(LIST_BYTES * level.rows.n))
    batched.repeat(plan, partial(_sweep, call, level, moves, steps, fetcher, bounds))


def _sweep(
    call: Call,
    level: HostLevel,
    moves: Moves,
    steps: batched.Steps,
    fetcher: Fetcher,
    bounds: list[int],
    sweep: int,
) -> int:
    xp, comm, (vertices, batches) = call.device.xp, call.comm, steps.list_woken(sweep)
    before, spans = fetcher.before(vertices), {}
    if len(vertices):
        spans = {one[0]: one[1:] for one in batched.spans_of(call.device, batches, before)}
    del batches
    longest = max((end - first for first, end, _ in spans.values()), default=0)
    each = sum(column.dtype.itemsize for column in level.columns) + FETCHED_BYTES * level.rounds
    room = call.room(PROPOSAL_BYTES * longest * comm.size + (comm.size > 1) * 8 * level.rows.n)
    most = call.device.tuning.max_move_entries
    room = level.rows.chunk_entries(call.device, room, each + steps.entry_bytes, most)
    room -= level.rows.longest // 2  # a range's last row may overrun it
    gain = 0
    for batch in sorted(set().union(*comm.allgather(set(spans)))):
        first, end, entries = spans.get(batch, (0, 0, 0))
        listed = Proposals(vertices[first:end], *xp.empty((2, end - first), np.uint32))
        own = before[first : end + 1]
        for low, high, size in batched.cut(call.device, own, entries, room):
            part = Proposals(*(column[low:high] for column in listed))
            rows, offsets = fetcher.fetch(part.vertex, own[low : high + 1], size, moves.parent)
            gain += steps.propose(rows, sweep, batch, part, offsets)
            del rows, offsets
        if comm.size > 1:
            if not len(moves.parent):  # in refinement, a vertex wakes only itself
                _share_alarms(call, moves.woken, bounds, gains.alarm(gains.Turn(0, 0, batch)))
            for theirs in _share_moves(call, listed, len(moves.parent) > 0):
                steps.commit(sweep, batch, theirs)
        steps.commit(sweep, batch, listed)
    return sum(comm.allgather(int(gain)))


def _share_alarms(call: Call, woken: Array, bounds: list[int], alarm: int) -> None:
    device, own = call.device, call.own(bounds)
    changed, outgoing = messages.as_bitset(device, woken == alarm), []
    for other, (first, end) in enumerate(pairwise(bounds)):
        theirs = device.xp.arange(first, first if other == call.comm.rank else end, dtype=np.uint32)
        outgoing.append(messages.pack(device, changed, theirs, [])[0])
    woken[: own.start] = woken[own.stop :] = 0
    ours = device.xp.arange(own.start, own.stop, dtype=np.uint32)
    for message in call.comm.exchange(device, outgoing):
        if message.items:
            woken[messages.unpack(device, message, ours, [])[0]] = alarm


def _share_moves(call: Call, listed: Proposals, with_links: bool) -> list[Proposals]:
    device, comm = call.device, call.comm
    moved = device.xp.flatnonzero(listed.target != NOBODY)
    news = device.xp.concatenate([column.take(moved) for column in listed[: 2 + with_links]])
    outgoing = [Message(len(moved), news.view(np.uint8))] * comm.size
    outgoing[comm.rank] = messages.nothing(device)
    heard = [one for one in comm.exchange(device, outgoing) if one.items]
    columns = (one.payload.view(np.uint32).reshape(-1, one.items) for one in heard)
    return [Proposals(each[0], each[1], each[-1]) for each in columns]
