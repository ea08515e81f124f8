"""The labels of searches that move in step, which is where hops and lengths differ.

By length, a label is the bits of one search's distance. By hops, `lengths` is None and a label has
a bit for each of 32 searches, which is set once that search has arrived.
"""

from __future__ import annotations

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.distances.cuda.levels import Levels
from gpugraph.kernels.primitives.cuda.warp import ALL_LANES, WARP, ballot, lane, team_max
from gpugraph.kernels.primitives.types import Integer, Number
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function


@device_function
def _as_label(labels: Array, lengths: Array, distance: Number) -> Integer:
    """The distance's bits. Floats that are not negative sort as their bits do."""
    return lengths.dtype.type(distance).view(labels.dtype.type)


@device_function
def _as_distance(labels: Array, lengths: Array, label: Integer) -> Number:
    return labels.dtype.type(label).view(lengths.dtype.type)


@device_function
def _along(labels: Array, lengths: Array, label: Integer, length: Number) -> Integer:
    return _as_label(labels, lengths, _as_distance(labels, lengths, label) + length)


@device_function
def first_label(labels: Array, lengths: Array, n_sources: int) -> Integer:
    if lengths is None:
        n_bits = u32((n_sources + WARP - 1 - i64(lane())) // WARP)
        return u32(u64(0xFFFFFFFF) << u64(n_bits))
    return _as_label(labels, lengths, np.inf if lane() < n_sources else 0.0)


@device_function
def set_seen(levels: Levels | None, cell: Integer, label: Integer) -> None:
    if levels is not None:
        levels.seen[cell] = label


@device_function
def set_source(labels: Array, lengths: Array, cell: Integer, search: Integer) -> None:
    if lengths is None:
        cuda.atomic.or_(labels, cell, u32(u32(1) << u32(search // WARP)))
    else:
        labels[cell] = 0


@device_function
def label_to_beat(labels: Array, lengths: Array, label: Integer, cutoff: float) -> Integer:
    """The label that an offer must beat: at most the first one past the cutoff."""
    if lengths is None:
        return label
    return min(label, labels.dtype.type(_as_label(labels, lengths, cutoff) + u32(1)))


@device_function
def worst_label(labels: Array, lengths: Array, label: Integer) -> Integer:
    """0 if none of the vertex's labels can improve. By length, it is the largest of them."""
    if lengths is None:
        return ballot(label != u32(0xFFFFFFFF))
    return _as_label(labels, lengths, team_max(_as_distance(labels, lengths, label), WARP))


@device_function
def edge_length(lengths: Array, edge: Integer, end: Integer) -> Number:
    if lengths is None:
        return np.float32(0)  # which widens no other type
    return lengths[edge] if edge < end else lengths.dtype.type(0)


@device_function
def is_useful(labels: Array, lengths: Array, news: Integer, length: Number, worst: Integer) -> bool:
    """Whether a neighbour's news could improve a label. By length, no news reads as NaN."""
    if lengths is None:
        return news == 0
    return _along(labels, lengths, news, length) < worst


@device_function
def sent_label(labels: Array, levels: Levels | None, cell: Integer) -> Integer:
    """What a neighbour offers. A distance may be from this round, but a level may not."""
    if levels is None:
        return labels[cell]
    return _seen_at(levels, cell)


@device_function
def _seen_at(levels: Levels | None, cell: Integer) -> Integer:
    if levels is None:
        return u32(0)
    return levels.seen[cell]


@device_function
def merged(
    labels: Array, lengths: Array, best: Integer, sent: Integer, length: Number, owner: Integer
) -> Integer:
    """The better of `best` and what is sent along the edge whose length the lane `owner` has."""
    if lengths is None:
        return u32(best | sent)
    return min(best, _along(labels, lengths, sent, cuda.shfl_sync(ALL_LANES, length, owner)))


@device_function
def publish(
    labels: Array,
    lengths: Array,
    fresh_news: Array,
    vertex: Integer,
    cell: Integer,
    label: Integer,
    is_new: bool,
) -> None:
    """Store the labels that changed. A hub's other pieces may be doing so too."""
    if lengths is None:
        if is_new:
            cuda.atomic.or_(labels, cell, label)
            fresh_news[vertex] = 0
    else:
        own = _as_distance(labels, lengths, label) if is_new else np.float32(np.inf)
        news = _as_label(labels, lengths, -team_max(-own, WARP))
        if is_new:
            cuda.atomic.min(labels, cell, label)
        if lane() == 0:
            cuda.atomic.min(fresh_news, vertex, news)
