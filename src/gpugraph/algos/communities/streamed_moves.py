"""Sweeps of moves over a level whose edges are on the host.

In each batch a rank decides for its own vertices. It tells the others its moves, from which they
work out the communities' new weights, and which of their vertices it has woken.
"""

from __future__ import annotations

from functools import partial
from itertools import pairwise

import numpy as np

from gpugraph.algos.communities.host_level import Fetcher, Spilled
from gpugraph.distributed import messages
from gpugraph.distributed.ranks import Rank
from gpugraph.kernels.communities import batched, gains
from gpugraph.kernels.primitives.types import NOBODY, Moves, Plan, Proposals
from gpugraph.layouts.chunks import MOST_BAND_ENTRIES
from gpugraph.runtime.comm import Parcel
from gpugraph.runtime.device import Array

LIST_BYTES = 44  # per vertex: to find its row, and to list it for a sweep
PROPOSAL_BYTES = 32  # per vertex of a batch
FETCHED_BYTES = 4  # per entry, besides its columns: its weight once rounded


def settle(rank: Rank, level: Spilled, moves: Moves, plan: Plan, steps: batched.Steps) -> None:
    bounds = rank.bounds(level.rows)
    own = rank.own(bounds)
    moves.woken[: own.start] = moves.woken[own.stop :] = 0
    fetcher = Fetcher(rank.device, level, own, rank.room(LIST_BYTES * level.rows.n))
    batched.repeat(plan, partial(_sweep, rank, level, moves, steps, fetcher, bounds))


def _sweep(
    rank: Rank,
    level: Spilled,
    moves: Moves,
    steps: batched.Steps,
    fetcher: Fetcher,
    bounds: list[int],
    sweep: int,
) -> int:
    xp, comm, (vertices, batches) = rank.device.xp, rank.comm, steps.list_woken(sweep)
    before, spans = fetcher.before(vertices), {}
    if len(vertices):
        spans = {one[0]: one[1:] for one in batched.spans_of(rank.device, batches, before)}
    del batches
    longest = max((end - first for first, end, _ in spans.values()), default=0)
    each = sum(column.dtype.itemsize for column in level.columns) + FETCHED_BYTES * level.rounds
    room = rank.room(PROPOSAL_BYTES * longest * comm.size + (comm.size > 1) * 8 * level.rows.n)
    most = MOST_BAND_ENTRIES if rank.device.lanes > 1 else batched.MOST_RANGE_ENTRIES
    room = level.rows.band_entries(rank.device, room, each + steps.entry_bytes, most)
    room -= level.rows.longest // 2  # a range's last row may overrun it
    gain = 0
    for batch in sorted(set().union(*comm.gather(set(spans)))):
        first, end, entries = spans.get(batch, (0, 0, 0))
        listed = Proposals(vertices[first:end], *xp.empty((2, end - first), np.uint32))
        own = before[first : end + 1]
        for low, high, size in batched.cut(rank.device, own, entries, room):
            part = Proposals(*(column[low:high] for column in listed))
            rows, offsets = fetcher.fetch(part.vertex, own[low : high + 1], size, moves.parent)
            gain += steps.propose(rows, sweep, batch, part, offsets)
            del rows, offsets
        if comm.size > 1:
            if not len(moves.parent):  # in refinement, a vertex wakes only itself
                _share_alarms(rank, moves.woken, bounds, gains.alarm(gains.Turn(0, 0, batch)))
            for theirs in _share_moves(rank, listed, len(moves.parent) > 0):
                steps.commit(sweep, batch, theirs)
        steps.commit(sweep, batch, listed)
    return sum(comm.gather(int(gain)))


def _share_alarms(rank: Rank, woken: Array, bounds: list[int], alarm: int) -> None:
    device, own = rank.device, rank.own(bounds)
    changed, parcels = messages.as_bitset(device, woken == alarm), []
    for other, (first, end) in enumerate(pairwise(bounds)):
        theirs = device.xp.arange(first, first if other == rank.comm.rank else end, dtype=np.uint32)
        parcels.append(messages.pack(device, changed, theirs, [])[0])
    woken[: own.start] = woken[own.stop :] = 0
    ours = device.xp.arange(own.start, own.stop, dtype=np.uint32)
    for parcel in rank.comm.exchange(device, parcels):
        if parcel.items:
            woken[messages.unpack(device, parcel, ours, [])[0]] = alarm


def _share_moves(rank: Rank, listed: Proposals, with_links: bool) -> list[Proposals]:
    device, comm = rank.device, rank.comm
    moved = device.xp.flatnonzero(listed.target != NOBODY)
    news = device.xp.concatenate([column.take(moved) for column in listed[: 2 + with_links]])
    parcels = [Parcel(len(moved), news.view(np.uint8))] * comm.size
    parcels[comm.rank] = messages.nothing(device)
    heard = [one for one in comm.exchange(device, parcels) if one.items]
    columns = (one.payload.view(np.uint32).reshape(-1, one.items) for one in heard)
    return [Proposals(each[0], each[1], each[-1]) for each in columns]
