"""Sorting many edges into rows on the host's cores, and merging the repeated ones.

A counting sort scatters the edges into buckets of consecutive rows. Each bucket is then radix
sorted by one thread, within its cache. Both sorts are stable, so repeats add up in the order given.
"""

from typing import NamedTuple

import numpy as np

from gpugraph.kernels.csr import entries
from gpugraph.kernels.csr.types import SUM, MergedRows
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import threaded, uncounted

BUCKET_BITS = 9  # more buckets are smaller, but scattering then writes to more pages at once
DIGIT_BITS = 11  # more mean fewer passes, but a pass's counts must stay in the first-level cache

_NO_CONFLICT = -1
_N_ENTRIES, _CONFLICT = range(2)  # the columns of `_Output.outcomes`

_merge_run = uncounted(entries.merge_run)


class _Entries(NamedTuple):
    keys: Array  # a tail, and then a head in `head_bits` bits
    weights: Array  # empty if all are the same, and so need not be sorted


class _Output(NamedTuple):
    """A bucket's merged entries begin where the bucket does, so repeats leave gaps."""

    degrees: Array
    indices: Array
    weights: Array
    outcomes: Array  # per bucket: how many entries remain, and the first key whose weights differed


def merge_edges(
    tails: Array, heads: Array, weights: Array, n: int, both_ways: bool, rule: int
) -> MergedRows:
    head_bits = (n - 1).bit_length()
    row_bits = max(head_bits - BUCKET_BITS, 0)  # a bucket holds 2**row_bits rows
    n_buckets = ((n - 1) >> row_bits) + 1
    n_threads = cores.count()
    own_edges = cores.shares(len(tails), n_threads)
    counts = np.zeros((n_threads, n_buckets), np.int64)

    def count(thread: int) -> None:
        own = own_edges[thread]
        _count(tails[own], heads[own], both_ways, row_bits, counts[thread])

    cores.per_part(count, n_threads)
    # Where each thread writes in each bucket: after the threads before it.
    cursors = np.ascontiguousarray(np.cumsum(counts.T).reshape(-1, n_threads).T - counts)
    bounds = np.append(cursors[0], counts.sum())

    is_uniform = rule != SUM and (weights == weights[0]).all()
    output = _Output(
        degrees=np.zeros(n, np.int64),
        indices=np.empty(bounds[-1], np.int32),
        weights=np.empty(bounds[-1], weights.dtype),
        outcomes=np.empty((n_buckets, 2), np.int64),
    )
    # Uniform weights are written after their bucket is merged, so until then keys can lie there.
    can_overlay = is_uniform and weights.itemsize == np.dtype(np.int64).itemsize
    keys = output.weights.view(np.int64) if can_overlay else np.empty(bounds[-1], np.int64)
    bucketed = _Entries(keys, output.weights[:0] if is_uniform else output.weights)

    def scatter(thread: int) -> None:
        own = own_edges[thread]
        edges = tails[own], heads[own], weights[own]
        _scatter(*edges, both_ways, row_bits, head_bits, cursors[thread], bucketed)

    def merge_buckets(thread: int) -> None:
        buckets = np.arange(thread, n_buckets, n_threads)  # large buckets tend to be neighbours
        largest = np.diff(bounds)[buckets].max(initial=0)
        spare = _Entries(*(np.empty_like(array[:largest]) for array in bucketed))
        digits = np.empty(2**DIGIT_BITS + 1, np.uint64)
        _merge_buckets(
            bucketed, bounds, buckets, row_bits, head_bits, rule, weights[0], spare, digits, output
        )

    cores.per_part(scatter, n_threads)
    cores.per_part(merge_buckets, n_threads)
    indices, merged_weights = _close_gaps(output, bounds, is_uniform)
    return MergedRows(output.degrees, indices, merged_weights, _first_conflict(output, head_bits))


def _close_gaps(output: _Output, bounds: Array, is_uniform: bool) -> tuple[Array, Array]:
    """The indices and weights of all the buckets, moved up to lie end to end."""
    indices, weights = output.indices, output.weights
    lengths = output.outcomes[:, _N_ENTRIES]
    filled = 0
    for start, length in zip(bounds[:-1].tolist(), lengths.tolist(), strict=True):
        for array in (indices,) if is_uniform else (indices, weights):
            array[filled : filled + length] = array[start : start + length]
        filled += length
    if 3 * filled < 2 * len(indices):  # a view would keep the memory that the repeats took
        return indices[:filled].copy(), weights[:filled].copy()
    return indices[:filled], weights[:filled]


def _first_conflict(output: _Output, head_bits: int) -> tuple[int, int] | None:
    for key in output.outcomes[:, _CONFLICT].tolist():
        if key != _NO_CONFLICT:
            return divmod(key, 1 << head_bits)
    return None


@threaded
def _count(tails: Array, heads: Array, both_ways: bool, row_bits: int, counts: Array) -> None:
    for edge in range(len(tails)):
        counts[tails[edge] >> row_bits] += 1
        counts[heads[edge] >> row_bits] += both_ways & (tails[edge] != heads[edge])


@threaded
def _scatter(
    tails: Array,
    heads: Array,
    weights: Array,
    both_ways: bool,
    row_bits: int,
    head_bits: int,
    cursors: Array,
    bucketed: _Entries,
) -> None:
    """Append each edge to its tail's bucket, and then perhaps its mirror."""
    for edge in range(len(tails)):
        tail, head = np.int64(tails[edge]), np.int64(heads[edge])
        for _ in range(1 + (both_ways & (tail != head))):
            bucket = np.uint64(tail >> row_bits)
            at = np.uint64(cursors[bucket])
            cursors[bucket] += 1
            bucketed.keys[at] = tail << head_bits | head
            if len(bucketed.weights):
                bucketed.weights[at] = weights[edge]
            tail, head = head, tail


@threaded
def _merge_buckets(
    bucketed: _Entries,
    bounds: Array,
    buckets: Array,
    row_bits: int,
    head_bits: int,
    rule: int,
    uniform_weight: float,
    spare: _Entries,
    digits: Array,
    output: _Output,
) -> None:
    """Sort and merge each of `buckets`. A sort's passes alternate between a bucket and `spare`."""
    for at in range(len(buckets)):
        bucket = buckets[at]
        start, end = bounds[bucket], bounds[bucket + 1]
        source = _Entries(bucketed.keys[start:end], bucketed.weights[start:end])
        target = _Entries(spare.keys[: end - start], spare.weights[: end - start])
        for shift in range(0, row_bits + head_bits, DIGIT_BITS):
            _sort_by_digit(source, shift, digits, target)
            source, target = target, source
        n_entries, conflict = _merge_repeats(source, start, head_bits, rule, output)
        if not len(bucketed.weights):
            for entry in range(start, end):
                output.weights[entry] = uniform_weight
        output.outcomes[bucket, _N_ENTRIES] = n_entries
        output.outcomes[bucket, _CONFLICT] = conflict


@uncounted
def _sort_by_digit(source: _Entries, shift: int, cursors: Array, target: _Entries) -> None:
    """One pass of a radix sort: a counting sort by the DIGIT_BITS bits above `shift`."""
    keys, weights = source
    mask = 2**DIGIT_BITS - 1
    for digit in range(len(cursors)):
        cursors[digit] = 0
    for entry in range(len(keys)):
        cursors[(keys[entry] >> shift & mask) + 1] += np.uint64(1)
    for digit in range(mask):
        cursors[digit + 1] += cursors[digit]
    for entry in range(len(keys)):
        key = keys[entry]
        digit = key >> shift & mask
        at = cursors[digit]
        cursors[digit] = at + np.uint64(1)
        target.keys[at] = key
        if len(weights):
            target.weights[at] = weights[entry]


@uncounted
def _merge_repeats(
    ordered: _Entries, first: int, head_bits: int, rule: int, output: _Output
) -> tuple[int, int]:
    """Write an entry for each run of equal keys, from `first` on, and return the outcome."""
    keys, weights = ordered
    filled = first
    conflict = _NO_CONFLICT
    start = 0
    for end in range(1, len(keys) + 1):
        key = keys[end - 1]
        if end < len(keys) and keys[end] == key:
            continue
        if len(weights):
            output.weights[filled], differed = _merge_run(weights, start, end, rule)
            conflict = key if differed and conflict == _NO_CONFLICT else conflict
        output.indices[filled] = key & ((1 << head_bits) - 1)
        output.degrees[key >> head_bits] += 1
        filled += 1
        start = end
    return filled - first, conflict
