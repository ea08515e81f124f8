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


def degrees(device: Device, level: Level) -> Array:
    degree = np.empty(len(level.indptr) - 1, np.int64)
    _add_degrees(cores.threads_for(len(level.indices)), level, degree)
    return degree


def rounded_weights(device: Device, level: Level) -> Array:
    weights = np.empty(len(level.weights), np.float32)
    _round_weights(level, weights)
    return weights


def inner_edges(device: Device, level: Level, label: Array) -> tuple[Array, Array]:
    indices = np.empty_like(level.indices)
    links = np.empty(len(label), np.int64)
    _keep_inner_edges(cores.threads_for(len(indices)), level, label, indices, links)
    return indices, links


@parallel
def _add_degrees(thread: Thread, level: Level, degree: Array) -> None:
    for vertex in own_range(thread, len(degree)):
        total = 0
        for entry in range(level.indptr[vertex], level.indptr[u32(vertex + 1)]):
            total += gains.units(level, entry) * (1 + (level.indices[entry] == vertex))
        degree[vertex] = total


@serial
def _round_weights(level: Level, weights: Array) -> None:
    for entry in range(len(weights)):
        weights[entry] = gains.units(level, entry)


@parallel
def _keep_inner_edges(
    thread: Thread, level: Level, label: Array, indices: Array, links: Array
) -> None:
    for vertex in own_range(thread, len(label)):
        link = 0
        for entry in range(level.indptr[vertex], level.indptr[u32(vertex + 1)]):
            neighbour = level.indices[entry]
            is_inner = (label[neighbour] == label[vertex]) & (neighbour != vertex)
            inner_units = gains.units(level, entry) * is_inner
            indices[entry] = neighbour if inner_units else u32(vertex)
            link += inner_units
        links[vertex] = link
