"""When a vertex moves, and where to. Scalar logic, compiled for both devices.

Joining community c gains link(v, c) - resolution * degree(v) * volume(c) / total degree. A vertex
counts in its own scale, in which its degree is just under 2**ROW_BITS, so links add up in 32 bits.
No rounded product feeds a floating-point sum, so a compiler that fuses the two changes nothing.
"""

from math import ceil, frexp, ldexp
from typing import Any, NamedTuple

from numpy import float32 as f32
from numpy import float64 as f64
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities.types import Level, Moves, Plan
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.runtime.arrays import Array

ROW_BITS = 30
SQUARE_BITS = 62
MAX_PENALTY = 2.0**31  # more than any link
BATCHES = 8  # more waste fewer moves, but each costs a GPU two barriers
MAX_SWEEPS = 32
SWEEPS_PER_DOUBLING = 4  # slow sweeps mean vertices that undo each other, which more batches cure
MAX_DOUBLINGS = 2
GOLDEN = 0x9E3779B1
GOLDEN_INVERSE = pow(GOLDEN, -1, 2**32)


class Turn(NamedTuple):
    """One batch of one sweep."""

    salt: Any
    batches: Any
    batch: Any


class Mover(NamedTuple):
    vertex: Any
    own: Any  # its community
    scale: Any
    rate: Any  # the penalty for each unit of volume that it joins
    own_penalty: Any


def scrambled(value: Any) -> Any:
    value = u32(u32(value) * u32(GOLDEN))
    value = u32(u32(value ^ u32(value >> 16)) * u32(0x85EBCA6B))
    return u32(u32(value ^ u32(value >> 13)) * u32(0xC2B2AE35))


def below(hashed: Any, count: Any) -> Any:
    """From 0 to `count`, by the high bits of a 32-bit hash. `count` is under 2**31."""
    return u32(i64(hashed) * i64(count) >> 32)


def pair_slot(label: Any, also: Any, slots: Any) -> Any:
    return below(scrambled(u32(scrambled(label) ^ also)), slots)


def are_alike(label: Array, also: Array, one: Any, other: Any) -> bool:
    return label[one] == label[other] and also[one] == also[other]


def batches_in(plan: Plan, sweep: int) -> int:
    return plan.batches << min(sweep // SWEEPS_PER_DOUBLING, MAX_DOUBLINGS)


def turn_of(plan: Plan, sweep: int, batch: int) -> Turn:
    return Turn(scrambled(u32(plan.salt + sweep)), u32(batches_in(plan, sweep)), u32(batch))


def batch_of(turn: Turn, vertex: Any) -> Any:
    return below(scrambled(u32(vertex ^ turn.salt)), turn.batches)


def alarm(turn: Turn) -> Any:
    """What this batch writes to `woken`. A vertex has already seen the moves of earlier ones."""
    return u32(turn.batch % 255 + 1)


def has_settled(plan: Plan, gain: int, all_gains: int) -> bool:
    return gain <= plan.least_gain or gain * plan.patience < all_gains


def scale_for(degree: Any, bits: int) -> Any:
    """The power of two that brings `degree` just under 2**bits."""
    return f32(ldexp(1.0, bits - frexp(f64(degree))[1]))


def scaled_weight(level: Level, entry: Any, scale: Any) -> Any:
    """Rounded up, so that no edge is lost."""
    return ceil(level.weight[entry] * scale if len(level.weight) else scale)


def units(level: Level, entry: Any) -> Any:
    if not len(level.weight):
        return i64(1)
    return i64(ceil(ldexp(f64(level.weight[entry]), level.shift)))


def penalty(rate: Any, volume: Any) -> Any:
    return i64(u32(min(f32(rate * f32(volume)), f32(MAX_PENALTY))))


def mover_at(level: Level, moves: Moves, plan: Plan, vertex: Any) -> Mover:
    degree, own = level.degree[vertex], moves.label[vertex]
    scale = scale_for(degree, ROW_BITS)
    rate = f32(min(f64(degree) * f64(scale) * plan.pressure, MAX_PENALTY))
    return Mover(vertex, own, scale, rate, penalty(rate, moves.volume[own] - degree))


def is_refining(moves: Moves) -> bool:
    return len(moves.parent) > 0


def is_alone(level: Level, moves: Moves, vertex: Any) -> bool:
    return moves.label[vertex] == vertex and moves.volume[vertex] == level.degree[vertex]


def is_well_connected(moves: Moves, plan: Plan, community: Any) -> Any:
    """Whether parting `community` from its parent would not raise modularity."""
    volume = moves.volume[community]
    rest = moves.parent_volume[moves.parent[community]] - volume
    return f64(moves.to_parent[community]) >= plan.pressure * f64(volume) * f64(rest)


def may_move(level: Level, moves: Moves, plan: Plan, vertex: Any) -> bool:
    if not is_refining(moves):
        return True
    return is_alone(level, moves, vertex) and is_well_connected(moves, plan, vertex)


def staying_gain(mover: Mover, own_link: Any) -> Any:
    return i64(own_link) - mover.own_penalty


def offer_of(turn: Turn, mover: Mover, community: Any, link: Any, volume: Any) -> Any:
    """A positive gain above a shuffled community, which breaks ties; or 0 if there is no gain."""
    gain = i64(link) - penalty(mover.rate, volume)
    return gain << 32 | i64(u32(u32(community ^ turn.salt) * u32(GOLDEN))) if gain > 0 else i64(0)


def decide(
    level: Level, moves: Moves, plan: Plan, turn: Turn, mover: Mover, own_link: Any, offer: Any
) -> tuple[Any, Any, Any]:
    """The target, the link to it, and the move's worth. A move with no target must wait."""
    vertex, gain, stay = mover.vertex, offer >> 32, staying_gain(mover, own_link)
    if gain <= stay or (offer == 0 and moves.volume[vertex] != 0):
        return u32(NOBODY), u32(0), i64(0)
    worth = i64(f64(gain - stay) / f64(mover.scale) * plan.worth) + 1
    if offer == 0:
        return u32(vertex), u32(0), worth
    target = u32(u32(u32(offer & 0xFFFFFFFF) * u32(GOLDEN_INVERSE)) ^ turn.salt)
    if is_refining(moves) and not is_well_connected(moves, plan, target):
        return u32(NOBODY), u32(0), i64(0)
    if could_leave(level, moves, turn, vertex, target):
        return u32(NOBODY), u32(0), worth
    return target, u32(gain + penalty(mover.rate, moves.volume[target])), worth


def could_leave(level: Level, moves: Moves, turn: Turn, vertex: Any, target: Any) -> bool:
    """Whether to wait, because the target is one vertex that may move in this same batch.

    Of two lone vertices the lower waits, so they do not swap. In refinement both do, since a
    community must never lose the vertex that holds it together.
    """
    if batch_of(turn, target) != turn.batch or target >= len(moves.label):
        return False
    gives_way = is_refining(moves) or (vertex < target and is_alone(level, moves, vertex))
    return gives_way and is_alone(level, moves, target)


def added_to_parent(level: Level, moves: Moves, vertex: Any, link: Any) -> Any:
    """In refinement: how a vertex changes `to_parent` for the community that it joins."""
    scale = scale_for(level.degree[vertex], ROW_BITS)
    return moves.to_parent[vertex] - 2 * i64(f64(link) / f64(scale))


def squared_share(volume: Any, total: int) -> Any:
    """In units of 2**-SQUARE_BITS: whole, so that every device adds them up alike."""
    share = f64(volume) / f64(total)
    return i64(share * share * 2.0**SQUARE_BITS)


def sum_bits(groups: int) -> int:
    """In contraction, the bits that a group's number leaves free in a positive int64."""
    return 63 - frexp(f64(groups))[1]


def contraction_scale(volume: Any, bits: int) -> Any:
    return scale_for(volume, bits - 2)  # leaves room for rounding up
