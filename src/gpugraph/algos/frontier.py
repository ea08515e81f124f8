"""The driver of the frontier engine: it runs rounds in batches, and notices work that is thin."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.kernels.frontier import frontier_kernels
from gpugraph.kernels.frontier.rounds import is_over
from gpugraph.kernels.frontier.types import Position, RunRounds, Traversal
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.progress import Progress
from gpugraph.runtime.thin import ThinWork

ROUNDS_PER_BATCH = 512
FREE_THIN_ROUNDS = 512  # so few are not worth loading the CPU's kernels for
ENTRIES_PER_THIN_ROUND = 4096  # about what one core visits while a GPU makes such a round


class Frontiers:
    """Runs the traversals of one call."""

    def __init__(self, call: Call, bar: Progress) -> None:
        self._call = call
        self._bar = bar
        self._thin_rounds = 0
        self._max_work = 0

    def traverse(self, traversal: Traversal) -> int:
        """Run it to its end, and return the level at which it stopped."""
        run, at, _ = self._start(traversal, traversal.n_items)
        self._max_work = max(self._max_work, traversal.n_items + traversal.n_entries)
        budget = FREE_THIN_ROUNDS + self._max_work // ENTRIES_PER_THIN_ROUND
        is_alone = self._call.comm.size == 1  # a rank could not start again without the others
        while not is_over(at):
            if is_alone and self._thin_rounds > budget:
                raise ThinWork(f"{self._thin_rounds:,} rounds have each had only a few edges")
            before, at = at, run(at, ROUNDS_PER_BATCH)
            self._thin_rounds += at.thin_rounds - before.thin_rounds
            self._bar.advance(at.round - before.round)
        return at.level

    def collect(self, traversal: Traversal, max_pushed: int) -> Array:
        """The uint32 values that the first frontier pushes, in any order. None is visited."""
        run, at, queues = self._start(traversal, max_pushed)
        while at.round < 2 and not is_over(at):  # one round selects that frontier
            at = run(at, 2 - at.round)
            self._bar.advance(1)
        return queues[0][: at.n_queued]

    def _start(
        self, traversal: Traversal, max_pushed: int
    ) -> tuple[RunRounds, Position, tuple[Array, Array]]:
        device, n_items = self._call.device, traversal.n_items
        device.count_that_fit(itemsize(np.uint32) * (max_pushed + 2 * n_items), 1, "the frontiers")
        queues = device.xp.empty(max_pushed, np.uint32), device.xp.empty(n_items, np.uint32)
        run = frontier_kernels(device).prepare(device, traversal, queues)
        return run, Position(0, traversal.first_level, 0, n_items, 0), queues


@contextmanager
def frontiers(call: Call) -> Iterator[Frontiers]:
    """The engine for a call, with its progress bar."""
    with call.progress(None, "round") as bar:
        yield Frontiers(call, bar)
