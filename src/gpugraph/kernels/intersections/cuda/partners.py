"""Best partners on a GPU. A block takes the next source, and adds up its totals in a hash table.

Sources are launched in classes by their two-hop paths, so that each has a block and a table to suit
it. The table lies in shared memory if it fits, and else in global memory. One that would have a
slot for every vertex needs no keys.
"""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.intersections import partners
from gpugraph.kernels.intersections.partners import Request
from gpugraph.kernels.primitives.cuda import top as running
from gpugraph.kernels.primitives.cuda.compiled import hashing
from gpugraph.kernels.primitives.cuda.top import COUNTERS
from gpugraph.kernels.primitives.cuda.warp import (
    ALL_LANES,
    WARP,
    ballot,
    from_lane,
    lane,
    lowest_bit,
)
from gpugraph.kernels.primitives.hashing import GOLDEN
from gpugraph.kernels.primitives.types import NOBODY, EntryList, Integer, Number
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel
from gpugraph.runtime.jit.shared import compiled

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

SLOTS_PER_TWO_PATHS = 3  # emptier tables need fewer probes, but take longer to read
SLOTS_PER_THREAD = 12  # in a class's largest tables
BLOCK_SIZES = 64, 128, 256, 512, 1024  # a power of two for each class
THREADS_PER_MULTIPROCESSOR = 2048
REHASH = 1664525  # as in a linear congruential generator, so that probes reach every slot
SLOT_BYTES = itemsize(np.int64, np.uint32)

_partners = compiled(partners, device_function)


class Jobs(NamedTuple):
    numbers: Array  # int64: places in `request.sources`. The last have the most paths, and go first
    taken: Array  # one uint32: how many blocks have started on
    max_slots: int  # in a block's table


def list_partners(gpu: Gpu, request: Request, numbers: range, top: int, entries: EntryList) -> None:
    xp, n = gpu.xp, len(request.degree)
    two_hops = request.two_hops.take(request.sources[numbers.start : numbers.stop])
    order = xp.argsort(two_hops)
    slots = two_hops.take(order) * SLOTS_PER_TWO_PATHS // 2
    most = int(slots[-1])
    classes = _classes(gpu, most)
    limits = gpu.upload(np.array([0, *(limit for _, limit in classes)]))
    bounds = xp.searchsorted(slots, limits, side="right").tolist()
    order += numbers.start
    for (threads, limit), (start, end) in zip(classes, pairwise(bounds), strict=True):
        if start == end:
            continue
        chosen = order[start:end]
        jobs = Jobs(chosen, xp.zeros(1, np.uint32), min(limit, most, n))
        blocks = min(len(chosen), THREADS_PER_MULTIPROCESSOR // threads * gpu.multiprocessors)
        table_bytes = -(-jobs.max_slots * SLOT_BYTES // 8) * 8
        if table_bytes <= gpu.shared_bytes:
            tops = running.allocate(gpu, top, jobs.max_slots, blocks, threads)
            arguments = len(tops.rows), threads, request, jobs, tops, entries
            gpu.launch_cooperative(_in_shared_memory, *arguments, shared_bytes=table_bytes)
        else:
            blocks = gpu.count_that_fit(2 * table_bytes, blocks, "a hub's table")
            shape = blocks, jobs.max_slots
            keys, totals = xp.empty(shape, np.uint32), xp.empty(shape, np.int64)
            tops = running.allocate(gpu, top, jobs.max_slots, blocks, threads)
            arguments = len(tops.rows), threads, request, jobs, tops, entries
            gpu.launch(_in_global_memory, *arguments, keys, totals)


def _classes(gpu: Gpu, most: int) -> list[tuple[int, int]]:
    """Each class's threads and its most slots, up to the first class that allows `most`."""
    in_shared = (gpu.shared_bytes - 8) // SLOT_BYTES
    *smaller, largest = BLOCK_SIZES
    classes = [(threads, min(SLOTS_PER_THREAD * threads, in_shared)) for threads in smaller]
    classes += (largest, in_shared), (largest, most)
    return classes[: 1 + next(at for at, (_, limit) in enumerate(classes) if limit >= most)]


@kernel(max_registers=32)
def _in_shared_memory(request: Request, jobs: Jobs, tops: running.Tops, entries: EntryList) -> None:
    totals = cuda.shared.array(0, np.int64)[: jobs.max_slots]
    keys = cuda.shared.array(0, np.uint32)[2 * jobs.max_slots : 3 * jobs.max_slots]
    _take_jobs(request, jobs, tops, entries, keys, totals)


@kernel(max_registers=32)
def _in_global_memory(
    request: Request, jobs: Jobs, tops: running.Tops, entries: EntryList, keys: Array, totals: Array
) -> None:
    _take_jobs(request, jobs, tops, entries, keys[cuda.blockIdx.x], totals[cuda.blockIdx.x])


@device_function
def _take_jobs(
    request: Request, jobs: Jobs, tops: running.Tops, entries: EntryList, keys: Array, totals: Array
) -> None:
    counters = cuda.shared.array(COUNTERS, np.uint32)
    job = cuda.shared.array(1, np.uint32)
    n = u32(len(request.degree))
    for place in range(u32(cuda.threadIdx.x), u32(jobs.max_slots), u32(cuda.blockDim.x)):
        keys[place], totals[place] = NOBODY, 0
    while True:
        if cuda.threadIdx.x == 0:
            job[0] = cuda.atomic.add(jobs.taken, 0, 1)
        bar = running.start(counters)
        if job[0] >= len(jobs.numbers):
            return
        number = jobs.numbers[len(jobs.numbers) - 1 - job[0]]
        source = request.sources[number]
        slots = u32(min(request.two_hops[source] * SLOTS_PER_TWO_PATHS >> 1, n))
        one = _partners.units_in_one(request, source)
        _add_up(request, source, one, keys, totals, slots)
        cuda.syncthreads()

        first = u32(0)
        while first < slots:  # each slot is emptied as it is read
            slot = u32(first + cuda.threadIdx.x)
            score, partner = 0.0, u32(0)
            if slot < slots and totals[slot]:
                partner = u32(slot if slots == n else keys[slot])
                score = _partners.score_of(request, source, partner, totals[slot], one)
                keys[slot], totals[slot] = NOBODY, 0
            bar = running.offer(tops, counters, bar, score, partner)
            first = u32(first + cuda.blockDim.x)
        running.write(tops, counters, entries, number)


@device_function
def _add_up(
    request: Request, source: Integer, one: Number, keys: Array, totals: Array, slots: Integer
) -> None:
    """Put the source's totals in the table.

    Every warp looks at each neighbour. The 32-entry pieces of a row are dealt to the warps in turn,
    starting from another for each row, which shares out short and long rows alike.
    """
    indptr, indices = request.rows
    warp, warps = u32(cuda.threadIdx.x // WARP), u32(cuda.blockDim.x // WARP)
    is_dense = slots == len(request.degree)
    units_of_edge = _partners.units_of_edge(request, one)
    own_piece = u32(u32(warp - lane()) & u32(warps - 1))  # the warp's first, in this lane's row
    first, last = indptr[source], indptr[u32(source + 1)]
    while first < last:
        middle = indices[u32(first + lane())] if u32(first + lane()) < last else source
        start = end = u32(0)
        units = i64(0)
        if middle != source:
            start, end = u32(indptr[middle] + own_piece * WARP), indptr[u32(middle + 1)]
            units = _partners.units_through(request, middle, one)
            if own_piece == 0 and units_of_edge:
                _add(keys, totals, slots, is_dense, middle, units_of_edge)
        waiting = ballot(start < end)
        while waiting:
            holder = lowest_bit(waiting)
            waiting = u32(waiting & u32(waiting - 1))
            entry, row_end = u32(from_lane(start, holder) + lane()), from_lane(end, holder)
            row, row_units = from_lane(middle, holder), cuda.shfl_sync(ALL_LANES, units, holder)
            following = indices[min(entry, u32(row_end - 1))]
            while entry < row_end:
                partner = following
                entry = u32(entry + cuda.blockDim.x)
                following = indices[min(entry, u32(row_end - 1))]  # which loads meanwhile
                if partner != source and partner != row:
                    _add(keys, totals, slots, is_dense, partner, row_units)
            cuda.syncwarp()
        first = u32(first + WARP)


@device_function
def _add(
    keys: Array, totals: Array, slots: Integer, is_dense: bool, key: Integer, units: Integer
) -> None:
    slot = key
    if not is_dense:
        # Each probe hashes anew, since a warp would wait for the longest run of linear probes.
        hashed = u32(key * u32(GOLDEN))
        slot = hashing.below(hashed, slots)
        while cuda.atomic.cas(keys, slot, u32(NOBODY), key) not in (u32(NOBODY), key):
            hashed = u32(u32(hashed * u32(REHASH)) + u32(GOLDEN))
            slot = hashing.below(hashed, slots)
    cuda.atomic.add(totals, slot, units)
