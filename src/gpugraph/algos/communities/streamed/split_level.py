"""A level that is split among ranks, each of which keeps its own rows on its device, as in Nido.

A rank runs the resident kernels on a level in which the other ranks' rows are empty. The sums are
integers, so adding up those of the ranks gives what one rank alone would find.
"""

from __future__ import annotations

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.communities.levels import AnyLevel, Interior, ResidentLevel
from gpugraph.algos.communities.streamed import moves
from gpugraph.algos.communities.streamed.host_level import HostLevel
from gpugraph.algos.parts import check_numberable, kept_rows, uploaded
from gpugraph.distributed import collectives
from gpugraph.kernels.communities import batched, community_kernels
from gpugraph.kernels.communities.types import Level, MoveState, Partition, Plan, Terms
from gpugraph.kernels.components import component_kernels
from gpugraph.kernels.primitives.types import Chunk, Csr
from gpugraph.layouts.on_host.partitions import owner_bounds
from gpugraph.runtime import comm
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device

# Each rank finishes a level this small by itself, sooner than it could talk after every batch.
MAX_COPIED_ENTRIES = 1 << 25


def split_level(call: Call, host: HostLevel, bounds: list[int], m: int) -> SplitLevel:
    """This rank's rows on its device, as yet without degrees."""
    weights = [uploaded(call, column) for column in host.columns[1:]]
    own = host.on_device(call.device, *kept_rows(call, host.rows), *weights)
    return SplitLevel(ResidentLevel(call.device, own), bounds, m, call.graph.balance)


class SplitLevel(AnyLevel):
    """One rank's view of a split level. It outlasts a call, and so talks to the current ranks."""

    def __init__(self, own: ResidentLevel, bounds: list[int], m: int, balance: str) -> None:
        """Rank r has the rows bounds[r]:bounds[r + 1], and together they have `m` entries."""
        self.device = own.device
        self.n = own.n
        self.m = m
        self.degree = own.degree
        self._own = own
        self._bounds = bounds
        self._balance = balance
        self._kernels = community_kernels(own.device)

    def with_degrees(self, shift: int, loop_count: int) -> SplitLevel:
        own = self._own.with_degrees(shift, loop_count).arrays
        return self._with(ResidentLevel(self.device, own._replace(degree=self._whole(own.degree))))

    def rounded(self) -> SplitLevel:
        return self._with(self._own.rounded())

    def renumber_and_score(
        self, groups: Partition, terms: Terms, needs_cut: bool
    ) -> tuple[Partition, int, int]:
        groups, cut, share = self._own.renumber_and_score(groups, terms, needs_cut)
        return groups, sum(comm.current().allgather(cut)) if needs_cut else 0, share

    def within(self, label: Array) -> Interior:
        indices, links, cut = self._kernels.inner_edges(self.device, self._own.arrays, label)
        inner = ResidentLevel(self.device, self._own.arrays._replace(indices=indices))
        total_cut = sum(comm.current().allgather(int(cut)))
        return Interior(self._with(inner), self._whole(links), total_cut)

    def roots_within(self, label: Array) -> Array:
        own = self._own.arrays
        rows = Csr(own.indptr, self._kernels.inner_edges(self.device, own, label)[0])
        forest = component_kernels(self.device).roots(self.device, rows, directed=True)
        return roots_among_ranks(self.device, comm.current(), forest.view(np.uint32))

    def move_vertices(self, state: MoveState, plan: Plan, by_sorting: bool) -> Array:
        device, own = self.device, self._own.arrays
        if by_sorting:
            kernels = self._kernels.sorting_kernels(device, own, state, plan)
            steps = batched.in_ranges(device, batched.ResidentRows(device, own), kernels)
        else:
            steps = self._kernels.hashing_steps(device, own, state, plan)
        return moves.move_vertices(device, comm.current(), self._bounds, state, plan, steps)

    def contracted(self, label: Array, degree: Array, scratch_entries: int) -> AnyLevel:
        """Each rank adds up its own edges, and a group's new owner adds up the ranks' sums."""
        device, ranks = self.device, comm.current()
        contract = self._kernels.contract_level
        sums = contract(device, self._own.arrays, label, degree, scratch_entries, np.int64)
        offsets = sums.indptr
        if self._balance == "edges":
            offsets = collectives.allreduce(device, ranks, offsets.astype(np.int64))
        bounds = owner_bounds(offsets, ranks.size, self._balance, device.xp)
        del offsets
        received, group = at_owners(device, sums, bounds)
        del sums
        own = contract(device, received, group, degree, scratch_entries)
        del received, group
        m = sum(ranks.allgather(len(own.indices)))
        if m > MAX_COPIED_ENTRIES:
            return SplitLevel(ResidentLevel(device, own), bounds, m, self._balance)
        return ResidentLevel(device, whole_level(device, own))

    def _whole(self, values: Array) -> Array:
        """Each vertex's value, as the rank that has its row gives it."""
        ranks = comm.current()
        own = collectives.split_at(values, self._bounds)[ranks.rank]
        return collectives.allgather(self.device, ranks, own)[0]

    def _with(self, own: ResidentLevel) -> SplitLevel:
        return SplitLevel(own, self._bounds, self.m, self._balance)


def whole_level(device: Device, own: Level) -> Level:
    """The level with every rank's rows."""
    ranks = comm.current()
    indptr = collectives.allreduce(device, ranks, own.indptr)
    indices, weights = collectives.allgather(device, ranks, own.indices, own.weights)
    return Level(indptr, indices, weights, own.degree, max(ranks.allgather(own.longest_row)))


def at_owners(device: Device, sums: Level, bounds: list[int]) -> tuple[Level, Array]:
    """Every rank's rows of `sums` for this rank's groups, as a level; and its vertices' groups.

    Those rows come after an empty one for each group, to which their entries lead.
    """
    xp, ranks = device.xp, comm.current()
    n_groups = len(sums.degree)
    entry_bounds = sums.indptr.take(device.upload(np.array(bounds))).tolist()
    columns = [
        collectives.split_at(xp.diff(sums.indptr), bounds),
        collectives.split_at(sums.indices, entry_bounds),
        collectives.split_at(sums.weights, entry_bounds),
    ]
    lengths, indices, weights = ranks.exchange(device, columns).columns
    check_numberable(len(indices))
    indptr = xp.zeros(n_groups + len(lengths) + 1, np.uint32)
    xp.cumsum(lengths, dtype=np.uint32, out=indptr[n_groups + 1 :])
    groups = xp.arange(n_groups, dtype=np.uint32)
    own_groups = collectives.split_at(groups, bounds)[ranks.rank]
    received = sums._replace(indptr=indptr, indices=indices, weights=weights)
    return received, xp.concatenate([groups, *[own_groups] * ranks.size])


def roots_among_ranks(device: Device, ranks: comm.Comm, forest: Array) -> Array:
    """Each vertex's lowest relative in the union of the ranks' forests. It overwrites `forest`."""
    union_find = component_kernels(device)
    if ranks.size > 1:
        # A rank's forest is a graph with one edge from each vertex.
        indptr = device.xp.arange(len(forest) + 1, dtype=np.uint32)
        for parents in ranks.allgather(device.download_copy(forest)):
            union_find.unite_chunk(device, Chunk(0, indptr, device.upload(parents)), forest)
    return union_find.flatten(device, forest)
