"""Best partners on the CPU. A thread takes the next source, and adds up its totals in a table."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.intersections import partners
from gpugraph.kernels.intersections.partners import Request
from gpugraph.kernels.primitives.cpu import thread_hash
from gpugraph.kernels.primitives.cpu import top as running
from gpugraph.kernels.primitives.cpu.thread_hash import ThreadTables
from gpugraph.kernels.primitives.types import EntryList, Integer, Number
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit import atomics
from gpugraph.runtime.jit.cpu import uncounted
from gpugraph.runtime.jit.parallel import Thread, parallel
from gpugraph.runtime.jit.shared import compiled

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

_partners = compiled(partners, uncounted)


def list_partners(
    device: Device, request: Request, numbers: range, top: int, entries: EntryList
) -> None:
    two_hops = request.two_hops[request.sources[numbers.start : numbers.stop]]
    max_keys = min(int(two_hops.max()), len(request.degree))
    threads = min(thread_hash.threads_for(two_hops.sum()), len(numbers))
    tables = thread_hash.allocate(device, max_keys, threads)
    tops = running.allocate(device, min(top, max_keys), len(tables.key))
    taken = np.array([numbers.start])
    _list_partners(len(tops.rows), request, taken, numbers.stop, top, tables, tops, entries)


@parallel
def _list_partners(
    thread: Thread,
    request: Request,
    taken: Array,
    end: int,
    top: int,
    tables: ThreadTables,
    tops: running.Tops,
    entries: EntryList,
) -> None:
    own = u32(thread.number)
    while True:
        number = atomics.add(taken, 0, 1)
        if number >= end:
            return
        source = request.sources[number]
        one = _partners.units_in_one(request, source)
        count = _add_up(request, source, one, tables, own)
        size = min(top, count)
        for place in range(count):
            partner, units = thread_hash.take(tables, own, place)
            score = _partners.score_of(request, source, partner, units, one)
            running.offer(tops, own, size, place, score, partner)
        running.write(tops, own, size, entries, number)


@uncounted
def _add_up(
    request: Request, source: Integer, one: Number, tables: ThreadTables, own: Integer
) -> Integer:
    """Put the source's totals in the thread's table, and return how many there are."""
    indptr, indices = request.rows
    slots = thread_hash.slots_for(tables, request.two_hops[source])
    is_dense = slots >= len(request.degree)
    units_of_edge = _partners.units_of_edge(request, one)
    count = u32(0)
    for to_middle in range(u64(indptr[source]), u64(indptr[source + 1])):
        middle = indices[to_middle]
        if middle == source:
            continue
        if units_of_edge:
            count = _add(tables, own, slots, is_dense, count, middle, units_of_edge)
        units = _partners.units_through(request, middle, one)
        for entry in range(u64(indptr[middle]), u64(indptr[middle + 1])):
            partner = indices[entry]
            if partner != source and partner != middle:
                count = _add(tables, own, slots, is_dense, count, partner, units)
    return thread_hash.list_keys(tables, own, len(request.degree)) if is_dense else count


@uncounted
def _add(
    tables: ThreadTables,
    own: Integer,
    slots: Integer,
    is_dense: bool,
    count: Integer,
    key: Integer,
    units: Integer,
) -> Integer:
    if is_dense:
        thread_hash.add_directly(tables, own, key, units)
        return count
    return thread_hash.add(tables, own, slots, count, key, units)
