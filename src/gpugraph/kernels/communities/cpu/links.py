"""Each entry's weight in whole units, and the sums of those for each vertex."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.communities.cpu.compiled import gains
from gpugraph.kernels.communities.types import Level
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial
from gpugraph.runtime.jit.parallel import Thread, own_range, parallel

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def degrees(device: Device, level: Level, loop_count: int) -> Array:
    degree = np.empty(len(level.indptr) - 1, np.int64)
    _add_degrees(cores.threads_for(len(level.indices)), level, loop_count, degree)
    return degree


def rounded_weights(device: Device, level: Level) -> Array:
    weights = np.empty(len(level.weights), np.float32)
    _round_weights(level, weights)
    return weights


def inner_edges(device: Device, level: Level, label: Array) -> tuple[Array, Array, int]:
    indices = np.empty_like(level.indices)
    links = np.empty(len(label), np.int64)
    cuts = np.empty(cores.threads_for(len(indices)), np.int64)
    _keep_inner_edges(len(cuts), level, label, indices, links, cuts)
    return indices, links, sum(cuts.tolist())


@parallel
def _add_degrees(thread: Thread, level: Level, loop_count: int, degree: Array) -> None:
    for vertex in own_range(thread, len(degree)):
        total = 0
        for entry in range(level.indptr[vertex], level.indptr[u32(vertex + 1)]):
            total += gains.units(level, entry) * (
                loop_count if level.indices[entry] == vertex else 1
            )
        degree[vertex] = total


@serial
def _round_weights(level: Level, weights: Array) -> None:
    for entry in range(len(weights)):
        weights[entry] = gains.units(level, entry)


@parallel
def _keep_inner_edges(
    thread: Thread, level: Level, label: Array, indices: Array, links: Array, cuts: Array
) -> None:
    cut = 0
    for vertex in own_range(thread, len(label)):
        link = 0
        for entry in range(level.indptr[vertex], level.indptr[u32(vertex + 1)]):
            neighbour = level.indices[entry]
            units = gains.units(level, entry) * (neighbour != vertex)
            inner_units = units * (label[neighbour] == label[vertex])
            indices[entry] = neighbour if inner_units else u32(vertex)
            link += inner_units
            cut += units - inner_units
        links[vertex] = link
    cuts[thread.number] = cut
