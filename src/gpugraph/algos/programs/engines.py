"""The engines that run vertex programs: their options, and the layout and kernel each one takes."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from gpugraph import kernels
from gpugraph.graph.arguments import check_choice, check_flag, check_whole_number
from gpugraph.layouts import in_edges as inflow
from gpugraph.layouts import locality
from gpugraph.layouts.device_graph import Pattern
from gpugraph.layouts.in_edges import Inflow
from gpugraph.layouts.shards import Sharded, automatic_size
from gpugraph.runtime.device import Array, Device

METHODS = ("auto", "gs", "cw", "vwc")
VIRTUAL_WARPS = (2, 4, 8, 16, 32)
LONG_ROW_TURNS = 16  # a row is long if each lane of its team would load more edges than this
EDGES_PER_LANE = 5  # of a typical row: fewer mean more shuffling, more mean scattered loads
HOT_SHARE = 0.3  # of the edges: with fewer, shared memory serves better as a plain cache
TYPICAL_ROW = 64  # longer rows do not count towards the size of a team

Layout = Inflow | Sharded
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
    progress: bool | None

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_flag("progress", self.progress, optional=True)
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

    def choose(self, pattern: Pattern, steps: Any, may_renumber: bool) -> tuple[Layout, Prepare]:
        if pattern.device.lanes == 1:  # shards and teams are ways to feed a warp
            return self._threads(pattern, steps)
        if self.method in ("gs", "cw"):
            return self._shards(pattern, steps)
        return self._teams(pattern, steps, may_renumber and self.method == "auto")

    def shard_size_for(self, pattern: Pattern, steps: Any) -> int:
        device, kernel = pattern.device, kernels.load(pattern.device, "shards")
        size = self.shard_size or automatic_size(pattern, *kernel.room(device, steps))
        if size > (largest := kernel.largest_size(device, steps)):
            raise ValueError(
                f"shard_size={size} overflows shared memory; this program's limit is {largest}"
            )
        return size

    def team(self, fitting: int) -> int:
        """The lanes to a row, given those that suit the degrees."""
        return self.virtual_warp or max(fitting, VIRTUAL_WARPS[0] if self.method == "vwc" else 1)

    def _threads(self, pattern: Pattern, steps: Any) -> tuple[Layout, Prepare]:
        if self.method == "auto":
            _log.info("sweeps: rows are shared out among the threads")
        layout, kernel = pattern.layout(Inflow, False), kernels.load(pattern.device, "sweeps")
        return layout, partial(kernel.prepare, pattern.device, steps, layout.rows)

    def _shards(self, pattern: Pattern, steps: Any) -> tuple[Layout, Prepare]:
        device, kernel = pattern.device, kernels.load(pattern.device, "shards")
        layout = pattern.layout(Sharded, self.shard_size_for(pattern, steps), self.method == "cw")
        arrays = layout.shards, layout.windows
        return layout, partial(kernel.prepare, device, steps, *arrays, self.block_size)

    def _teams(self, pattern: Pattern, steps: Any, may_renumber: bool) -> tuple[Layout, Prepare]:
        device, kernel = pattern.device, kernels.load(pattern.device, "virtual_warps")
        renumber = may_renumber and pattern.layout(locality.gains_by_renumbering)
        layout, team = pattern.layout(Inflow, renumber), self.team(pattern.layout(_team_size))
        if self.method == "auto":
            order = "renumbered, because most edges join distant rows" if renumber else "as given"
            _log.info("sweeps: %d lanes to a row, to suit the degrees; rows %s", team, order)
        hot = kernel.most_hot(device, steps) if renumber else 0
        if hot and pattern.layout(inflow.share_from_first, layout, hot) < HOT_SHARE:
            hot = 0
        arrays = layout.rows, pattern.layout(inflow.long_rows, layout, LONG_ROW_TURNS * team)
        return layout, partial(kernel.prepare, device, steps, *arrays, team, hot, self.block_size)


def _team_size(pattern: Pattern) -> int:
    return team_for(pattern.device, pattern.incoming.start)


def team_for(device: Device, offsets: Array) -> int:
    length = inflow.mean_short_row(device, offsets, TYPICAL_ROW)
    return next(team for team in (1, *VIRTUAL_WARPS) if team * EDGES_PER_LANE >= length)
