"""Passes of moves over a level whose edges are on the host.

In each batch a rank fetches the rows of its own vertices, and decides for them. It tells the other
ranks its moves, from which they work out the communities' new volumes, and which of their vertices
it has activated.
"""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.communities.streamed.host_level import FETCHER_VERTEX_BYTES, Fetcher, HostLevel
from gpugraph.distributed import messages
from gpugraph.kernels.communities import batched, gains
from gpugraph.kernels.communities.batched import MoveKernels, Span
from gpugraph.kernels.communities.types import MoveState, Plan, Proposals
from gpugraph.kernels.primitives.types import NOBODY, Integer
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.comm import Message

# For each vertex, to list the active ones.
LIST_BYTES = (
    2 * itemsize(np.int64)  # its key, and the sort's copy
    + itemsize(np.uint32, np.uint32, np.int64)  # the vertex, its batch and its offset
)
# For each vertex of a batch.
PROPOSAL_BYTES = (
    itemsize(np.uint32, np.uint32)  # its target, and its amount
    + itemsize(np.int64, np.int64)  # its own link, and its best offer
    + 2 * itemsize(np.int32)  # its offset as fetched, and a copy
)
# For each vertex, to tell other ranks of activations: its number, and its place in a message.
ACTIVATION_BYTES = itemsize(np.uint32, np.uint32)


def move_vertices(
    call: Call, level: HostLevel, state: MoveState, plan: Plan, kernels: MoveKernels
) -> np.ndarray:
    """Run all the level's passes, and return each one's gain. All ranks end with the same state."""
    bounds = call.bounds(level.rows)
    own = call.own(bounds)
    _keep_own(state.active, own)
    vertex_bytes = (FETCHER_VERTEX_BYTES + LIST_BYTES) * level.rows.n
    fetcher = Fetcher(call.device, level, own, call.edge_budget(vertex_bytes))
    return batched.until_converged(
        plan, lambda number: _run_pass(call, level, state, plan, kernels, fetcher, bounds, number)
    )


def _run_pass(
    call: Call,
    level: HostLevel,
    state: MoveState,
    plan: Plan,
    kernels: MoveKernels,
    fetcher: Fetcher,
    bounds: list[int],
    pass_number: int,
) -> int:
    """One pass, and the gain of all ranks' moves."""
    vertices, batch_numbers = kernels.list_active(pass_number)
    offsets = fetcher.offsets_of(vertices)
    own_batches = batched.batch_spans(call.device, batch_numbers, offsets) if len(vertices) else {}
    del batch_numbers
    largest_batch = max((span.end - span.first for span in own_batches.values()), default=0)
    max_entries = _range_entries(call, level, kernels, largest_batch)
    # A rank takes part in every batch in which any rank has vertices.
    numbers = sorted(set().union(*call.comm.allgather(set(own_batches))))
    batches = {number: own_batches.get(number, Span(0, 0, 0)) for number in numbers}

    def propose(batch_number: int, proposals: Proposals, offsets: Array, entries: int) -> Integer:
        rows, offsets = fetcher.fetch(proposals.vertex, offsets, entries, state.parent)
        return kernels.propose(rows, pass_number, batch_number, proposals, offsets)

    def commit(batch_number: int, proposals: Proposals) -> None:
        parts = [proposals]
        if call.comm.size > 1:
            # Otherwise, a vertex activates only itself.
            if not gains.is_refining(state) and pass_number >= plan.crowded_passes:
                _exchange_activations(call, state.active, bounds, gains.stamp_of(batch_number))
            parts += _exchange_moves(call, proposals, gains.needs_amounts(state))
            if len(state.inflow):  # admission must see them all at once
                parts = [Proposals(*map(call.xp.concatenate, zip(*parts, strict=True)))]
        for part in parts:
            kernels.commit(pass_number, batch_number, part)

    gain = batched.run_batches(
        call.device, vertices, offsets, batches, max_entries, propose, commit
    )
    return sum(call.comm.allgather(gain))


def _range_entries(call: Call, level: HostLevel, kernels: MoveKernels, largest_batch: int) -> int:
    """How many entries to fetch at a time, beside the scratch for a batch of so many vertices."""
    vertex_bytes = PROPOSAL_BYTES * largest_batch * call.comm.size
    if call.comm.size > 1:
        vertex_bytes += ACTIVATION_BYTES * level.rows.n
    entry_bytes = level.entry_bytes + kernels.entry_bytes
    if level.rounds_weights:
        entry_bytes += itemsize(np.float32)
    limit = call.device.tuning.max_move_entries
    return level.range_entries(call.device, call.edge_budget(vertex_bytes), entry_bytes, limit)


def _keep_own(active: Array, own: range) -> None:
    """Deactivate the vertices of other ranks."""
    active[: own.start] = active[own.stop :] = 0


def _exchange_activations(call: Call, active: Array, bounds: list[int], stamp: int) -> None:
    """Pass each vertex that has this batch's stamp to the rank that owns it."""
    device = call.device
    activated = messages.as_bitset(device, active == stamp)
    outgoing = []
    for rank, (first, end) in enumerate(pairwise(bounds)):
        theirs = call.xp.arange(first, first if rank == call.comm.rank else end, dtype=np.uint32)
        outgoing.append(messages.pack(device, activated, theirs, [])[0])
    own = call.own(bounds)
    _keep_own(active, own)
    ours = call.xp.arange(own.start, own.stop, dtype=np.uint32)
    for message in call.comm.exchange(device, outgoing):
        if message.items:
            active[messages.unpack(device, message, ours, [])[0]] = stamp


def _exchange_moves(call: Call, proposals: Proposals, with_amounts: bool) -> list[Proposals]:
    """Send this rank's moves to all the others, and return theirs."""
    comm = call.comm
    moved = call.xp.flatnonzero(proposals.target != NOBODY)
    columns = proposals if with_amounts else (proposals.vertex, proposals.target)
    payload = call.xp.concatenate([column.take(moved) for column in columns])
    outgoing = [Message(len(moved), payload.view(np.uint8))] * comm.size
    outgoing[comm.rank] = messages.nothing(call.device)
    incoming = [message for message in comm.exchange(call.device, outgoing) if message.items]
    tables = (message.payload.view(np.uint32).reshape(-1, message.items) for message in incoming)
    # Without amounts, the targets stand in for them, and are never read as such.
    return [Proposals(table[0], table[1], table[-1]) for table in tables]
