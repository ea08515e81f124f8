"""The named tuples that the community kernels take.

A vertex's link to a community is the weight of its edges to that community. A group is a community
or, in Leiden, a refined part of one.

Every objective is the weight inside the groups, less a penalty on their volumes. A group's volume
is the sum of its vertices', and has an int64 in each of a few columns:

    modularity            degree
    directed modularity   out-degree, in-degree
    constant Potts model  node weight
    multiplex modularity  each layer's columns
    label propagation     none

An array of volumes is flat, with all the columns of one vertex or group together.
"""

from typing import NamedTuple

from gpugraph.runtime.arrays import Array


class Level(NamedTuple):
    """The graph, or a contraction of it. Weights count in whole units, so sums are exact.

    It is symmetric: a directed graph's arcs are listed both ways.
    """

    indptr: Array
    indices: Array  # in any order within a row, which may name a neighbour more than once
    weights: Array  # floats, or empty if all are 1. An entry weighs ceil(weight * 2**shift) units
    degree: Array  # int64 units, with twice those of any edges within the vertex
    longest_row: int
    shift: int = 0


class Terms(NamedTuple):
    """The form of the penalty. All groups' `expected_share`s add up to at most 1.

    expected share  =  sum over columns k of  coefficient[k] * volume[k] * volume[partner of k]
    """

    coefficient: Array  # float64, per column
    paired: int  # so many columns come first, as partners in twos. Any other is its own partner


class Partition(NamedTuple):
    """A level's vertices in groups."""

    label: Array  # uint32, per vertex, and below `n_groups`
    volume: Array  # per group
    n_groups: int


class MoveState(NamedTuple):
    """What changes as a level's vertices move, and what confines them.

    Community v is vertex v's home, where it goes to be alone. It may be empty.
    """

    label: Array  # uint32, per vertex
    volume: Array  # per community
    active: Array  # uint8, per vertex: not 0 if it is to choose again in the next pass
    vertex_volume: Array
    # uint8, per vertex, or empty. If not, these vertices never move, and nobody may join a home.
    is_fixed: Array
    inflow: Array  # int64 zeros, per community, if `commits` must admit moves; or else empty
    # Leiden's refinement divides each community, called the parent, into new ones. Its level has no
    # edges between parents. Outside refinement these three are empty.
    parent: Array  # uint32, per vertex
    parent_volume: Array  # per parent
    parent_link: Array  # int64, per community: its link to the rest of its parent

    @classmethod
    def unconfined(
        cls, label: Array, volume: Array, active: Array, vertex_volume: Array
    ) -> "MoveState":
        """A state with no fixed vertices, no admission and no parents."""
        no_sums = volume[:0]
        no_parents = label[:0], no_sums, no_sums
        return cls(label, volume, active, vertex_volume, active[:0], no_sums, *no_parents)


class Plan(NamedTuple):
    """What is fixed for all the passes over one level. Passes count their gain in fixed point."""

    terms: Terms
    penalty_per_share: float  # in units of weight
    gain_per_unit: float  # turns a gain in units of weight into that fixed point
    min_gain: int  # a pass that gains no more is the last
    patience: int  # unless it is 0, so is one with under 1 / patience of all passes' gain
    batches: int  # in each of the first passes
    doublings: int  # how often later passes double that
    crowded_passes: int  # in the first so many, so many vertices move that all choose again
    # Unless it is 0, a vertex in refinement whose link to its parent is so many times its penalty
    # there chooses by links alone. That spares it looking up any volume.
    free_margin: int
    salt: int  # for the hashes that deal vertices into batches and break ties


class Proposals(NamedTuple):
    """A list of vertices, and the moves that they have chosen but not yet made. All uint32."""

    vertex: Array
    target: Array  # a community, or NOBODY to stay
    # In the vertex's own scale: its link to the target in refinement, and otherwise its gain. Only
    # refinement and admission read it.
    amount: Array
