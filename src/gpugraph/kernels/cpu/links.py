"""Passes over a level's entries."""

import numpy as np
from numba import prange
from numpy import uint32 as u32

from gpugraph.device import Array, Device
from gpugraph.kernels.arrays import ALL, INSIDE, Level
from gpugraph.kernels.cpu.jit import parallel, serial, uncounted
from gpugraph.kernels.cpu.tallies import rules


def by_vertex(device: Device, level: Level, label: Array, which: int) -> Array:
    """Each vertex's units of weight: ALL, or to other vertices INSIDE its group, or ACROSS."""
    sums = np.empty(len(level.start) - 1, np.int64)
    _add_links(level, label, which, sums)
    return sums


def rounded_weights(device: Device, level: Level) -> Array:
    """Each entry's units, as float32."""
    weights = np.empty(len(level.weight), np.float32)
    _round_weights(level, weights)
    return weights


def inner_neighbours(device: Device, level: Level, label: Array) -> Array:
    """The neighbours, with a loop for each entry that weighs nothing or leaves its group."""
    inner = np.empty_like(level.neighbour)
    _keep_inner(level, label, inner)
    return inner


@parallel
def _add_links(level: Level, label: Array, which: int, sums: Array) -> None:
    for vertex in prange(len(sums)):
        sums[vertex] = _links_of(level, label, which, u32(vertex))


@uncounted
def _links_of(level: Level, label: Array, which: int, vertex: int) -> int:
    total = 0
    for entry in range(level.start[vertex], level.start[u32(vertex + 1)]):
        neighbour = level.neighbour[entry]
        if which == ALL:
            times = 1 + (neighbour == vertex)
        else:
            times = (neighbour != vertex) & (
                (label[neighbour] == label[vertex]) == (which == INSIDE)
            )
        total += times * rules.units(level, entry)
    return total


@serial
def _round_weights(level: Level, weights: Array) -> None:
    for entry in range(len(weights)):
        weights[entry] = rules.units(level, entry)


@parallel
def _keep_inner(level: Level, label: Array, inner: Array) -> None:
    for vertex in prange(len(label)):
        for entry in range(level.start[vertex], level.start[u32(vertex + 1)]):
            neighbour = level.neighbour[entry]
            is_inner = label[neighbour] == label[vertex] and rules.units(level, entry) > 0
            inner[entry] = neighbour if is_inner else u32(vertex)
