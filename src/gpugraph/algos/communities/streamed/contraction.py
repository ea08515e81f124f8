"""Contracting a level whose edges are on the host, with the resident kernel.

In each round, every rank is given a range of the groups that it is to own. All fetch their rows of
those groups' members and contract them, and each owner adds up the sums for its range.
"""

from __future__ import annotations

from itertools import zip_longest
from typing import Any

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.communities.streamed.host_level import FETCHER_VERTEX_BYTES, Fetcher, HostLevel
from gpugraph.algos.communities.streamed.split_level import at_owners
from gpugraph.kernels.communities import community_kernels
from gpugraph.kernels.communities.batched import Span, cut_into_ranges
from gpugraph.kernels.communities.types import Level
from gpugraph.layouts.on_host.csr import MAX_VERTICES_PER_ENTRY, HostArray, HostCsr
from gpugraph.layouts.on_host.partitions import owner_bounds
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.device import Device

ENTRY_BYTES = (
    itemsize(np.uint32, np.float32, np.float32)  # the fetched index and weight, and that rounded
    + 2 * itemsize(np.int64)  # its slot in a table, which is never full
    + itemsize(np.uint32, np.int64)  # the entry that it may become
)
# Besides the fetcher's: two masks, and where a group's table and its row start.
VERTEX_BYTES = 2 * itemsize(np.bool_) + 2 * itemsize(np.uint32)
MAX_FETCHED_ENTRIES = 1 << 25  # at once, which bounds the wait for Ctrl-C


def contract(
    call: Call, level: HostLevel, label: Array, degree: Array
) -> tuple[HostLevel, list[int]]:
    """This rank's rows of the graph of the groups, which have these degrees; and all the bounds."""
    device, comm = call.device, call.comm
    n_groups = len(degree)
    members = _Members(call, level, label, degree)
    offsets = comm.allreduce(members.offsets_by_group())
    bounds = owner_bounds(offsets, comm.size, call.graph.balance)
    own = call.own(bounds)
    entries = int(offsets[own.stop] - offsets[own.start])
    # So the ranges of a round nearly always fit in one fetch, though their last groups overrun.
    fitting = max(min(comm.allgather(members.max_entries)), len(label) // MAX_VERTICES_PER_ENTRY)
    step = fitting // (comm.size + 1) + 1
    spans = cut_into_ranges(Device(), offsets[own.start : own.stop + 1], entries, step)
    own_ranges = [slice(own.start + span.first, own.start + span.end) for span in spans]

    capacity = min(entries, len(own) * n_groups)
    indptr = np.zeros(n_groups + 1, np.int64)
    indices = device.host_array(capacity, np.uint32)
    weights = device.host_array(capacity, np.float32)
    filled = 0
    for ranges in zip_longest(*comm.allgather(own_ranges), fillvalue=slice(own.stop, own.stop)):
        if comm.size == 1:
            coarse = members.contracted(ranges, np.float32)
        else:
            received = at_owners(device, members.contracted(ranges, np.int64), bounds)
            coarse = members.contract_level(*received, np.float32)
            del received
        rows = slice(ranges[comm.rank].start, ranges[comm.rank].stop + 1)
        indptr[rows] = np.int64(filled) + device.download(coarse.indptr[rows])
        end = filled + len(coarse.indices)
        device.download_to(indices.values[filled:end], coarse.indices)
        device.download_to(weights.values[filled:end], coarse.weights)
        filled = end
        del coarse
    indptr[own.stop :] = filled
    own_rows = HostCsr(indptr, indices.values[:filled], indices.is_pinned)
    own_weights = HostArray(weights.values[:filled], np.float32, weights.is_pinned)
    return HostLevel(own_rows, own_weights, degree), bounds


class _Members:
    """This rank's rows of a level, to be contracted a few groups at a time."""

    def __init__(self, call: Call, level: HostLevel, label: Array, degree: Array) -> None:
        n = len(label)
        self._call = call
        self._label = label
        self._degree = degree
        self._kernels = community_kernels(call.device)
        fetcher_budget = call.edge_budget((FETCHER_VERTEX_BYTES + VERTEX_BYTES) * n)
        self._fetcher = Fetcher(call.device, level, fetcher_budget)
        self._has_edges = self._fetcher.lengths() > 0
        self.max_entries = level.range_entries(
            call.device, call.edge_budget(VERTEX_BYTES * n), ENTRY_BYTES, MAX_FETCHED_ENTRIES
        )

    def offsets_by_group(self) -> np.ndarray:
        """On the host: the entries of all earlier groups' members, for each group and one more."""
        device, n_groups = self._call.device, len(self._degree)
        sums = self._kernels.sum_by_label(device, self._label, n_groups, self._fetcher.lengths())
        return np.append(0, device.download(device.xp.cumsum(sums, out=sums)))

    def contracted(self, ranges: tuple[slice, ...], dtype: type) -> Level:
        """The graph of the groups, with entries only in these ranges of its rows."""
        xp = self._call.xp
        is_wanted = xp.zeros(len(self._degree), bool)
        for groups in ranges:
            is_wanted[groups] = True
        vertices = xp.flatnonzero(is_wanted.take(self._label) & self._has_edges).astype(np.uint32)
        offsets = self._fetcher.offsets_of(vertices)
        pieces = cut_into_ranges(self._call.device, offsets, int(offsets[-1]), self.max_entries)

        def of_piece(piece: Span, dtype: type) -> Level:
            self._call.comm.check_abort()
            first, end, entries = piece
            rows = self._fetcher.alone(vertices[first:end], offsets[first : end + 1], entries)
            return self.contract_level(rows, self._label, dtype)

        first, *others = pieces or [Span(0, 0, 0)]
        sums = of_piece(first, np.int64 if others else dtype)
        for piece in others:  # of a group with more edges than fit
            stacked = _stacked(xp, sums, of_piece(piece, np.int64))
            del sums
            sums = self.contract_level(*stacked, dtype if piece is others[-1] else np.int64)
            del stacked
        return sums

    def contract_level(self, level: Level, label: Array, dtype: type) -> Level:
        """The graph of the groups from these rows alone, with weights of that dtype."""
        return self._kernels.contract_level(
            self._call.device, level, label, self._degree, self.max_entries, dtype
        )


def _stacked(xp: Any, one: Level, other: Level) -> tuple[Level, Array]:
    """The rows of two graphs of the same groups, as one level; and its vertices' groups."""
    indptr = xp.concatenate((one.indptr[:-1], other.indptr + np.uint32(len(one.indices))))
    indices = xp.concatenate((one.indices, other.indices))
    weights = xp.concatenate((one.weights, other.weights))
    groups = xp.concatenate([xp.arange(len(one.degree), dtype=np.uint32)] * 2)
    return one._replace(indptr=indptr, indices=indices, weights=weights), groups
