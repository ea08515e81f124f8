"""Sorting many edges into rows. They are dealt into buckets of rows that then sort within cache."""

from typing import NamedTuple

import numpy as np
from numba import get_num_threads

from gpugraph.kernels.csr import entries
from gpugraph.kernels.csr.types import SUM
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import on_cores, shares, threaded, uncounted

BUCKET_BITS = 9  # more buckets are smaller, but dealing then writes to more pages at once
DIGIT_BITS = 11  # a pass's counts must stay in the first-level cache

_merge_run = uncounted(entries.merge_run)


class _Entries(NamedTuple):
    keys: Array  # a tail, and then a head in `head_bits` bits
    weights: Array  # empty if they need not travel


class _Merged(NamedTuple):
    degrees: Array
    columns: Array  # each bucket's, from where the bucket starts
    weights: Array
    outcomes: Array  # of each bucket: its entries, and the first key whose weights differed, or -1


def merge_edges(
    tails: Array, heads: Array, weights: Array, n: int, both_ways: bool, rule: int
) -> tuple[Array, Array, Array, tuple[int, int] | None]:
    """Degrees, columns, weights, and the first edge whose repeats differed. The sort is stable."""
    head_bits = (n - 1).bit_length()
    row_bits, parts = max(head_bits - BUCKET_BITS, 0), shares(len(tails), get_num_threads())
    counts = np.zeros((len(parts), ((n - 1) >> row_bits) + 1), np.int64)
    ends = [(tails[part], heads[part], both_ways, row_bits) for part in parts]
    on_cores(lambda part: _count(*ends[part], counts[part]), len(parts))
    cursors = np.ascontiguousarray(np.cumsum(counts.T).reshape(-1, len(parts)).T - counts)
    bounds = np.append(cursors[0], counts.sum())

    is_even = rule != SUM and (weights == weights[0]).all()
    values, columns = np.empty(bounds[-1], weights.dtype), np.empty(bounds[-1], np.int32)
    # Even weights are written after their bucket is merged, so until then their room is free.
    can_share = is_even and values.itemsize == 8
    keys = values.view(np.int64) if can_share else np.empty(bounds[-1], np.int64)
    dealt = _Entries(keys, values[:0] if is_even else values)
    on_cores(
        lambda part: _deal(*ends[part], head_bits, weights[parts[part]], cursors[part], dealt),
        len(parts),
    )
    degrees, outcomes = np.zeros(n, np.int64), np.empty((len(bounds) - 1, 2), np.int64)
    merged, bits = _Merged(degrees, columns, values, outcomes), (row_bits, head_bits)

    def merge_buckets(part: int) -> None:
        buckets = np.arange(part, len(outcomes), len(parts))  # hubs tend to be neighbours
        room = np.diff(bounds)[buckets].max(initial=0)
        spare = _Entries(*(np.empty_like(array[:room]) for array in dealt))
        digits = np.empty(2**DIGIT_BITS + 1, np.uint64)
        _merge_buckets(dealt, bounds, buckets, *bits, rule, weights[0], spare, digits, merged)

    on_cores(merge_buckets, len(parts))
    filled = 0
    for start, kept in zip(bounds.tolist(), outcomes[:, 0].tolist(), strict=False):
        for array in (columns,) if is_even else (columns, values):
            array[filled : filled + kept] = array[start : start + kept]
        filled += kept
    differing = (divmod(key, 1 << head_bits) for key in outcomes[:, 1].tolist() if key >= 0)
    conflict = next(differing, None)
    if 3 * filled < 2 * len(columns):  # a view would keep the room that the repeats took
        columns, values = columns[:filled].copy(), values[:filled].copy()
    return degrees, columns[:filled], values[:filled], conflict


@threaded
def _count(tails: Array, heads: Array, both_ways: bool, row_bits: int, counts: Array) -> None:
    for edge in range(len(tails)):
        counts[tails[edge] >> row_bits] += 1
        counts[heads[edge] >> row_bits] += both_ways & (tails[edge] != heads[edge])


@threaded
def _deal(
    tails: Array,
    heads: Array,
    both_ways: bool,
    row_bits: int,
    head_bits: int,
    weights: Array,
    cursors: Array,
    dealt: _Entries,
) -> None:
    keys, values = dealt
    for edge in range(len(tails)):
        tail, head = np.int64(tails[edge]), np.int64(heads[edge])
        for _ in range(1 + (both_ways & (tail != head))):
            bucket = np.uint64(tail >> row_bits)
            at = np.uint64(cursors[bucket])
            cursors[bucket] += 1
            keys[at] = tail << head_bits | head
            if len(values):
                values[at] = weights[edge]
            tail, head = head, tail


@threaded
def _merge_buckets(
    dealt: _Entries,
    bounds: Array,
    buckets: Array,
    row_bits: int,
    head_bits: int,
    rule: int,
    even_weight: float,
    spare: _Entries,
    digits: Array,
    merged: _Merged,
) -> None:
    for at in range(len(buckets)):
        first, end = bounds[buckets[at]], bounds[buckets[at] + 1]
        ordered = _Entries(dealt.keys[first:end], dealt.weights[first:end])
        other = _Entries(spare.keys[: end - first], spare.weights[: end - first])
        for shift in range(0, row_bits + head_bits, DIGIT_BITS):
            _sort_by_digit(ordered, shift, digits, other)
            ordered, other = other, ordered
        outcome = _merge(ordered, first, head_bits, rule, merged)
        for entry in range(first, first if len(dealt.weights) else end):
            merged.weights[entry] = even_weight
        merged.outcomes[buckets[at], 0], merged.outcomes[buckets[at], 1] = outcome


@uncounted
def _sort_by_digit(given: _Entries, shift: int, cursors: Array, ordered: _Entries) -> None:
    (keys, weights), (new_keys, new_weights), mask = given, ordered, 2**DIGIT_BITS - 1
    for digit in range(len(cursors)):
        cursors[digit] = 0
    for entry in range(len(keys)):
        cursors[(keys[entry] >> shift & mask) + 1] += np.uint64(1)
    for digit in range(mask):
        cursors[digit + 1] += cursors[digit]
    for entry in range(len(keys)):
        digit = keys[entry] >> shift & mask
        at = cursors[digit]
        cursors[digit], new_keys[at] = at + np.uint64(1), keys[entry]
        if len(weights):
            new_weights[at] = weights[entry]


@uncounted
def _merge(
    ordered: _Entries, first: int, head_bits: int, rule: int, merged: _Merged
) -> tuple[int, int]:
    (keys, weights), filled, conflict, start = ordered, first, -1, 0
    for end in range(1, len(keys) + 1):
        key = keys[end - 1]
        if end < len(keys) and keys[end] == key:
            continue
        if len(weights):
            merged.weights[filled], differed = _merge_run(weights, start, end, rule)
            conflict = key if differed and conflict < 0 else conflict
        merged.columns[filled] = key & ((1 << head_bits) - 1)
        merged.degrees[key >> head_bits] += 1
        filled, start = filled + 1, end
    return filled - first, conflict
