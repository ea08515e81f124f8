"""The named tuples that the community kernels take.

A vertex's link to a community is the weight of its edges to that community. A community's volume is
the sum of its vertices' degrees. A group is a community or, in Leiden, a refined part of one.
"""

from typing import NamedTuple

from gpugraph.runtime.arrays import Array


class Level(NamedTuple):
    """The graph, or a contraction of it. Weights count in whole units, so sums are exact."""

    indptr: Array
    indices: Array  # in any order within a row
    weights: Array  # floats, or empty if all are 1. An entry weighs ceil(weight * 2**shift) units
    degree: Array  # int64 units, with twice those of any edges within the vertex
    longest_row: int
    shift: int = 0


class Partition(NamedTuple):
    """A level's vertices in groups."""

    label: Array  # uint32, per vertex
    volume: Array  # int64, per group


class MoveState(NamedTuple):
    """What changes as a level's vertices move.

    Community v is vertex v's home, where it goes to be alone. It may be empty.
    """

    label: Array  # uint32, per vertex
    volume: Array  # int64, per community
    active: Array  # uint8, per vertex: not 0 if it is to choose again in the next pass
    # Leiden's refinement divides each community, called the parent, into new ones. Its level has no
    # edges between parents. Outside refinement these three are empty.
    parent: Array  # uint32, per vertex
    parent_volume: Array  # int64, per parent
    parent_link: Array  # int64, per community: its link to the rest of its parent


class Plan(NamedTuple):
    """What is fixed for all the passes over one level. Passes count modularity in fixed point."""

    resolution_per_unit: float  # resolution / total degree
    modularity_per_unit: float  # turns a gain in units of weight into that fixed point
    min_gain: int  # a pass that gains no more is the last
    patience: int  # so is one that gains under 1 / patience of what all passes have gained
    batches: int  # in each of the first passes
    salt: int  # for the hashes that deal vertices into batches and break ties


class Proposals(NamedTuple):
    """A list of vertices, and the moves that they have chosen but not yet made. All uint32."""

    vertex: Array
    target: Array  # a community, or NOBODY to stay
    link: Array  # to the target, in the vertex's own scale. Only refinement reads it
