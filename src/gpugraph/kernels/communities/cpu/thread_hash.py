"""A hash table for each thread, which adds up amounts by key."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numba import get_num_threads
from numpy import uint32 as u32

from gpugraph.kernels.communities import gains
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline, uncounted
from gpugraph.runtime.jit.shared import compiled

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


rules = compiled(gains, uncounted)

SLOTS_PER_KEY = 4  # fewer would stay in cache for longer rows, but collisions are hard to predict
PADDING = 32  # slots: keeps threads off each other's cache lines


class Tallies(NamedTuple):
    """One row for each thread. A slot whose total is 0 is empty."""

    key: Array
    total: Array
    used: Array  # the slots that were filled, in turn


def allocate(device: Device, most_keys: int) -> Tallies:
    slots = min(SLOTS_PER_KEY * (most_keys + 1), 2**31 - 1) + PADDING
    threads = device.count_that_fit(16 * slots, get_num_threads(), "a thread's table")
    return Tallies(*(np.zeros((threads, slots), dtype) for dtype in (u32, np.int64, u32)))


@uncounted
def slots_for(tallies: Tallies, keys: Integer) -> Any:
    return u32(min(SLOTS_PER_KEY * (keys + 1), tallies.key.shape[1] - PADDING))


@uncounted
def add(tallies: Tallies, thread: Any, slots: Any, count: Any, key: Any, amount: int) -> Any:
    """Add a positive `amount` to a table of `count` keys; return the new count."""
    slot = rules.below(u32(key * u32(gains.GOLDEN)), slots)
    while tallies.total[thread, slot] != 0:
        if tallies.key[thread, slot] == key:
            tallies.total[thread, slot] += amount
            return count
        slot = u32(slot + 1) if u32(slot + 1) < slots else u32(0)
    tallies.key[thread, slot], tallies.total[thread, slot] = key, amount
    tallies.used[thread, count] = slot
    return u32(count + 1)


@uncounted
def take(tallies: Tallies, thread: Any, number: Any) -> tuple[Any, int]:
    """The `number`-th key and its total, which is cleared."""
    slot = tallies.used[thread, number]
    total, tallies.total[thread, slot] = tallies.total[thread, slot], 0
    return tallies.key[thread, slot], total


@inline
def share_of(before: Array, thread: Any, threads: int) -> tuple[Any, Any]:
    """This thread's range of items, given the entries before each item and one more."""
    first, entries = before[0], before[-1] - before[0] + 1
    low = np.searchsorted(before[:-1], first + entries * np.int64(thread) // threads)
    high = np.searchsorted(before[:-1], first + entries * (np.int64(thread) + 1) // threads)
    return u32(low), u32(high)
