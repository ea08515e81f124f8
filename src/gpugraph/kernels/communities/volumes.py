"""The penalty on volumes, whatever their columns. Scalar logic, compiled for both devices.

No rounded product feeds a floating-point sum, so a compiler that fuses the two changes nothing.
Loops over columns can end early, which also keeps a compiler from unrolling them.
"""

from numpy import float32 as f32
from numpy import float64 as f64
from numpy import int64 as i64
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.communities.types import MoveState, Plan, Terms
from gpugraph.kernels.primitives.types import Flag, Integer, Number
from gpugraph.runtime.arrays import Array

SHARE_BITS = 62  # expected shares add up to at most 1, which must fit an int64
MAX_PENALTY = 2.0**31  # more than any link, in a vertex's own scale
MAX_UNITS = 2.0**63  # more than any link, in units of weight


def columns(terms: Terms) -> Integer:
    return u32(len(terms.coefficient))


def place(terms: Terms, owner: Integer, column: Integer) -> Integer:
    """Where an array of volumes has that column of a vertex or a group."""
    return u64(owner) * u64(columns(terms)) + u64(column)


def partner(terms: Terms, column: Integer) -> Integer:
    return u32(column ^ 1) if column < terms.paired else u32(column)


def expected_share(terms: Terms, volume: Array, group: Integer) -> Integer:
    """In whole units of 2**-SHARE_BITS, which add up exactly."""
    total = i64(0)
    for column in range(columns(terms)):
        own = f64(volume[place(terms, group, column)])
        other = f64(volume[place(terms, group, partner(terms, u32(column)))])
        total += i64(terms.coefficient[column] * own * other * 2.0**SHARE_BITS)
    return total


def penalty_rate(
    state: MoveState, plan: Plan, vertex: Integer, scale: Number, column: Integer
) -> Number:
    """What the vertex pays, in its own scale, for each unit that it joins in this column."""
    terms = plan.terms
    if column >= columns(terms):
        return f32(0)
    own = f64(state.vertex_volume[place(terms, vertex, partner(terms, column))])
    rate = own * f64(scale) * terms.coefficient[column] * plan.penalty_per_share
    return f32(min(rate, MAX_PENALTY))


def penalty(rate: Number, volume: Integer) -> Integer:
    return i64(u32(min(f32(rate * f32(volume)), f32(MAX_PENALTY))))


def first_column(terms: Terms, volume: Array, owner: Integer) -> Integer:
    """Most objectives have no other, so kernels load this one early. It is 0 if there is none."""
    return volume[place(terms, owner, 0)] if columns(terms) else i64(0)


def later_penalties(
    state: MoveState, plan: Plan, vertex: Integer, scale: Number, community: Integer, is_own: bool
) -> Integer:
    """What the vertex pays for the community's other members, in all columns but the first."""
    total = i64(0)
    column = u32(1)
    while column < columns(plan.terms) and total < i64(MAX_PENALTY):
        volume = state.volume[place(plan.terms, community, column)]
        if is_own:
            volume -= state.vertex_volume[place(plan.terms, vertex, column)]
        total += penalty(penalty_rate(state, plan, vertex, scale, column), volume)
        column = u32(column + 1)
    return total


def has_no_guests(state: MoveState, terms: Terms, vertex: Integer) -> Flag:
    """Whether the vertex's home holds no other. Any that has an edge has some volume."""
    is_at_home = state.label[vertex] == vertex
    column = u32(0)
    while column < columns(terms):
        at = place(terms, vertex, column)
        if state.volume[at] != (state.vertex_volume[at] if is_at_home else 0):
            return False
        column = u32(column + 1)
    return True


def is_well_connected(state: MoveState, plan: Plan, community: Integer, margin: int) -> Flag:
    """In refinement: whether its link to the rest of its parent is `margin` times its penalty.

    If the margin is 1, parting `community` from its parent would gain nothing.
    """
    terms = plan.terms
    parent = state.parent[community]
    link = f64(state.parent_link[community])
    expected = 0.0
    column = u32(0)
    while column < columns(terms) and link >= margin * expected:
        own = state.volume[place(terms, community, partner(terms, column))]
        whole = state.parent_volume[place(terms, parent, column)]
        rest = whole - state.volume[place(terms, community, column)]
        share = terms.coefficient[column] * f64(own) * f64(rest)
        expected += min(share * plan.penalty_per_share, MAX_UNITS)
        column = u32(column + 1)
    return link >= margin * expected
