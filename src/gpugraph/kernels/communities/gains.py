"""When a vertex moves, and where to. Scalar logic, compiled for both devices.

    gain of joining c  =  link(v, c) - the penalty on the volumes of v and c together

A vertex counts in its own scale, in which its degree is just under 2**ROW_BITS, so links add up in
32 bits. Each neighbouring community makes it an offer, an int64 with the gain in the high half, so
the best community is a plain maximum.
"""

from math import ceil, frexp, ldexp
from typing import NamedTuple

from numpy import float32 as f32
from numpy import float64 as f64
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities.types import Level, MoveState, Plan
from gpugraph.kernels.communities.volumes import (
    first_column,
    has_no_guests,
    is_well_connected,
    later_penalties,
    penalty,
    penalty_rate,
)
from gpugraph.kernels.primitives.hashing import GOLDEN, GOLDEN_INVERSE, below, scrambled
from gpugraph.kernels.primitives.types import NOBODY, Flag, Integer, Number
from gpugraph.runtime.arrays import Array

ROW_BITS = 30  # a row's links still fit 32 bits when each has been rounded up
HEADROOM_BITS = 2  # in contraction's sums, likewise for rounding up
GAIN_UNITS = 2**46  # in a score of 1; the sum of all passes must still fit an int64
# While a dense level's communities are tiny, a smaller penalty is no reason to leave one. So a
# vertex need not look up the volumes of the many to which it has the same link as to its own.
MIN_OWN_PENALTY = 1 << (ROW_BITS - 16)
BATCHES = 8  # more waste fewer moves, but each costs a GPU two barriers
MAX_PASSES = 32  # over one level; later ones would gain too little to repay their time
# Slow convergence means that neighbours undo each other's moves, which more batches cure.
PASSES_PER_DOUBLING = 4
MAX_DOUBLINGS = 2
STAMPS = 255  # that fit a uint8, beside 0


class Batch(NamedTuple):
    """One batch of one pass. Its vertices all choose before any of them moves."""

    salt: Integer  # the pass's own
    per_pass: Integer  # how many batches the pass has
    number: Integer
    is_crowded: Flag  # if so, every vertex chooses again, and none need activate its neighbours


class Mover(NamedTuple):
    """A vertex that is choosing its community."""

    vertex: Integer
    community: Integer  # where it is
    scale: Number  # from units of weight to its own scale
    penalty_rate: Number  # for each unit of volume that it joins, in the first column
    own_penalty: Integer  # for the rest of its community
    is_free: Flag  # if so, it pays no penalty for joining
    salt: Integer  # breaks its ties


class Decision(NamedTuple):
    """A vertex's choice. With a gain but no target, it waits and chooses again in the next pass."""

    target: Integer  # a community, or NOBODY
    amount: Integer  # see `Proposals`
    gain: Integer  # in the plan's fixed point


# Passes and batches


def batch_at(plan: Plan, pass_number: int, batch_number: int) -> Batch:
    salt = scrambled(u32(plan.salt + pass_number))
    per_pass = plan.batches << min(pass_number // PASSES_PER_DOUBLING, plan.doublings)
    return Batch(salt, u32(per_pass), u32(batch_number), pass_number < plan.crowded_passes)


def batch_number_of(batch: Batch, vertex: Integer) -> Integer:
    """The vertex's batch, in the pass to which `batch` belongs."""
    return below(scrambled(u32(vertex ^ batch.salt)), batch.per_pass)


def stamp_of(batch_number: Integer) -> Integer:
    """What a batch writes to `active`.

    Once a vertex has chosen, any stamp but its own batch's is cleared, as it has seen those moves.
    That needs a stamp for each batch, so with more batches than STAMPS, none is cleared.
    """
    return u32(batch_number % STAMPS + 1)


def has_converged(plan: Plan, gain: Integer, total_gain: Integer) -> Flag:
    """Whether a pass with this gain is the level's last. `total_gain` includes it."""
    return gain <= plan.min_gain or (plan.patience > 0 and gain * plan.patience < total_gain)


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


def mover_at(level: Level, state: MoveState, plan: Plan, batch: Batch, vertex: Integer) -> Mover:
    community = state.label[vertex]
    degree = level.degree[vertex]
    others = first_column(plan.terms, state.volume, community)
    others -= first_column(plan.terms, state.vertex_volume, vertex)
    scale = scale_for(degree, ROW_BITS)
    rate = penalty_rate(state, plan, vertex, scale, 0)
    own_penalty = penalty(rate, others)
    own_penalty += later_penalties(state, plan, vertex, scale, community, True)
    if plan.crowded_passes and own_penalty < MIN_OWN_PENALTY:
        own_penalty = i64(0)
    is_free = plan.free_margin > 0 and is_well_connected(state, plan, vertex, plan.free_margin)
    salt = scrambled(u32(vertex + batch.salt))  # with one for all, a label could flood the graph
    return Mover(vertex, community, scale, rate, own_penalty, is_free, salt)


def is_refining(state: MoveState) -> bool:
    return len(state.parent) > 0


def needs_amounts(state: MoveState) -> bool:
    return is_refining(state) or len(state.inflow) > 0


def is_alone(state: MoveState, plan: Plan, vertex: Integer) -> Flag:
    """Whether the vertex is at home, and nobody has joined it."""
    return state.label[vertex] == vertex and has_no_guests(state, plan.terms, vertex)


def may_move(state: MoveState, plan: Plan, vertex: Integer) -> Flag:
    """Any vertex that is not fixed; but in refinement only one that is alone and well connected."""
    if not is_refining(state):
        return not len(state.is_fixed) or state.is_fixed[vertex] == 0
    return is_alone(state, plan, vertex) and is_well_connected(state, plan, vertex, 1)


def staying_gain(mover: Mover, own_link: Integer) -> Integer:
    """The gain of the mover's own community, which an offer must beat."""
    return i64(own_link) - mover.own_penalty


def offer_of(
    state: MoveState, plan: Plan, mover: Mover, community: Integer, link: Integer, volume: Integer
) -> Integer:
    """The gain, above a reversible hash of the community that breaks ties; or 0 for no gain.

    `volume` is the community's first column.
    """
    gain = i64(link) - joining_penalty(state, plan, mover, community, volume)
    if gain <= 0 or (len(state.is_fixed) and community < len(state.label)):
        return i64(0)
    return gain << 32 | i64(u32(u32(community ^ mover.salt) * u32(GOLDEN)))


def joining_penalty(
    state: MoveState, plan: Plan, mover: Mover, community: Integer, volume: Integer
) -> Integer:
    if mover.is_free:
        return i64(0)
    later = later_penalties(state, plan, mover.vertex, mover.scale, community, False)
    return penalty(mover.penalty_rate, volume) + later


def no_move() -> Decision:
    return Decision(u32(NOBODY), u32(0), i64(0))


def decide(
    state: MoveState, plan: Plan, batch: Batch, mover: Mover, own_link: Integer, offer: Integer
) -> Decision:
    """Whether to take the best offer or, if there is none, to leave for an empty home."""
    vertex = mover.vertex
    offered = offer >> 32
    staying = staying_gain(mover, own_link)
    if offered <= staying:
        return no_move()
    gain = i64(f64(offered - staying) / f64(mover.scale) * plan.gain_per_unit) + 1
    amount = u32(offered - staying)
    if offer == 0:
        is_empty = mover.community != vertex and has_no_guests(state, plan.terms, vertex)
        return Decision(u32(vertex), amount, gain) if is_empty else no_move()
    target = u32(u32(u32(offer & 0xFFFFFFFF) * u32(GOLDEN_INVERSE)) ^ mover.salt)
    if is_refining(state):
        if not is_well_connected(state, plan, target, 1):
            return no_move()
        volume = first_column(plan.terms, state.volume, target)
        amount = u32(offered + joining_penalty(state, plan, mover, target, volume))
    if must_wait(state, plan, batch, vertex, target):
        target = u32(NOBODY)
    return Decision(target, amount, gain)


def must_wait(state: MoveState, plan: Plan, batch: Batch, vertex: Integer, target: Integer) -> Flag:
    """Whether to wait, because the target is one vertex that may leave in this same batch.

    Of two lone vertices the lower waits, so they do not swap. In refinement both do, since a
    community must never lose the vertex that holds it together.
    """
    if batch_number_of(batch, target) != batch.number or target >= len(state.label):
        return False
    gives_way = is_refining(state) or (vertex < target and is_alone(state, plan, vertex))
    return gives_way and is_alone(state, plan, target)


# Who chooses in the next pass


def starts_active(degree: Integer, volume: Integer, homes: int) -> Flag:
    """Whether a vertex has an edge to follow, or a volume that it could take to an empty home."""
    return degree > 0 or (homes > 0 and volume > 0)


def stays_active(state: MoveState, batch: Batch, decision: Decision) -> Flag:
    """Whether the vertex chooses again, as it must if it wants to move but may not."""
    may_not_move = decision.target == NOBODY or len(state.inflow) > 0
    return batch.is_crowded or (decision.gain != 0 and may_not_move)


def tells_neighbours(state: MoveState, batch: Batch, target: Integer) -> Flag:
    """Whether a vertex with this target activates those neighbours that it `unsettles`."""
    return target != NOBODY and not batch.is_crowded and not is_refining(state)


def unsettles(batch: Batch, target: Integer, neighbour: Integer, its_community: Integer) -> Flag:
    """A move only ties a neighbour closer to `target`, unless it leaves that in the same batch."""
    return its_community != target or batch_number_of(batch, neighbour) == batch.number


# Numbering, scoring and contracting groups


def have_same_pair(label: Array, second_label: Array, item: Integer, other: Integer) -> Flag:
    return label[item] == label[other] and second_label[item] == second_label[other]


def sum_bits(groups: int) -> int:
    """The bits that a group's number leaves free for a sum, in a positive int64."""
    return 63 - frexp(f64(groups))[1]


def contraction_scale(volume: Integer, bits: int) -> Number:
    """The scale in which all the links of a group with this volume fit in so many bits."""
    return scale_for(volume, bits - HEADROOM_BITS)


def contracted_link(level: Level, entry: Integer, scale: Number) -> Integer:
    """What the entry adds to a sum in that scale. An int64 weight is such a sum already."""
    if level.weights.itemsize == 8:
        return i64(level.weights[entry])
    return i64(scaled_weight(level, entry, scale))


def store_contracted(weights: Array, entry: Integer, total: Integer, scale: Number) -> None:
    """Store a sum in that scale: as it is in int64, or else rounded, in units of weight."""
    if weights.itemsize == 8:
        weights[entry] = total
    else:
        weights[entry] = f32(total) / scale
