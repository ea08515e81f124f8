"""Sums by key in global memory, to which any threads may add at once.

A hash table's slot is one int64, with the key above the low `sum_bits` bits and the sum in them. So
one atomic claims a slot and starts its sum. An empty slot is 0.
"""

from collections.abc import Sequence

from numpy import int64 as i64
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.primitives.cuda.compiled import hashing
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function


@device_function
def add(
    table: Array, first: Integer, slots: Integer, key: Integer, amount: Integer, sum_bits: int
) -> None:
    """Add a positive `amount` in table[first:first + slots]."""
    slot = hashing.first_slot(key, slots)
    while True:
        at = u64(first) + u64(slot)
        held = table[at]
        if held == 0:
            held = cuda.atomic.cas(table, at, 0, i64(key) << sum_bits | i64(amount))
            if held == 0:
                return
        if key_in(held, sum_bits) == key:
            cuda.atomic.add(table, at, i64(amount))
            return
        slot = hashing.next_slot(slot, slots)


@device_function
def key_in(held: Integer, sum_bits: int) -> Integer:
    return u32(held >> sum_bits & 0xFFFFFFFF)


@device_function
def sum_in(held: Integer, sum_bits: int) -> Integer:
    return held & ((i64(1) << sum_bits) - 1)


@device_function
def add_runs(totals: Array, keys: Sequence[Integer], amounts: Sequence[Integer]) -> None:
    """totals[keys[k]] += amounts[k] for k in range(4), with one atomic for each run of a key."""
    total = amounts[0]
    for k in range(1, 4):
        if keys[k] != keys[k - 1]:
            if total:
                cuda.atomic.add(totals, keys[k - 1], total)
            total = amounts[k]
        else:
            total += amounts[k]
    if total:
        cuda.atomic.add(totals, keys[3], total)
