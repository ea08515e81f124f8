"""The engines that run vertex programs: their options, and the layout and kernel each one takes."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from gpugraph.graph.arguments import check_choice, check_whole_number
from gpugraph.kernels.programs import WarpEngines, thread_engine, warp_engines
from gpugraph.layouts import in_edges as in_edges
from gpugraph.layouts import locality
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.in_edges import InEdges
from gpugraph.layouts.shards import Sharded, automatic_size
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device

METHODS = ("auto", "gs", "cw", "vwc")
VIRTUAL_WARPS = (2, 4, 8, 16, 32)
LONG_ROW_TURNS = 16  # a row is long if each lane of its team would load more edges than this
EDGES_PER_LANE = 5  # of a typical row: fewer mean more shuffling, more mean scattered loads
HOT_SHARE = 0.3  # of the edges: with fewer, shared memory serves better as a plain cache
TYPICAL_ROW = 64  # longer rows do not count towards the size of a team

if TYPE_CHECKING:
    from gpugraph.kernels.programs.steps import Steps

Warps: TypeAlias = "WarpEngines[Device, Steps]"
Layout = InEdges | Sharded
# Given the program's data, a function that runs some sweeps and says when they converged.
Prepare = Callable[[tuple[Any, ...]], Callable[[slice], int | None]]

_log = logging.getLogger("gpugraph")


@dataclass(frozen=True)
class Engine:
    """How a caller asked for sweeps to run."""

    method: str
    block_size: int | None
    shard_size: int | None
    virtual_warp: int | None

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        for name, methods, allowed, text in (
            ("block_size", METHODS[1:], range(32, 1025, 32), "a multiple of 32, up to 1024"),
            ("shard_size", ("gs", "cw"), range(1, 2**16 + 1), "from 1 to 65536"),
            ("virtual_warp", ("vwc",), VIRTUAL_WARPS, "2, 4, 8, 16 or 32"),
        ):
            if (value := getattr(self, name)) is None:
                continue
            check_whole_number(name, value)
            if self.method not in methods:
                choices = " or ".join(map(repr, methods))
                raise ValueError(f"{name}={value} needs method={choices}, not {self.method!r}")
            if value not in allowed:
                raise ValueError(f"{name}={value} must be {text}")
            object.__setattr__(self, name, int(value))

    def choose(
        self, pattern: DeviceGraph, steps: Steps, may_renumber: bool
    ) -> tuple[Layout, Prepare]:
        if (warps := warp_engines(pattern.device)) is None:
            return self._threads(pattern, steps)
        if self.method in ("gs", "cw"):
            return self._shards(warps, pattern, steps)
        return self._teams(warps, pattern, steps, may_renumber and self.method == "auto")

    def shard_size_for(self, warps: Warps, pattern: DeviceGraph, steps: Steps) -> int:
        device = pattern.device
        size = self.shard_size or automatic_size(pattern, *warps.shard_room(device, steps))
        if size > (largest := warps.largest_shard(device, steps)):
            raise ValueError(
                f"shard_size={size} overflows shared memory; this program's limit is {largest}"
            )
        return size

    def team(self, fitting: int) -> int:
        """The lanes to a row, given those that suit the degrees."""
        return self.virtual_warp or max(fitting, VIRTUAL_WARPS[0] if self.method == "vwc" else 1)

    def _threads(self, pattern: DeviceGraph, steps: Steps) -> tuple[Layout, Prepare]:
        if self.method == "auto":
            _log.info("sweeps: rows are shared out among the threads")
        layout = pattern.layout(InEdges, False)
        return layout, partial(thread_engine().prepare_threads, pattern.device, steps, layout.rows)

    def _shards(self, warps: Warps, pattern: DeviceGraph, steps: Steps) -> tuple[Layout, Prepare]:
        device = pattern.device
        layout = pattern.layout(
            Sharded, self.shard_size_for(warps, pattern, steps), self.method == "cw"
        )
        arrays = layout.shards, layout.windows
        return layout, partial(warps.prepare_shards, device, steps, *arrays, self.block_size)

    def _teams(
        self, warps: Warps, pattern: DeviceGraph, steps: Steps, may_renumber: bool
    ) -> tuple[Layout, Prepare]:
        device = pattern.device
        renumber = may_renumber and pattern.layout(locality.gains_by_renumbering)
        layout, team = pattern.layout(InEdges, renumber), self.team(pattern.layout(_team_size))
        if self.method == "auto":
            order = "renumbered, because most edges join distant rows" if renumber else "as given"
            _log.info("sweeps: %d lanes to a row, to suit the degrees; rows %s", team, order)
        hot = warps.most_hot(device, steps) if renumber else 0
        if hot and pattern.layout(in_edges.share_from_first, layout, hot) < HOT_SHARE:
            hot = 0
        arrays = layout.rows, pattern.layout(in_edges.long_rows, layout, LONG_ROW_TURNS * team)
        return layout, partial(
            warps.prepare_teams, device, steps, *arrays, team, hot, self.block_size
        )


def _team_size(pattern: DeviceGraph) -> int:
    return team_for(pattern.device, pattern.incoming.indptr)


def team_for(device: Device, offsets: Array) -> int:
    length = in_edges.mean_short_row(device, offsets, TYPICAL_ROW)
    return next(team for team in (1, *VIRTUAL_WARPS) if team * EDGES_PER_LANE >= length)
