"""What the kernels that find communities are given."""

from typing import NamedTuple

from gpugraph.runtime.arrays import Array


class Level(NamedTuple):
    """A graph whose weights count in whole units, so that sums do not depend on their order."""

    indptr: Array
    indices: Array  # in any order within a row
    weight: Array  # floats, or empty if all are 1. An entry weighs ceil(weight * 2**shift) units
    degree: Array  # int64 units, with twice those of any edges within the vertex
    longest_row: int
    shift: int = 0


class Stored(NamedTuple):
    """Where a kernel can read a level's rows: row v starts at indptr[v] - base.

    If `indptr` is empty, the rows that are wanted lie end to end.
    """

    indptr: Array  # int64
    base: int
    indices: Array
    weight: Array


class Partition(NamedTuple):
    label: Array  # uint32
    volume: Array  # int64, per label: the sum of its degrees


class Moves(NamedTuple):
    """Where the vertices of a level are. Community v is vertex v's home, and may be empty."""

    label: Array  # uint32
    volume: Array  # int64, per community: the sum of its degrees
    woken: Array  # uint8: not 0 if the vertex is due in the next sweep
    # Only in Leiden's refinement, whose level has no edges between parents; otherwise empty.
    parent: Array
    parent_volume: Array
    to_parent: Array  # int64, per community: its links to the rest of its parent


class Plan(NamedTuple):
    """The rules for one level's sweeps."""

    pressure: float  # resolution / total degree
    worth: float  # what one unit of gain adds to a sweep's sum
    least_gain: int  # a sweep that sums to no more is the last
    patience: int  # so is one that sums to this many times less than all so far
    batches: int
    salt: int


class Proposals(NamedTuple):
    """What listed vertices have decided. All uint32."""

    vertex: Array
    target: Array  # NOBODY to stay
    link: Array  # to the target, in the vertex's own scale
