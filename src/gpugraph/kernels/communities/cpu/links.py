"""Passes over a level's entries."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numba import prange
from numpy import uint32 as u32

from gpugraph.kernels.communities.cpu.thread_hash import rules
from gpugraph.kernels.communities.types import Level
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import parallel, serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def degrees(device: Device, level: Level) -> Array:
    """Each vertex's units of weight, with a loop's twice."""
    sums = np.empty(len(level.indptr) - 1, np.int64)
    _add_degrees(level, sums)
    return sums


def rounded_weights(device: Device, level: Level) -> Array:
    """Each entry's units, as float32."""
    weights = np.empty(len(level.weight), np.float32)
    _round_weights(level, weights)
    return weights


def inside(device: Device, level: Level, label: Array) -> tuple[Array, Array]:
    """The neighbours, and each vertex's units to the rest of its group.

    An entry that weighs nothing, or leaves the group, becomes a loop.
    """
    inner, sums = np.empty_like(level.indices), np.empty(len(label), np.int64)
    _keep_inside(level, label, inner, sums)
    return inner, sums


@parallel
def cut(level: Level, label: Array) -> int:
    """The units of the entries between groups."""
    total = 0
    for vertex in prange(len(label)):
        own = 0
        for entry in range(level.indptr[vertex], level.indptr[u32(vertex + 1)]):
            own += rules.units(level, entry) * (label[level.indices[entry]] != label[vertex])
        total += own
    return total


@parallel
def _add_degrees(level: Level, sums: Array) -> None:
    for vertex in prange(len(sums)):
        total = 0
        for entry in range(level.indptr[vertex], level.indptr[u32(vertex + 1)]):
            total += rules.units(level, entry) * (1 + (level.indices[entry] == vertex))
        sums[vertex] = total


@serial
def _round_weights(level: Level, weights: Array) -> None:
    for entry in range(len(weights)):
        weights[entry] = rules.units(level, entry)


@parallel
def _keep_inside(level: Level, label: Array, inner: Array, sums: Array) -> None:
    for vertex in prange(len(label)):
        total = 0
        for entry in range(level.indptr[vertex], level.indptr[u32(vertex + 1)]):
            neighbour = level.indices[entry]
            is_inside = (label[neighbour] == label[vertex]) & (neighbour != vertex)
            kept = rules.units(level, entry) * is_inside
            inner[entry] = neighbour if kept else u32(vertex)
            total += kept
        sums[vertex] = total
