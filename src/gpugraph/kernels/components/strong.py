"""Spreading labels along arcs and against them, to tell strong components apart.

Item 2v is vertex v going forward, and 2v + 1 is v going backward. Each keeps the highest label that
reaches it from within its *part*. A part is a set of vertices that ended the last traversal with
the same pair of labels, so no strong component is in two. A vertex that gets one label from both
sides is in the component of that label's owner, and is finished (Alabandi et al., ECL-SCC).

Labels are scrambled rows, so that in any graph an item expects only a few to pass through it.
"""

from typing import NamedTuple

from numpy import uint32 as u32

from gpugraph.kernels.frontier.operations import atomic_and, atomic_max, push
from gpugraph.kernels.frontier.types import NEVER, Now, Queue, Row
from gpugraph.kernels.primitives.hashing import GOLDEN
from gpugraph.kernels.primitives.types import NOBODY, Csr, Integer
from gpugraph.runtime.arrays import Array

IN_ROUNDS = False
PEELS = False
QUEUED = 1  # the low bit of a label, which is otherwise even. 0 is no label


class State(NamedTuple):
    outgoing: Csr
    incoming: Csr
    labels: Array  # for each item, as uint32
    part: Array  # for each vertex: its last two labels, as one int64
    pivot: Integer  # the only vertex that starts with a label, or NOBODY if all do


def level_of(state: State, now: Now, item: Integer) -> Integer:
    vertex = u32(item >> 1)
    part = state.part[vertex]
    is_finished = part != 0 and u32(part) == u32(part >> 32)
    if is_finished or not (state.pivot == NOBODY or state.pivot == vertex):
        return NEVER
    state.labels[item] = u32(u32(u32(vertex + 1) * u32(GOLDEN)) << 1 | QUEUED)
    return 0


def expand(state: State, now: Now, queue: Queue, item: Integer) -> Row:
    indptr = state.incoming.indptr if item & 1 else state.outgoing.indptr
    vertex = u32(item >> 1)
    return indptr[vertex], indptr[vertex + 1], atomic_and(state.labels, item, u32(NOBODY - QUEUED))


def visit(
    state: State, now: Now, queue: Queue, item: Integer, label: Integer, entry: Integer
) -> None:
    """`label` still has its QUEUED bit, so one atomic both raises a label and queues its item."""
    neighbour = state.incoming.indices[entry] if item & 1 else state.outgoing.indices[entry]
    other = u32(2 * neighbour + (item & 1))
    if state.labels[other] | QUEUED < label and state.part[neighbour] == state.part[u32(item >> 1)]:
        old = atomic_max(state.labels, other, label)
        if old < label and not old & QUEUED:
            push(queue, other)
