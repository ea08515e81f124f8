"""One search's way back over its successors, in float64 or, if that overflowed, wide numbers."""

import math
from typing import Any

from numpy import uint32 as u32

from gpugraph.kernels.centrality import path_counts
from gpugraph.kernels.centrality.cpu.forward import Workspace
from gpugraph.kernels.centrality.path_counts import ZERO_EXPONENT
from gpugraph.kernels.centrality.types import Tally
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline, uncounted

_add_wide = inline(path_counts.add_wide)


@uncounted
def depend(books: Workspace, tally: Tally, weight: float, reached: Any) -> None:
    value, slot = books.value, u32(reached)
    while slot:
        end, slot = books.listed_before[slot], u32(slot - 1)
        vertex, owed = books.order[slot], 0.0
        count = value[vertex]
        for entry in range(books.listed_before[slot], end):
            coefficient = value[books.successor[entry]]
            owed += coefficient
            _credit_edge(tally.edges, books.entry, entry, weight * count * coefficient)
        _credit_vertex(tally.scores, tally.endpoints, weight, slot, vertex, count * owed)
        value[vertex] = tally.targets[vertex] / count + owed


@uncounted
def depend_widely(
    books: Workspace, exponent: Array, tally: Tally, weight: float, reached: Any
) -> None:
    order, value, listed_before = books.order, books.value, books.listed_before
    for slot in range(reached):
        value[order[slot]], exponent[order[slot]] = (0.0, ZERO_EXPONENT) if slot else (1.0, 0)
    for slot in range(reached):
        count, scale = value[order[slot]], exponent[order[slot]]
        for entry in range(listed_before[slot], listed_before[slot + 1]):
            other = books.successor[entry]
            value[other], exponent[other] = _add_wide(value[other], exponent[other], count, scale)

    for slot in range(reached - 1, -1, -1):
        vertex, owed, owed_scale = order[slot], 0.0, ZERO_EXPONENT
        count, scale = value[vertex], exponent[vertex]
        for entry in range(listed_before[slot], listed_before[slot + 1]):
            other = books.successor[entry]
            owed, owed_scale = _add_wide(owed, owed_scale, value[other], exponent[other])
            flow = math.ldexp(count * value[other], scale + exponent[other])
            _credit_edge(tally.edges, books.entry, entry, weight * flow)
        dependency = math.ldexp(count * owed, scale + owed_scale)
        _credit_vertex(tally.scores, tally.endpoints, weight, slot, vertex, dependency)
        own = tally.targets[vertex] / count
        value[vertex], exponent[vertex] = _add_wide(owed, owed_scale, own, -scale)


@uncounted
def _credit_edge(edges: Array, entries: Array, listed: Any, flow: float) -> None:
    if edges is not None:
        edges[entries[listed]] += flow


@uncounted
def _credit_vertex(
    scores: Array, endpoints: float, weight: float, slot: Any, vertex: Any, dependency: float
) -> None:
    if scores is not None:
        scores[vertex] += weight * (dependency + endpoints if slot else dependency * endpoints)
