"""A hash table for each thread, which adds up positive amounts by key.

A thread fills its table with `add`, then reads and empties it with `take`. Both cost time only for
the keys that were added, so one table serves any number of short rows.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cpu.compiled import hashing
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit.cpu import uncounted

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

SLOTS_PER_KEY = 4  # fewer would stay in cache for longer rows, but collisions are hard to predict
ADD_COST = 8  # edge visits that take as long as an entry that is added to a table
PADDING = 32  # slots: keeps threads off each other's cache lines
SLOT_BYTES = itemsize(np.uint32, np.int64, np.uint32)  # in the fields of `ThreadTables`


class ThreadTables(NamedTuple):
    """Each array has a row for each thread. A slot whose total is 0 is empty."""

    key: Array
    total: Array
    used: Array  # the full slots, in the order in which they were filled


def threads_for(entries: int) -> int:
    """How many threads should add up so many entries."""
    return cores.threads_for(ADD_COST * int(entries))


def allocate(device: Device, max_keys: int, threads: int) -> ThreadTables:
    """Empty tables for so many threads, or for as many as memory allows."""
    slots = min(SLOTS_PER_KEY * (max_keys + 1), 2**31 - 1) + PADDING
    shape = device.count_that_fit(slots * SLOT_BYTES, threads, "a thread's table"), slots
    return ThreadTables(
        np.empty(shape, np.uint32), np.zeros(shape, np.int64), np.empty(shape, np.uint32)
    )


@uncounted
def slots_for(tables: ThreadTables, max_keys: Integer) -> Integer:
    """How much of a table to use. A short row uses only its start, which stays in cache."""
    return u32(min(SLOTS_PER_KEY * (max_keys + 1), tables.key.shape[1] - PADDING))


@uncounted
def add(
    tables: ThreadTables, thread: Integer, slots: Integer, count: Integer, key: Integer, amount: int
) -> Integer:
    """Add a positive `amount` to a table that holds `count` keys, and return the new count."""
    slot = hashing.first_slot(key, slots)
    while tables.total[thread, slot] != 0:
        if tables.key[thread, slot] == key:
            tables.total[thread, slot] += amount
            return count
        slot = hashing.next_slot(slot, slots)
    tables.key[thread, slot] = key
    tables.total[thread, slot] = amount
    tables.used[thread, count] = slot
    return u32(count + 1)


@uncounted
def add_directly(tables: ThreadTables, thread: Integer, key: Integer, amount: int) -> None:
    """In place of `add`, if the table has a slot for every key. Call `list_keys` before `take`."""
    tables.total[thread, key] += amount


@uncounted
def list_keys(tables: ThreadTables, thread: Integer, n_keys: Integer) -> Integer:
    """Find the keys that were added directly, and return their count."""
    count = u32(0)
    for key in range(u32(n_keys)):
        tables.key[thread, key] = tables.used[thread, count] = key
        count = u32(count + (tables.total[thread, key] != 0))
    return count


@uncounted
def take(tables: ThreadTables, thread: Integer, number: Integer) -> tuple[Integer, int]:
    """The `number`-th key that was added, and its total. Its slot is emptied."""
    slot = tables.used[thread, number]
    total = tables.total[thread, slot]
    tables.total[thread, slot] = 0
    return tables.key[thread, slot], total
