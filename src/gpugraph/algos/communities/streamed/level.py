"""Louvain's and Leiden's steps on a level whose edges are on the host, as in Nido.

Every rank holds all vertices' labels but only its own range of rows. The sums are integers,
so neither the ranks nor the chunks can change them. Once a level is small enough, it moves to the
device.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.communities.levels import AnyLevel, Interior, ResidentLevel
from gpugraph.algos.communities.streamed import contraction, moves
from gpugraph.algos.communities.streamed.host_level import (
    FETCHER_VERTEX_BYTES,
    FetchedRows,
    HostLevel,
)
from gpugraph.algos.communities.streamed.split_level import (
    MAX_COPIED_ENTRIES,
    roots_among_ranks,
    split_level,
    whole_level,
)
from gpugraph.kernels.communities import batched, community_kernels
from gpugraph.kernels.communities.types import Level, MoveState, Partition, Plan, Terms
from gpugraph.kernels.components import component_kernels
from gpugraph.kernels.primitives.types import Chunk
from gpugraph.layouts.directions import degrees_along
from gpugraph.layouts.on_host.csr import indptr_of
from gpugraph.layouts.on_host.graph import HostGraph
from gpugraph.layouts.on_host.partitions import owner_bounds
from gpugraph.runtime.arrays import Array, itemsize

MIN_VERTEX_BYTES = (
    itemsize(np.int64, np.uint32)  # a degree, and the label that a level starts from
    + itemsize(np.uint32, np.int64)  # the label and the volume that moves change
    + itemsize(np.uint32, np.int64)  # a place in a pass's list, and its offset
    + FETCHER_VERTEX_BYTES
)
# While chunks stream: the indptr of one chunk's level and of the next, and the sums from one.
CHUNK_VERTEX_BYTES = itemsize(np.uint32, np.uint32, np.int64)
LEVEL_ENTRY_BYTES = itemsize(np.uint32, np.float32)  # an index and a weight
LEVEL_VERTEX_BYTES = itemsize(np.uint32, np.int64)  # an offset and a degree
RESIDENT_MARGIN = 8  # times a level's own bytes, for the levels after it and all their scratch
MAX_RESIDENT_ENTRIES = 1 << 30  # the resident kernels count entries in 32 bits


def row_bounds(call: Call, graphs: Sequence[HostGraph], direction: str) -> list[int]:
    """The ranks' ranges of rows, for all these graphs' edges in that direction, "out" or "both"."""
    if call.comm.size == 1:
        return [0, graphs[0].n]
    first, *others = (degrees_along(one, direction if one.directed else "out") for one in graphs)
    return owner_bounds(indptr_of(sum(others, first)), call.comm.size, call.graph.balance)


def partitioned_level(call: Call, own: HostGraph, bounds: list[int], is_weighted: bool) -> AnyLevel:
    """A level without degrees as yet, of which `own` has this rank's rows."""
    call.require(MIN_VERTEX_BYTES * own.n)
    weights = own.weight_column if is_weighted else None
    host = HostLevel(own.rows, weights, call.xp.empty(0, np.int64))
    make_level = StreamedLevel if call.streamed else split_level
    return make_level(call, host, bounds, sum(call.comm.allgather(own.m)))


class StreamedLevel(AnyLevel):
    """One rank's view of a level whose edges are on the host. All ranks make each call together."""

    def __init__(self, call: Call, host: HostLevel, bounds: list[int], m: int) -> None:
        """Rank r has the rows bounds[r]:bounds[r + 1], and together they have `m` entries."""
        self.device = call.device
        self.n = host.rows.n
        self.m = m
        self.degree = host.degree
        self._call = call
        self._host = host
        self._bounds = bounds
        self._kernels = community_kernels(call.device)

    def with_degrees(self, shift: int, loop_count: int) -> StreamedLevel:
        shifted = self._with(self._host._replace(shift=shift))
        degree = shifted._sums_by_vertex(
            lambda rows: self._kernels.degrees(self.device, rows, loop_count)
        )
        return self._with(shifted._host._replace(degree=degree))

    def rounded(self) -> StreamedLevel:
        has_weights = self._host.weights is not None
        return self._with(self._host._replace(rounds_weights=has_weights))

    def renumber_and_score(
        self, groups: Partition, terms: Terms, needs_cut: bool
    ) -> tuple[Partition, int, int]:
        groups, _, share = self._kernels.renumber_and_score(
            self.device, self._without_edges(), groups, terms, False
        )
        cut = 0
        if needs_cut:
            for _, rows in self._own_chunks():
                cut += self._kernels.cut(self.device, rows, groups.label)
        return groups, sum(self._call.comm.allgather(int(cut))), share

    def within(self, label: Array) -> Interior:
        """The same level serves, because refinement drops the other edges as it fetches rows."""
        cuts = []

        def links_of(rows: Level) -> Array:
            _, links, cut = self._kernels.inner_edges(self.device, rows, label)
            cuts.append(int(cut))
            return links

        links = self._sums_by_vertex(links_of)
        return Interior(self, links, sum(self._call.comm.allgather(sum(cuts))))

    def roots_within(self, label: Array) -> Array:
        device = self.device
        union_find = component_kernels(device)
        forest = device.xp.arange(self.n, dtype=np.uint32)
        for chunk, rows in self._own_chunks():
            indices = self._kernels.inner_edges(device, rows, label)[0]
            union_find.unite_chunk(device, chunk._replace(indices=indices), forest)
            del indices
        return roots_among_ranks(device, self._call.comm, forest)

    def move_vertices(self, state: MoveState, plan: Plan, by_sorting: bool) -> Array:
        empty = self.device.xp.empty(0, np.uint32)
        no_rows = self._host.on_device(self.device, empty, empty)
        bind = self._kernels.sorting_kernels if by_sorting else self._kernels.hashing_kernels
        kernels = bind(self.device, no_rows, state, plan)
        call = self._call
        rows = FetchedRows(call, self._host, state.parent, kernels.entry_bytes)
        steps = batched.in_ranges(self.device, rows, kernels)
        return moves.move_vertices(self.device, call.comm, self._bounds, state, plan, steps)

    def contracted(self, label: Array, degree: Array, scratch_entries: int) -> AnyLevel:
        """The next level, resident if it fits. The call's budget sizes the scratch here."""
        call = self._call
        device = self.device
        coarse, bounds = contraction.contract(call, self._host, label, degree)
        m = sum(call.comm.allgather(coarse.rows.m))
        max_entries = MAX_RESIDENT_ENTRIES if call.comm.size == 1 else MAX_COPIED_ENTRIES
        level_bytes = LEVEL_ENTRY_BYTES * m + LEVEL_VERTEX_BYTES * len(degree)
        fits = m <= max_entries and RESIDENT_MARGIN * level_bytes <= call.edge_budget()
        if not all(call.comm.allgather(fits)):
            return StreamedLevel(call, coarse, bounds, m)
        columns = [column.on(device) for column in (coarse.rows.low_offsets, *coarse.columns)]
        whole = whole_level(device, coarse.on_device(device, *columns))
        return ResidentLevel(device, whole, low_memory=True)

    def _with(self, host: HostLevel) -> StreamedLevel:
        return StreamedLevel(self._call, host, self._bounds, self.m)

    def _without_edges(self) -> Level:
        indptr = self.device.xp.zeros(self.n + 1, np.uint32)
        return self._host.on_device(self.device, indptr, indptr[:0])

    def _own_chunks(self) -> Iterator[tuple[Chunk, Level]]:
        budget_bytes = self._call.edge_budget(CHUNK_VERTEX_BYTES * self.n)
        return self._host.chunks(self.device, self._call.own(self._bounds), budget_bytes)

    def _sums_by_vertex(self, sums_of: Callable[[Level], Array]) -> Array:
        """Every vertex's int64 sum, each from `sums_of` the chunk that has its row."""
        sums = self.device.xp.zeros(self.n, np.int64)
        for chunk, rows in self._own_chunks():
            vertices = slice(chunk.first_row, chunk.first_row + len(chunk.indptr) - 1)
            sums[vertices] = sums_of(rows)[vertices]
        if self._call.comm.size > 1:
            own = self._call.own(self._bounds)
            self.device.upload_to(sums, self._call.allgather(sums[own.start : own.stop]))
        return sums
