"""When a vertex moves, and where to. Scalar logic, compiled for both devices.

    gain of joining c  =  link(v, c) - penalty
    penalty            =  resolution * degree(v) * volume(c) / total degree

A vertex counts in its own scale, in which its degree is just under 2**ROW_BITS, so links add up in
32 bits. Each neighbouring community makes it an offer, an int64 with the gain in the high half, so
the best community is a plain maximum.

No rounded product feeds a floating-point sum, so a compiler that fuses the two changes nothing.
"""

from math import ceil, frexp, ldexp
from typing import NamedTuple

from numpy import float32 as f32
from numpy import float64 as f64
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities.types import Level, MoveState, Plan
from gpugraph.kernels.primitives.hashing import GOLDEN, GOLDEN_INVERSE, below, scrambled
from gpugraph.kernels.primitives.types import NOBODY, Flag, Integer, Number
from gpugraph.runtime.arrays import Array

ROW_BITS = 30  # a row's links still fit 32 bits when each has been rounded up
SQUARE_BITS = 62  # squared shares add up to at most 1, which must fit an int64
HEADROOM_BITS = 2  # in contraction's sums, likewise for rounding up
MAX_PENALTY = 2.0**31  # more than any link
BATCHES = 8  # more waste fewer moves, but each costs a GPU two barriers
MAX_PASSES = 32  # over one level; later ones would gain too little to repay their time
# Slow convergence means that neighbours undo each other's moves, which more batches cure.
PASSES_PER_DOUBLING = 4
MAX_DOUBLINGS = 2


class Batch(NamedTuple):
    """One batch of one pass. Its vertices all choose before any of them moves."""

    salt: Integer  # the pass's own
    per_pass: Integer  # how many batches the pass has
    number: Integer


class Mover(NamedTuple):
    """A vertex that is choosing its community."""

    vertex: Integer
    community: Integer  # where it is
    scale: Number  # from units of weight to its own scale
    penalty_rate: Number  # for each unit of volume that it joins
    own_penalty: Integer  # for the rest of its community


class Decision(NamedTuple):
    """A vertex's choice. With a gain but no target, it waits and chooses again in the next pass."""

    target: Integer  # a community, or NOBODY
    link: Integer  # to the target, in the vertex's own scale
    gain: Integer  # of modularity, in the plan's fixed point


# Passes and batches


def batch_at(plan: Plan, pass_number: int, batch_number: int) -> Batch:
    salt = scrambled(u32(plan.salt + pass_number))
    per_pass = plan.batches << min(pass_number // PASSES_PER_DOUBLING, MAX_DOUBLINGS)
    return Batch(salt, u32(per_pass), u32(batch_number))


def batch_number_of(batch: Batch, vertex: Integer) -> Integer:
    """The vertex's batch, in the pass to which `batch` belongs."""
    return below(scrambled(u32(vertex ^ batch.salt)), batch.per_pass)


def stamp_of(batch_number: Integer) -> Integer:
    """What a batch writes to `active`.

    Once a vertex has chosen, any stamp but its own batch's is cleared, as it has seen those moves.
    """
    return u32(batch_number % 255 + 1)


def has_converged(plan: Plan, gain: Integer, total_gain: Integer) -> Flag:
    """Whether a pass with this gain is the level's last. `total_gain` includes it."""
    return gain <= plan.min_gain or gain * plan.patience < total_gain


# Weights


def units(level: Level, entry: Integer) -> Integer:
    """The entry's weight, in whole units."""
    if not len(level.weights):
        return i64(1)
    return i64(ceil(ldexp(f64(level.weights[entry]), level.shift)))


def scale_for(degree: Integer, bits: int) -> Number:
    """The power of two that brings `degree` just under 2**bits."""
    return f32(ldexp(1.0, bits - frexp(f64(degree))[1]))


def scaled_weight(level: Level, entry: Integer, scale: Number) -> Integer:
    """The entry's weight times `scale`, rounded up so that no edge is lost. The shift must be 0."""
    return ceil(level.weights[entry] * scale if len(level.weights) else scale)


# Choosing a community


def penalty(rate: Number, volume: Integer) -> Integer:
    return i64(u32(min(f32(rate * f32(volume)), f32(MAX_PENALTY))))


def mover_at(level: Level, state: MoveState, plan: Plan, vertex: Integer) -> Mover:
    degree = level.degree[vertex]
    community = state.label[vertex]
    scale = scale_for(degree, ROW_BITS)
    rate = f32(min(f64(degree) * f64(scale) * plan.resolution_per_unit, MAX_PENALTY))
    return Mover(vertex, community, scale, rate, penalty(rate, state.volume[community] - degree))


def is_refining(state: MoveState) -> bool:
    return len(state.parent) > 0


def is_alone(level: Level, state: MoveState, vertex: Integer) -> Flag:
    """Whether the vertex is at home, and nobody has joined it."""
    return state.label[vertex] == vertex and state.volume[vertex] == level.degree[vertex]


def is_well_connected(state: MoveState, plan: Plan, community: Integer) -> Flag:
    """Whether parting `community` from its parent would not raise modularity."""
    volume = state.volume[community]
    rest = state.parent_volume[state.parent[community]] - volume
    return f64(state.parent_link[community]) >= plan.resolution_per_unit * f64(volume) * f64(rest)


def may_move(level: Level, state: MoveState, plan: Plan, vertex: Integer) -> Flag:
    """Any vertex may, but in refinement only one that is alone and well connected."""
    if not is_refining(state):
        return True
    return is_alone(level, state, vertex) and is_well_connected(state, plan, vertex)


def staying_gain(mover: Mover, own_link: Integer) -> Integer:
    """The gain of the mover's own community, which an offer must beat."""
    return i64(own_link) - mover.own_penalty


def offer_of(
    batch: Batch, mover: Mover, community: Integer, link: Integer, volume: Integer
) -> Integer:
    """The gain, above a reversible hash of the community that breaks ties; or 0 for no gain."""
    gain = i64(link) - penalty(mover.penalty_rate, volume)
    return gain << 32 | i64(u32(u32(community ^ batch.salt) * u32(GOLDEN))) if gain > 0 else i64(0)


def no_move() -> Decision:
    return Decision(u32(NOBODY), u32(0), i64(0))


def decide(
    level: Level,
    state: MoveState,
    plan: Plan,
    batch: Batch,
    mover: Mover,
    own_link: Integer,
    offer: Integer,
) -> Decision:
    """Whether to take the best offer or, if there is none, to leave for an empty home."""
    vertex = mover.vertex
    offered = offer >> 32
    staying = staying_gain(mover, own_link)
    if offered <= staying or (offer == 0 and state.volume[vertex] != 0):
        return no_move()
    gain = i64(f64(offered - staying) / f64(mover.scale) * plan.modularity_per_unit) + 1
    if offer == 0:
        return Decision(u32(vertex), u32(0), gain)
    target = u32(u32(u32(offer & 0xFFFFFFFF) * u32(GOLDEN_INVERSE)) ^ batch.salt)
    if is_refining(state) and not is_well_connected(state, plan, target):
        return no_move()
    if must_wait(level, state, batch, vertex, target):
        return Decision(u32(NOBODY), u32(0), gain)
    return Decision(target, u32(offered + penalty(mover.penalty_rate, state.volume[target])), gain)


def must_wait(
    level: Level, state: MoveState, batch: Batch, vertex: Integer, target: Integer
) -> Flag:
    """Whether to wait, because the target is one vertex that may leave in this same batch.

    Of two lone vertices the lower waits, so they do not swap. In refinement both do, since a
    community must never lose the vertex that holds it together.
    """
    if batch_number_of(batch, target) != batch.number or target >= len(state.label):
        return False
    gives_way = is_refining(state) or (vertex < target and is_alone(level, state, vertex))
    return gives_way and is_alone(level, state, target)


def parent_link_change(level: Level, state: MoveState, vertex: Integer, link: Integer) -> Integer:
    """In refinement: what a vertex adds to the `parent_link` of the community that it joins."""
    scale = scale_for(level.degree[vertex], ROW_BITS)
    return state.parent_link[vertex] - 2 * i64(f64(link) / f64(scale))


# Numbering, scoring and contracting groups


def have_same_pair(label: Array, second_label: Array, item: Integer, other: Integer) -> Flag:
    return label[item] == label[other] and second_label[item] == second_label[other]


def squared_share(volume: Integer, total_degree: int) -> Integer:
    """(volume / total_degree)**2 in whole units of 2**-SQUARE_BITS, which add up exactly."""
    share = f64(volume) / f64(total_degree)
    return i64(share * share * 2.0**SQUARE_BITS)


def sum_bits(groups: int) -> int:
    """The bits that a group's number leaves free for a sum, in a positive int64."""
    return 63 - frexp(f64(groups))[1]


def contraction_scale(volume: Integer, bits: int) -> Number:
    """The scale in which all the links of a group with this volume fit in so many bits."""
    return scale_for(volume, bits - HEADROOM_BITS)
