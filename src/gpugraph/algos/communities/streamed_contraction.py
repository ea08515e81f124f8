"""Contracting a level whose edges are on the host, by sorting a few groups' edges at a time.

A group may have more edges than fit, so its sums so far are carried into the next sort. Ranks
take ranges of groups, and every rank ends with the whole coarse level on its host.
"""

from __future__ import annotations

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.communities.host_level import Fetcher, HostLevel
from gpugraph.kernels.communities import batched, gains
from gpugraph.kernels.communities.types import Level, Partition
from gpugraph.kernels.csr import csr_kernels
from gpugraph.layouts.chunks import HostArray, HostCsr
from gpugraph.layouts.sorting import packed, stable_order
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device

ENTRY_BYTES = 64  # the rows, their keys and links, and the sort's own copies
VERTEX_BYTES = 32  # to find the rows, and list them by group
MAX_ENTRIES = 1 << 25  # in one sort


def contract(call: Call, level: HostLevel, groups: Partition) -> HostLevel:
    """The graph of the groups, without loops."""
    device, xp, count = call.device, call.device.xp, len(groups.volume)
    members = stable_order(device, groups.label).view(np.uint32)
    fetcher = Fetcher(device, level, range(level.rows.n), call.room(VERTEX_BYTES * level.rows.n))
    members, before = _own_members(call, groups.label, members, fetcher.before(members))
    exponent = xp.frexp(groups.volume.astype(np.float64))[1]
    scale = xp.ldexp(1.0, gains.sum_bits(count) - 2 - exponent).astype(np.float32)
    del exponent

    entries, lengths = int(before[-1] - before[0]), xp.zeros(count, np.int32)
    room = level.rows.chunk_entries(device, call.room(), ENTRY_BYTES, MAX_ENTRIES)
    pieces = batched.cut(device, before, entries, room - level.rows.longest // 2)
    firsts = groups.label.take(members.take(xp.array([low for low, *_ in pieces], np.int64)))
    firsts = [*firsts.tolist(), count]
    most, filled = min(entries, count * count), 0
    neighbour, weight = device.host_array(most, np.uint32), device.host_array(most, np.float32)
    keys, links = xp.empty((2, 0), np.int64)
    for (low, high, size), first, end in zip(pieces, firsts, firsts[1:], strict=False):
        call.comm.check_abort()
        vertices = members[low:high]
        found = fetcher.fetch(vertices, before[low : high + 1], size, vertices[:0])
        found = _between(device, *found, groups.label, vertices, scale)
        keys, links = (xp.concatenate(both) for both in zip((keys, links), found, strict=True))
        del found
        keys, links = _summed(device, keys, links)
        starts = xp.searchsorted(keys, xp.arange(first, end + 1, dtype=np.int64) << 32)
        lengths[first:end], done = xp.diff(starts), int(starts[-1])
        device.download_to(neighbour[filled : filled + done], keys[:done].astype(np.uint32))
        sums = links[:done].astype(np.float32) / scale.take(keys[:done] >> 32)
        device.download_to(weight[filled : filled + done], sums)
        keys, links, filled = keys[done:].copy(), links[done:].copy(), filled + done
        del sums, starts

    indptr = np.append(0, np.cumsum(call.comm.allreduce(device.download(lengths)), dtype=np.int64))
    rows = HostCsr(indptr, *_joined(call, neighbour, filled))
    weight, is_pinned = _joined(call, weight, filled)
    return HostLevel(rows, HostArray(weight, np.float32, is_pinned), groups.volume)


def _own_members(call: Call, label: Array, members: Array, before: Array) -> tuple[Array, Array]:
    """Whole groups, with this rank's share of the entries."""
    xp, comm = call.device.xp, call.comm
    if comm.size == 1:
        return members, before
    marks = xp.arange(comm.size) * (int(before[-1]) // comm.size)
    group = label.take(members)
    firsts = group.take(xp.searchsorted(before[:-1], marks).clip(0, len(members) - 1))
    own = call.own([*xp.searchsorted(group, firsts).tolist(), len(members)])
    return members[own.start : own.stop], before[own.start : own.stop + 1]


def _between(
    device: Device, rows: Level, before: Array, label: Array, vertices: Array, scale: Array
) -> tuple[Array, Array]:
    """For each entry that joins two groups: the pair, and its units in the first one's scale."""
    xp, tails = device.xp, csr_kernels(device).tails
    own = label.take(vertices).take(tails(device, before, len(rows.indices)))
    other, links = label.take(rows.indices), scale.take(own)
    if len(rows.weight):
        links *= rows.weight
    kept = xp.flatnonzero((own != other) & (links > 0))
    return packed(own.take(kept), other.take(kept)), xp.ceil(links.take(kept)).astype(np.int64)


def _summed(device: Device, keys: Array, links: Array) -> tuple[Array, Array]:
    if not len(keys):
        return keys, links
    xp, order = device.xp, device.xp.argsort(keys)
    keys, links = keys.take(order), xp.cumsum(links.take(order))
    del order
    is_last = xp.ones(len(keys), bool)
    is_last[:-1] = keys[1:] != keys[:-1]
    lasts = xp.flatnonzero(is_last)
    keys, running = keys.take(lasts), links.take(lasts)
    links = running.copy()
    links[1:] -= running[:-1]
    return keys, links


def _joined(call: Call, own: np.ndarray, filled: int) -> tuple[np.ndarray, bool]:
    """All ranks' values, and whether they are pinned."""
    if call.comm.size > 1:
        parts = call.comm.allgather(own[:filled])
        filled = sum(map(len, parts))
        own = np.concatenate(parts, out=call.device.host_array(filled, own.dtype))
    return own[:filled], call.device.may_pin(own.nbytes)
