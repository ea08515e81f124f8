"""A thread per source, with wide numbers, for searches whose path counts overflow float64."""

import math

import numpy as np
from numba import prange

from gpugraph.device import Array, Device
from gpugraph.kernels import path_counts
from gpugraph.kernels.arrays import Rows, Searchable, Sources, Tally
from gpugraph.kernels.cpu import bc_blocks
from gpugraph.kernels.cpu.jit import parallel, serial
from gpugraph.kernels.path_counts import ZERO_EXPONENT

_add_wide = serial(path_counts.add_wide)


def search(device: Device, graph: Searchable, sources: Sources, tally: Tally) -> None:
    """Add the sources' dependencies to the tally."""
    wanted = min(len(sources.vertex), bc_blocks.at_once(device, graph))
    scores = np.zeros((device.count_that_fit(28 * graph.n, wanted, "one search"), graph.n))
    _search_all(graph.outgoing, sources, tally, scores)
    for part in scores:
        np.add(tally.scores, part, out=tally.scores)


@parallel
def _search_all(rows: Rows, sources: Sources, tally: Tally, scores: Array) -> None:
    for thread in prange(len(scores)):
        for job in range(np.int64(thread), len(sources.vertex), len(scores)):
            _search_one(rows, sources.vertex[job], sources.weight[job], tally, scores[thread])


@serial
def _search_one(rows: Rows, source: int, weight: float, tally: Tally, scores: Array) -> None:
    n = len(scores)
    depth, order = np.full(n, -1, np.int32), np.empty(n, np.uint32)
    value, exponent = np.zeros(n), np.full(n, ZERO_EXPONENT, np.int32)
    order[0], depth[source], value[source], exponent[source] = source, 0, 1.0, 0
    head, tail = 0, 1
    while head < tail:
        vertex = order[head]
        head += 1
        for other in rows.neighbour[rows.start[vertex] : rows.start[vertex + 1]]:
            if depth[other] < 0:
                depth[other], order[tail] = depth[vertex] + 1, other
                tail += 1
            if depth[other] > depth[vertex]:
                value[other], exponent[other] = _add_wide(
                    value[other], exponent[other], value[vertex], exponent[vertex]
                )

    for vertex in order[:tail][::-1]:
        owed, scale = 0.0, ZERO_EXPONENT
        for other in rows.neighbour[rows.start[vertex] : rows.start[vertex + 1]]:
            if depth[other] > depth[vertex]:
                owed, scale = _add_wide(owed, scale, value[other], exponent[other])
        credit = math.ldexp(value[vertex] * owed, exponent[vertex] + scale)
        credit = credit + tally.endpoints if vertex != source else credit * tally.endpoints
        scores[vertex] += weight * credit
        own = tally.targets[vertex] / value[vertex]
        value[vertex], exponent[vertex] = _add_wide(owed, scale, own, -exponent[vertex])
