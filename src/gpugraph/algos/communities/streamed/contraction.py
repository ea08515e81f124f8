"""Contracting a level whose edges are on the host, by sorting a few groups' edges at a time.

An edge's key is the pair of groups that it joins. A group may have more edges than fit, so its sums
so far are carried into the next sort. Ranks take ranges of groups, and every rank ends with the
whole coarse level on its host.
"""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.communities.streamed.host_level import FETCHER_VERTEX_BYTES, Fetcher, HostLevel
from gpugraph.kernels.communities import batched, gains
from gpugraph.kernels.communities.types import Level
from gpugraph.kernels.csr import csr_kernels
from gpugraph.layouts.chunks import HostArray, HostCsr
from gpugraph.layouts.sorting import packed, stable_order
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.device import HostBuffer

ENTRY_BYTES = (
    itemsize(np.uint32, np.float32)  # the fetched index and weight
    + itemsize(np.int64, np.int64)  # its key and its link
    + batched.ARGSORT_BYTES
    + itemsize(np.int64)  # the key once sorted
)
# Besides the fetcher's: a member's offset, the start of its row, and its group.
VERTEX_BYTES = FETCHER_VERTEX_BYTES + itemsize(np.int64, np.int64, np.uint32)
MAX_SORTED_ENTRIES = 1 << 25  # at once, which bounds the wait for Ctrl-C


def contract(call: Call, level: HostLevel, label: Array, degree: Array) -> HostLevel:
    """The graph of the groups, which have these degrees. It has no loops."""
    device = call.device
    xp = call.xp
    n_groups = len(degree)
    members = stable_order(device, label).view(np.uint32)
    fetcher = Fetcher(
        device, level, range(level.rows.n), call.edge_budget(VERTEX_BYTES * level.rows.n)
    )
    members, offsets = _own_members(call, label, members, fetcher.offsets_of(members))
    scale = _contraction_scales(call, degree)
    entries = int(offsets[-1] - offsets[0])
    row_lengths = xp.zeros(n_groups, np.int32)

    max_entries = level.range_entries(device, call.edge_budget(), ENTRY_BYTES, MAX_SORTED_ENTRIES)
    ranges = batched.cut_into_ranges(device, offsets, entries, max_entries)
    # A range completes the groups from its own first one to just before the next range's.
    first_places = [span.first for span in ranges]
    first_groups = label.take(members.take(xp.array(first_places, np.int64))).tolist()
    completed = pairwise([*first_groups, n_groups])

    capacity = min(entries, n_groups * n_groups)
    indices = device.host_array(capacity, np.uint32)
    weights = device.host_array(capacity, np.float32)
    filled = 0
    keys, links = xp.empty((2, 0), np.int64)  # what is carried from one sort into the next
    for span, (first_group, end_group) in zip(ranges, completed, strict=True):
        call.comm.check_abort()
        vertices = members[span.first : span.end]
        range_offsets = offsets[span.first : span.end + 1]
        fetched = fetcher.fetch(vertices, range_offsets, span.entries, parent=vertices[:0])
        new_keys, new_links = _edges_between_groups(call, *fetched, vertices, label, scale)
        del fetched
        keys = xp.concatenate((keys, new_keys))
        links = xp.concatenate((links, new_links))
        del new_keys, new_links
        keys, links = _sum_by_key(call, keys, links)

        indptr = xp.searchsorted(keys, xp.arange(first_group, end_group + 1, dtype=np.int64) << 32)
        row_lengths[first_group:end_group] = xp.diff(indptr)
        done = int(indptr[-1])
        device.download_to(indices.values[filled : filled + done], keys[:done].astype(np.uint32))
        unscaled = links[:done].astype(np.float32) / scale.take(keys[:done] >> 32)
        device.download_to(weights.values[filled : filled + done], unscaled)
        filled += done
        keys = keys[done:].copy()
        links = links[done:].copy()
        del unscaled, indptr

    all_lengths = call.comm.allreduce(device.download(row_lengths))
    indptr = np.append(0, np.cumsum(all_lengths, dtype=np.int64))
    rows = HostCsr(indptr, *_allgather_pinned(call, indices, filled))
    all_weights, is_pinned = _allgather_pinned(call, weights, filled)
    return HostLevel(rows, HostArray(all_weights, np.float32, is_pinned), degree)


def _own_members(call: Call, label: Array, members: Array, offsets: Array) -> tuple[Array, Array]:
    """This rank's part of `members` and `offsets`: whole groups, with its share of the entries."""
    xp = call.xp
    ranks = call.comm.size
    if ranks == 1:
        return members, offsets
    marks = xp.arange(ranks) * (int(offsets[-1]) // ranks)
    group = label.take(members)
    first_groups = group.take(xp.searchsorted(offsets[:-1], marks).clip(0, len(members) - 1))
    own = call.own([*xp.searchsorted(group, first_groups).tolist(), len(members)])
    return members[own.start : own.stop], offsets[own.start : own.stop + 1]


def _contraction_scales(call: Call, degree: Array) -> Array:
    """`gains.contraction_scale` for every group, so that the sums are those of a resident level."""
    bits = gains.sum_bits(len(degree)) - gains.HEADROOM_BITS
    exponent = call.xp.frexp(degree.astype(np.float64))[1]
    return call.xp.ldexp(1.0, bits - exponent).astype(np.float32)


def _edges_between_groups(
    call: Call, rows: Level, offsets: Array, vertices: Array, label: Array, scale: Array
) -> tuple[Array, Array]:
    """For each entry that joins two groups: its key, and its weight in the first group's scale."""
    xp = call.xp
    tails = csr_kernels(call.device).tails
    tail_group = label.take(vertices).take(tails(call.device, offsets, len(rows.indices)))
    head_group = label.take(rows.indices)
    links = scale.take(tail_group)
    if len(rows.weights):
        links *= rows.weights
    between = xp.flatnonzero((tail_group != head_group) & (links > 0))
    keys = packed(tail_group.take(between), head_group.take(between))
    return keys, xp.ceil(links.take(between)).astype(np.int64)


def _sum_by_key(call: Call, keys: Array, links: Array) -> tuple[Array, Array]:
    """The distinct keys in order, and the sum of the links of each."""
    if not len(keys):
        return keys, links
    xp = call.xp
    order = xp.argsort(keys)
    keys = keys.take(order)
    running = xp.cumsum(links.take(order))
    del order
    is_last = xp.ones(len(keys), bool)
    is_last[:-1] = keys[1:] != keys[:-1]
    lasts = xp.flatnonzero(is_last)
    keys = keys.take(lasts)
    running = running.take(lasts)
    sums = running.copy()
    sums[1:] -= running[:-1]
    return keys, sums


def _allgather_pinned(call: Call, own: HostBuffer, filled: int) -> HostBuffer:
    """All ranks' first `filled` values, end to end."""
    if call.comm.size == 1:
        return own._replace(values=own.values[:filled])
    parts = call.comm.allgather(own.values[:filled])
    whole = call.device.host_array(sum(map(len, parts)), own.values.dtype)
    np.concatenate(parts, out=whole.values)
    return whole
