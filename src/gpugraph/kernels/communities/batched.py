"""Passes of moves, driven from the host a range of vertices at a time. For both devices.

A pass deals the active vertices into batches, and a batch is cut into ranges to bound scratch.
Nothing that a vertex reads changes until its whole batch has decided, so neither the size of the
ranges nor their order can change the answer.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

import numpy as np

from gpugraph.kernels.communities import gains
from gpugraph.kernels.communities.types import Level, Plan, Proposals
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

MAX_RANGE_ENTRIES = 1 << 24  # between looks at Ctrl-C
MIN_RANGE_ENTRIES = 1 << 14  # with fewer, starting a kernel costs more than its work
RANGES_PER_LEVEL = 6  # more would take less scratch, but cut batches that one range could hold

# (level, pass number, batch number, proposals, offsets of their rows) -> the gain, on the device
Propose: TypeAlias = Callable[[Level, int, int, Proposals, Array], Integer]


class MoveKernels(NamedTuple):
    """The steps of a pass, for one device, method, `MoveState` and `Plan`."""

    # (pass number) -> the active vertices in order of batch, and the batch of each. It clears
    # `active`.
    list_active: Callable[[int], tuple[Array, Array]]
    # It fills in the proposals' targets. Its level need hold only their rows.
    propose: Propose
    # (pass number, batch number, proposals). It makes their moves.
    commit: Callable[[int, int, Proposals], None]
    entry_bytes: int  # of scratch, in `propose`


class Span(NamedTuple):
    """Places first:end in a list of vertices, and how many entries their rows have."""

    first: int
    end: int
    entries: int


class Pass(NamedTuple):
    """A pass whose active vertices have been dealt into batches."""

    # For each batch that has any, in order: a function in which they choose their moves.
    batches: dict[int, Callable[[], Proposals]]
    gain: Callable[[], int]  # of the moves that they have chosen


class PassSteps(NamedTuple):
    start: Callable[[int], Pass]  # it takes the pass's number, and clears `active`
    commit: Callable[[int, int, Proposals], None]  # as in `MoveKernels`


class Rows(Protocol):
    """Where the rows of a level's vertices come from."""

    def offsets_of(self, vertices: Array) -> Array:
        """Where each of these rows would start if they lay end to end, and one more."""

    def range_entries(self, largest_batch: int) -> int:
        """How many entries to work on at a time, beside a batch of so many vertices."""

    def fetch(self, vertices: Array, offsets: Array, entries: int) -> tuple[Level, Array]:
        """A level on the device that holds at least these rows, and their offsets for `Propose`."""


class ResidentRows(Rows):
    def __init__(self, device: Device, level: Level) -> None:
        self._xp = device.xp
        self._level = level

    def offsets_of(self, vertices: Array) -> Array:
        offsets = self._xp.zeros(len(vertices) + 1, np.int32)
        lengths = self._xp.diff(self._level.indptr.view(np.int32)).take(vertices)
        self._xp.cumsum(lengths, dtype=np.int32, out=offsets[1:])
        return offsets

    def range_entries(self, largest_batch: int) -> int:
        max_entries = max(len(self._level.indices) // RANGES_PER_LEVEL, MIN_RANGE_ENTRIES)
        return min(max_entries, MAX_RANGE_ENTRIES)

    def fetch(self, vertices: Array, offsets: Array, entries: int) -> tuple[Level, Array]:
        return self._level, offsets


def move_vertices(device: Device, level: Level, plan: Plan, kernels: MoveKernels) -> Array:
    """Run all the passes over a level that is on the device, and return the gain of each."""
    steps = in_ranges(device, ResidentRows(device, level), kernels)

    def run_pass(pass_number: int) -> int:
        batches, gain = steps.start(pass_number)
        for batch_number, choose in batches.items():
            steps.commit(pass_number, batch_number, choose())
        return gain()

    return until_converged(plan, run_pass)


def until_converged(plan: Plan, run_pass: Callable[[int], int]) -> np.ndarray:
    """The gains from calling `run_pass` with 0, 1, 2 and so on, until one is small."""
    pass_gains = np.zeros(gains.MAX_PASSES, np.int64)
    total_gain = 0
    for pass_number in range(gains.MAX_PASSES):
        gain = pass_gains[pass_number] = run_pass(pass_number)
        total_gain += gain
        if gains.has_converged(plan, gain, total_gain):
            break
    return pass_gains


def in_ranges(device: Device, rows: Rows, kernels: MoveKernels) -> PassSteps:
    """The steps of passes whose batches choose a range of vertices at a time."""

    def start(pass_number: int) -> Pass:
        vertices, batch_numbers = kernels.list_active(pass_number)
        if not len(vertices):
            return Pass({}, lambda: 0)
        offsets = rows.offsets_of(vertices)
        spans = _batch_spans(device, batch_numbers, offsets)
        del batch_numbers
        max_entries = rows.range_entries(max(span.end - span.first for span in spans.values()))
        gain = 0

        def choose(number: int, batch: Span) -> Proposals:
            nonlocal gain
            choices = device.xp.empty((2, batch.end - batch.first), np.uint32)
            proposals = Proposals(vertices[batch.first : batch.end], *choices)
            in_batch = offsets[batch.first : batch.end + 1]
            for first, end, entries in cut_into_ranges(
                device, in_batch, batch.entries, max_entries
            ):
                in_range = Proposals(*(column[first:end] for column in proposals))
                level, fetched = rows.fetch(in_range.vertex, in_batch[first : end + 1], entries)
                gain += kernels.propose(level, pass_number, number, in_range, fetched)
                del level, fetched
            return proposals

        batches = {number: partial(choose, number, span) for number, span in spans.items()}
        return Pass(dict(batches), lambda: int(gain))

    return PassSteps(start, kernels.commit)


def _batch_spans(device: Device, batch_numbers: Array, offsets: Array) -> dict[int, Span]:
    """Where each batch that has vertices lies in a list, which is sorted by batch and not empty."""
    xp = device.xp
    is_bound = xp.ones(len(offsets), bool)
    is_bound[1:-1] = batch_numbers[1:] != batch_numbers[:-1]
    bounds = xp.flatnonzero(is_bound)
    columns = batch_numbers[bounds[:-1]], bounds[:-1], bounds[1:], xp.diff(offsets[bounds])
    table = zip(*(column.tolist() for column in columns), strict=True)
    return {number: Span(first, end, entries) for number, first, end, entries in table}


def cut_into_ranges(device: Device, offsets: Array, entries: int, max_entries: int) -> list[Span]:
    """Ranges of rows with up to `max_entries` each, not counting each one's last row.

    `entries` is offsets[-1] - offsets[0], which the caller knows without waiting for the device.
    """
    xp = device.xp
    rows = len(offsets) - 1
    if entries <= max_entries:
        return [Span(0, rows, entries)] if rows else []
    marks = xp.arange(0, entries + max_entries, max_entries, dtype=np.int64) + offsets[0]
    cuts = xp.searchsorted(offsets[:-1], marks)
    cuts[-1] = rows
    bounds = zip(*xp.stack([cuts, offsets.take(cuts)]).tolist(), strict=True)
    return [
        Span(first, end, end_offset - first_offset)
        for (first, first_offset), (end, end_offset) in pairwise(bounds)
        if first < end
    ]
