"""What a block's search knows of each vertex, and when it may end.

A vertex goes by its slot, which `hash_table.py` explains. Its distance lies in a *word*: the bits
of a float32 or float64, above one bit that says whether the vertex is pending. Words sort as their
distances do, so one atomic minimum lowers a distance and makes the vertex pending.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.distances.cuda.hash_table import UNSEEN
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import device_function

UNREACHED = u64(2**64 - 2)  # cut to either width, a word that reads as NaN and is not pending
DENSE_SHARE = 16  # if over 1/16 of the vertices were reached, visiting all in order is faster


class Labels(NamedTuple):
    """The state of a search by length."""

    keys: Array  # by slot: the vertex. None without a hash table
    words: Array  # by slot: uint32 or uint64
    order: Array  # the slots that were reached, as far as the counter QUEUE_END
    near: Array  # the slots that this round relaxes
    pending: Array  # two lists of slots, which take turns


class Goal(NamedTuple):
    """A search ends at the cutoff, or once it has settled the targets `rows[first:end]`, if any."""

    cutoff: float
    rows: Array  # or None, for a search that never has targets
    vertex_of: Array
    first: Integer
    end: Integer


@device_function
def goal_without_targets(cutoff: float) -> Goal:
    return Goal(cutoff, None, None, u32(0), u32(0))


@device_function
def is_dense(keys: Array, n_slots: Integer, reached: Integer) -> bool:
    """Whether going through all slots in order beats scattering over those that were reached."""
    return keys is None and reached > n_slots // DENSE_SHARE


@device_function
def as_word(words: Array, distance: float) -> Integer:
    """The word for a pending vertex. A narrow one rounds the distance, as a float32 sum would."""
    if _is_narrow(words):
        return words.dtype.type(np.float32(distance).view(u32) << u32(1) | u32(1))
    return words.dtype.type(np.float64(distance).view(u64) << u64(1) | u64(1))


@device_function
def as_distance(words: Array, word: Integer) -> float:
    if _is_narrow(words):
        return np.float64(u32(u32(word) >> u32(1)).view(np.float32))
    return u64(u64(word) >> u64(1)).view(np.float64)


@device_function
def distance_in(words: Array, slot: Integer) -> float:
    """The slot's distance: NaN if it is UNSEEN or was not reached, but 0 without lengths."""
    if words is None:
        return 0.0
    return math.nan if slot == UNSEEN else as_distance(words, words[slot])


@device_function
def _is_narrow(words: Array) -> bool:
    """Whether they have 32 bits. Unlike `itemsize`, this is a constant to the compiler."""
    return words.dtype.type(u64(2**32)) == 0
