"""Sums by key in global memory. A slot is an int64 with the key above the sum, or 0 if empty."""

from typing import Any

from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities import gains
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function
from gpugraph.runtime.jit.shared import compiled

rules = compiled(gains, device_function)


@device_function
def add(table: Array, first: Any, slots: Any, key: Any, amount: Any, sum_bits: int) -> bool:
    """Add a positive `amount` in table[first:first + slots]; return whether the key was new."""
    slot = rules.below(u32(key * u32(gains.GOLDEN)), slots)
    while True:
        at = i64(first) + i64(slot)
        held = table[at]
        if held == 0:
            held = cuda.atomic.cas(table, at, 0, i64(key) << sum_bits | i64(amount))
            if held == 0:
                return True
        if key_in(held, sum_bits) == key:
            cuda.atomic.add(table, at, i64(amount))
            return False
        slot = u32(slot + 1) if u32(slot + 1) < slots else u32(0)


@device_function
def key_in(held: Any, sum_bits: int) -> Any:
    return u32(held >> sum_bits & 0xFFFFFFFF)


@device_function
def sum_in(held: Any, sum_bits: int) -> Any:
    return held & ((i64(1) << sum_bits) - 1)


@device_function
def add_runs(totals: Array, keys: Any, amounts: Any) -> None:
    """totals[keys[k]] += amounts[k] for four of each, with one atomic for each run of a key."""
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
