"""Sharing out rows within a warp: a team of lanes walks a short row, and the warp a long one."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from numpy import uint32 as u32

from gpugraph.kernels.distances.cuda.blocks import Sized
from gpugraph.kernels.distances.cuda.hash_table import UNSEEN
from gpugraph.kernels.primitives.cuda.warp import (
    WARP,
    ballot,
    from_lane,
    lane,
    lowest_bit,
    team_sum,
    warp_any,
)
from gpugraph.kernels.primitives.types import Csr, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

IN_FLIGHT = 4  # loads a thread starts before it waits: hides latency, costs registers
MAX_TEAM_BITS = 3  # larger teams would idle on the many short rows of a skewed graph
LONG_ROW_ROUNDS = 4  # a row that would keep its team longer than this goes to the whole warp

Task = TypeVar("Task")


class Adjacency(NamedTuple):
    """A graph's rows in one direction."""

    rows: Csr
    lengths: Array  # or None


def team_bits_for(graph: Sized) -> Integer:
    """2**team_bits lanes share a row. They are just enough to take an average one in one round."""
    lanes = max(round(graph.m / graph.n / IN_FLIGHT), 1)
    return u32(min((lanes - 1).bit_length(), MAX_TEAM_BITS))


@device_function
def length_of(lengths: Array, edge: Integer, end: Integer) -> float:
    """The edge's length. It is 0 at and past `end`, and without lengths."""
    if lengths is None:
        return 0.0
    return float(lengths[edge]) if edge < end else 0.0


@device_function
def first_position(team_bits: Integer, low: Integer) -> Integer:
    """This thread's first position in a list that starts at `low`.

    Positions are dealt to the block's teams in turn, so a narrow level still keeps them all busy.
    """
    team = u32(u32(cuda.threadIdx.x) >> team_bits)
    team_lane = u32(cuda.threadIdx.x - u32(team << team_bits))
    return u32(low + team + team_lane * u32(u32(cuda.blockDim.x) >> team_bits))


def over_rows(
    visit: Callable[[Adjacency, Integer, Integer, Integer, Integer, Task], float], is_summed: bool
) -> Callable[[Adjacency, Integer, Integer, Integer, Task], float]:
    """A device function that visits the rows of a warp's vertices. The whole warp must call it.

    Each lane brings a vertex, or UNSEEN, and a 32-bit tag that goes with its row. One lane's share
    of a row is taken by `visit(adjacency, edge, end, stride, tag, task)`. If `is_summed`, each lane
    gets back the sum of the visits to its own vertex's row.
    """

    @device_function
    def visit_rows(
        adjacency: Adjacency, team_bits: Integer, vertex: Integer, tag: Integer, task: Task
    ) -> float:
        team_size = u32(u32(1) << team_bits)
        start, end = u32(0), u32(0)
        if vertex != UNSEEN:
            start, end = adjacency.rows.indptr[vertex], adjacency.rows.indptr[u32(vertex + 1)]
        is_long = u32(end - start) > u32(team_size * LONG_ROW_ROUNDS * IN_FLIGHT)
        team_lane = u32(lane() & u32(team_size - 1))
        total = 0.0

        # Each team takes its own lanes' short rows in turn.
        turn = u32(0)
        short_end = start if is_long else end
        while warp_any(team_lane >= turn and start < short_end):
            owner = u32(lane() - team_lane + turn)
            edge, row_end = u32(from_lane(start, owner) + team_lane), from_lane(short_end, owner)
            part = visit(adjacency, edge, row_end, team_size, from_lane(tag, owner), task)
            part = team_sum(part, team_size) if is_summed else 0.0
            total = part if lane() == owner else total
            turn = u32(turn + 1)

        # The whole warp takes the long ones.
        waiting = ballot(is_long)
        while waiting:
            owner = lowest_bit(waiting)
            waiting = u32(waiting & u32(waiting - 1))
            edge, row_end = u32(from_lane(start, owner) + lane()), from_lane(end, owner)
            part = visit(adjacency, edge, row_end, u32(WARP), from_lane(tag, owner), task)
            part = team_sum(part, WARP) if is_summed else 0.0
            total = part if lane() == owner else total
        return total

    return visit_rows
