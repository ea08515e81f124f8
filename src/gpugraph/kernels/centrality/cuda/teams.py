"""Sharing out rows within a warp: a team of lanes walks a short row, and the warp a long one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from numpy import uint32 as u32

from gpugraph.kernels.centrality.cuda.hash_table import UNSEEN
from gpugraph.kernels.centrality.types import Rule, Searchable
from gpugraph.kernels.primitives.cuda.warp import (
    WARP,
    ballot,
    from_lane,
    lane,
    lowest_bit,
    team_sum,
    warp_any,
)
from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

IN_FLIGHT = 4  # loads a thread starts before it waits: hides latency, costs registers
MAX_TEAM_BITS = 3  # larger teams would idle on the many short rows of a skewed graph
LONG_ROW_ROUNDS = 4  # a row that would keep its team longer than this goes to the whole warp


class Way(NamedTuple):
    rows: Csr
    lengths: Array  # or None
    is_marked: bool  # whether the queue's marks are of these rows


class Walk(NamedTuple):
    """The graph, and how to walk it."""

    outgoing: Way
    incoming: Way
    directed: bool
    team_bits: Any  # 2**team_bits lanes share a row
    rule: Rule


def walk_of(graph: Searchable, rule: Rule, goes_back: bool) -> Walk:
    """Teams are just large enough to take an average row in one round."""
    lanes = max(round(graph.m / graph.n / IN_FLIGHT), 1)
    team_bits = min((lanes - 1).bit_length(), MAX_TEAM_BITS)
    outgoing = Way(graph.outgoing, graph.lengths, True)
    incoming = Way(graph.incoming, graph.incoming_lengths, False) if goes_back else outgoing
    return Walk(outgoing, incoming, graph.directed, u32(team_bits), rule)


@device_function
def length_of(lengths: Array, edge: Any, end: Any) -> float:
    if lengths is None:
        return 0.0
    return float(lengths[edge]) if edge < end else 0.0


@device_function
def first_slot(bits: Any, low: Any) -> Any:
    """Slots are dealt to the block's teams in turn, so a narrow level still keeps them all busy."""
    team = u32(u32(cuda.threadIdx.x) >> bits)
    member = u32(cuda.threadIdx.x - u32(team << bits))
    return u32(low + team + member * u32(u32(cuda.blockDim.x) >> bits))


def over_rows(visit: Callable[..., float], is_summed: bool) -> Any:
    """A device function to which each lane brings a vertex, or UNSEEN, and a 32-bit tag.

    `visit(way, edge, end, stride, tag, task)` takes one lane's share of a row. If `is_summed`,
    each lane gets back the sum of the visits to its own row.
    """

    @device_function
    def walk_rows(way: Way, bits: Any, vertex: Any, tag: Any, task: Any) -> float:
        size, start, end = u32(u32(1) << bits), u32(0), u32(0)
        if vertex != UNSEEN:
            start, end = way.rows.indptr[vertex], way.rows.indptr[u32(vertex + 1)]
        is_long = u32(end - start) > u32(size * LONG_ROW_ROUNDS * IN_FLIGHT)
        member, total = u32(lane() & u32(size - 1)), 0.0
        turn, short_end = u32(0), start if is_long else end
        while warp_any(member >= turn and start < short_end):
            owner = u32(lane() - member + turn)
            edge, last = u32(from_lane(start, owner) + member), from_lane(short_end, owner)
            part = visit(way, edge, last, size, from_lane(tag, owner), task)
            part = team_sum(part, size) if is_summed else 0.0
            total = part if lane() == owner else total
            turn = u32(turn + 1)

        waiting = ballot(is_long)
        while waiting:
            owner = lowest_bit(waiting)
            waiting = u32(waiting & u32(waiting - 1))
            edge, last = u32(from_lane(start, owner) + lane()), from_lane(end, owner)
            part = visit(way, edge, last, u32(WARP), from_lane(tag, owner), task)
            part = team_sum(part, WARP) if is_summed else 0.0
            total = part if lane() == owner else total
        return total

    return walk_rows
