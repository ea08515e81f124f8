"""Results whose size is not known before the searches have run.

A few searches are first run only to count what they would list. That refuses a result that is too
large, and sizes the chunks in which the others run. A chunk that overflows is run again, in parts.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.runtime.host import host_bytes

Part = TypeVar("Part")

SAMPLE = 32  # the most items that are counted in advance
MARGIN = 1.5  # a chunk has room for this many times the entries that it is expected to list
SCRATCH_SHARE = 2  # a chunk takes at most half the spare memory, which leaves room for searches


class Listing(NamedTuple):
    """The shape of a result. Each of its items lists up to `max_each` entries."""

    n_items: int
    max_each: int
    scratch_bytes: int  # for each entry of a chunk, on the device
    result_bytes: int  # for each entry of the result, on the host
    remedy: str


def in_chunks(
    call: Call,
    listing: Listing,
    search: Callable[[np.ndarray, int], tuple[int, Callable[[], Part]]],
) -> list[Part]:
    """The parts of the result, in the order of the items.

    `search(items, capacity)` lists those items' entries in buffers of that size. It returns how
    many there were, and a function that makes the part from them if they did fit.
    """
    count, max_each = listing.n_items, listing.max_each
    wanted = min(count * max_each, max(call.device.tuning.max_listed_entries, max_each))
    max_capacity = call.device.count_that_fit(
        SCRATCH_SHARE * listing.scratch_bytes, wanted, "a result"
    )
    mean_entries = float(max_each)
    if count * max_each > max_capacity:
        sample = np.linspace(0, count - 1, min(SAMPLE, -(-count // SAMPLE))).astype(np.int64)
        # The smaller half decides the refusal, so that one unusual item cannot.
        halves = [half for half in (sample[::2], sample[1::2]) if len(half)]
        mean_entries = search(sample, 0)[0] / len(sample)
        if _is_too_large(call, listing, mean_entries * count):
            lower_mean = min(search(half, 0)[0] / len(half) for half in halves)
            _refuse_if_too_large(call, listing, lower_mean * count)

    parts: list[Part] = []
    start = total = 0
    while start < count:
        capacity_each = min(max(MARGIN * mean_entries, 1), max_each)
        size = min(max(int(max_capacity / capacity_each), 1), count - start)
        capacity = max(int(size * capacity_each), max_each if size == 1 else 0)
        used, finish = search(np.arange(start, start + size), capacity)
        mean_entries = used / size
        if used <= capacity:
            total += used
            _refuse_if_too_large(call, listing, total)
            parts.append(finish())
            start += size
        del finish
    return parts


def _is_too_large(call: Call, listing: Listing, entries: float) -> bool:
    """The parts and the whole result exist at the same time, and every rank gets all of it."""
    return 2 * entries * call.comm.size * listing.result_bytes > host_bytes()


def _refuse_if_too_large(call: Call, listing: Listing, entries: float) -> None:
    if _is_too_large(call, listing, entries):
        entries = int(entries * call.comm.size)
        raise MemoryError(
            f"the result would have about {entries:,} entries or more, which take "
            f"{2 * entries * listing.result_bytes:,} bytes to put together, but this machine has "
            f"{host_bytes():,}; {listing.remedy}"
        )
