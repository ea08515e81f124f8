"""The engines that run vertex programs: their options, and the layout and kernel each one takes.

A CPU has one engine, whose threads share out the rows. A GPU has G-Shards ("gs"), Concatenated
Windows ("cw"), and virtual warps ("vwc" and "auto"), in which a team of lanes takes each row.
For an active program, "auto" and the CPU keep a frontier, and use their engine only to pull.
"""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from gpugraph.graph.arguments import check_choice, check_whole_number
from gpugraph.kernels.programs import WarpEngines, thread_engine, warp_engines
from gpugraph.kernels.programs.types import BothWays, FlatData, RunSweeps
from gpugraph.layouts import in_edges, locality
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.in_edges import InAndOutEdges, InEdges
from gpugraph.layouts.shards import ShardedEdges, automatic_size
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device

if TYPE_CHECKING:
    from gpugraph.kernels.programs.steps import Steps

METHODS = ("auto", "gs", "cw", "vwc")
SHARD_METHODS = ("gs", "cw")
VIRTUAL_WARPS = (2, 4, 8, 16, 32)
LONG_ROW_TURNS = 16  # a row is long if each lane of its team would load more edges than this
EDGES_PER_LANE = 5  # of a typical row: fewer mean more shuffling, more mean scattered loads
TYPICAL_ROW = 64  # longer rows do not count towards the size of a team
HOT_SHARE = 0.3  # of the edges leave hot vertices, or shared memory serves better as a plain cache
PUSH_SHARE = 1 / 6  # of the edges carry a message, or it is quicker to pull along them all

Warps: TypeAlias = "WarpEngines[Device, Steps]"
Layout: TypeAlias = InEdges | InAndOutEdges | ShardedEdges

_log = logging.getLogger("gpugraph")


class Plan(NamedTuple):
    """How the sweeps over a resident graph will run."""

    layout: Layout
    prepare: Callable[[FlatData], RunSweeps]  # takes the program's data, in the layout's order


@dataclass(frozen=True)
class Engine:
    """How a caller asked for sweeps to run. Making one checks those arguments."""

    method: str
    block_size: int | None
    shard_size: int | None
    virtual_warp: int | None

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        for name, methods, allowed, allowed_text in (
            ("block_size", METHODS[1:], range(32, 1025, 32), "a multiple of 32, up to 1024"),
            ("shard_size", SHARD_METHODS, range(1, 2**16 + 1), "from 1 to 65536"),
            ("virtual_warp", ("vwc",), VIRTUAL_WARPS, "2, 4, 8, 16 or 32"),
        ):
            if (value := getattr(self, name)) is None:
                continue
            check_whole_number(name, value)
            if self.method not in methods:
                choices = " or ".join(map(repr, methods))
                raise ValueError(f"{name}={value} needs method={choices}, not {self.method!r}")
            if value not in allowed:
                raise ValueError(f"{name}={value} must be {allowed_text}")
            object.__setattr__(self, name, int(value))

    def plan(self, graph: DeviceGraph, steps: Steps, may_renumber: bool) -> Plan:
        """Choose the engine for a resident graph, and lay the graph out for it."""
        if (warps := warp_engines(graph.device)) is None:
            return self._plan_threads(graph, steps)
        if self.method in SHARD_METHODS:
            return self._plan_shards(warps, graph, steps)
        return self._plan_teams(warps, graph, steps, may_renumber and self.method == "auto")

    def shard_size_for(self, warps: Warps, graph: DeviceGraph, steps: Steps) -> int:
        """The vertices to a shard: as the caller asked, or else to suit the graph."""
        device = graph.device
        size = self.shard_size or automatic_size(
            graph, warps.max_automatic_shard_size(device, steps), warps.concurrent_shards(device)
        )
        if size > (limit := warps.max_shard_size(device, steps)):
            raise ValueError(
                f"shard_size={size} overflows shared memory; this program's limit is {limit}"
            )
        return size

    def team_size_for(self, fitting_size: int) -> int:
        """The lanes to a row: as the caller asked, or else near the `fitting_team_size`."""
        min_size = VIRTUAL_WARPS[0] if self.method == "vwc" else 1
        return self.virtual_warp or max(fitting_size, min_size)

    def _plan_threads(self, graph: DeviceGraph, steps: Steps) -> Plan:
        if self.method == "auto":
            _log.info("sweeps: rows are shared out among the threads")
        threads, layout = thread_engine(), graph.layout(InEdges, False)
        if steps.is_active:
            both, edges = _both_ways(graph, layout)
            return Plan(both, partial(threads.prepare_frontiers, graph.device, steps, edges))
        return Plan(layout, partial(threads.prepare_threads, graph.device, steps, layout.rows))

    def _plan_shards(self, warps: Warps, graph: DeviceGraph, steps: Steps) -> Plan:
        size = self.shard_size_for(warps, graph, steps)
        layout = graph.layout(ShardedEdges, size, self.method == "cw")
        options = layout.shards, layout.windows, self.block_size
        return Plan(layout, partial(warps.prepare_shards, graph.device, steps, *options))

    def _plan_teams(
        self, warps: Warps, graph: DeviceGraph, steps: Steps, may_renumber: bool
    ) -> Plan:
        device = graph.device
        renumber = may_renumber and graph.layout(locality.gains_by_renumbering)
        layout = graph.layout(InEdges, renumber)
        team_size = self.team_size_for(graph.layout(_fitting_team_size_of))
        if self.method == "auto":
            order = "renumbered, because most edges join distant rows" if renumber else "as given"
            _log.info("sweeps: %d lanes to a row, to suit the degrees; rows %s", team_size, order)
        n_hot = warps.max_hot_vertices(device, steps) if renumber else 0
        if n_hot and graph.layout(in_edges.share_from_first, layout, n_hot) < HOT_SHARE:
            n_hot = 0
        long_rows = graph.layout(in_edges.long_rows, layout, LONG_ROW_TURNS * team_size)
        if steps.is_active and self.method == "auto":
            both, edges = _both_ways(graph, layout)
            options = edges, long_rows, team_size, n_hot
            return Plan(both, partial(warps.prepare_frontiers, device, steps, *options))
        teams = layout.rows, long_rows, team_size, n_hot, self.block_size
        return Plan(layout, partial(warps.prepare_teams, device, steps, *teams))


def _both_ways(graph: DeviceGraph, in_edges: InEdges) -> tuple[InAndOutEdges, BothWays]:
    max_pushed = _max_pushed(graph)
    _log.info("sweeps: messages are pushed along up to %d edges, and otherwise pulled", max_pushed)
    layout = graph.layout(InAndOutEdges, in_edges)
    return layout, BothWays(layout.rows, layout.outgoing, max_pushed)


def _max_pushed(graph: DeviceGraph) -> int:
    return max(int(graph.m * PUSH_SHARE), graph.device.tuning.min_pulled_edges)


def fitting_team_size(device: Device, indptr: Array) -> int:
    """The fewest lanes among which a typical row comes to at most EDGES_PER_LANE each."""
    length = in_edges.mean_short_row(device, indptr, TYPICAL_ROW)
    return next(size for size in (1, *VIRTUAL_WARPS) if size * EDGES_PER_LANE >= length)


def _fitting_team_size_of(graph: DeviceGraph) -> int:
    return fitting_team_size(graph.device, graph.incoming.indptr)
