"""Sorting keys, and pairs of 32-bit numbers as 64-bit keys."""

from __future__ import annotations

import numpy as np

from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device


def packed(high: Array, low: Array) -> Array:
    """64-bit keys that sort by `high`, then by `low`."""
    keys = high.astype(np.int64)
    keys <<= 32
    keys |= low
    return keys


def indptr_of_keys(device: Device, keys: Array, rows: range) -> Array:
    """Where each of `rows` starts among sorted keys, whose high halves are rows; and the end."""
    xp = device.xp
    return xp.searchsorted(keys, xp.arange(rows.start, rows.stop + 1, dtype=np.int64) << 32)


def distinct(device: Device, keys: Array) -> Array:
    """Each key once, in ascending order. Sorts `keys` in place."""
    keys.sort()
    is_first = device.xp.ones(len(keys), bool)
    is_first[1:] = keys[1:] != keys[:-1]
    return keys[is_first]


def stable_order(device: Device, keys: Array) -> Array:
    """A stable argsort of 32-bit keys, as int32, in half the memory of the usual one."""
    keys = packed(keys, device.xp.arange(len(keys), dtype=np.int32))
    keys.sort()
    return keys.astype(np.int32)
