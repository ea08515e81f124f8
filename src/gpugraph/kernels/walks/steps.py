"""One step of a walk, with node2vec's bias (Grover and Leskovec, KDD 2016). For both devices.

An edge's weight is divided by p if it leads *back* to the previous vertex, and by q if it leads
*away*, to a vertex that is not a neighbour of that one. The other edges are *near*. A step first
tries rejection sampling, with the edge back set apart, so that p cannot slow it (as in KnightKing).
If a few trials fail, it adds up the near edges. Both ways draw from exactly the same distribution.

Weights are whole *units*, and no product here is added to, which a compiler might fuse. So every
device takes the same steps.
"""

from typing import NamedTuple

from numpy import float32 as f32
from numpy import float64 as f64
from numpy import int64 as i64
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.primitives.hashing import draw
from gpugraph.kernels.primitives.merging import next_common
from gpugraph.kernels.primitives.search import first_from, has_column, missing_column
from gpugraph.kernels.primitives.types import Integer, Number
from gpugraph.runtime.arrays import Array

END = -1  # after a dead end, and before the start
MIN_TRIALS = 4
ENTRIES_PER_TRIAL = 8  # of the shorter row: trials stop once they have cost as much as adding up


class Walker(NamedTuple):
    indptr: Array
    indices: Array
    units_before: Array | None  # int64: of all the entries before each, and the total. None: 1 each
    max_units: int  # of any entry
    p: float
    q: float
    excess_divisor: float  # 1 / |1 - 1 / q|, which is inf if q is 1
    seed: Integer  # uint64


class Choice(NamedTuple):
    """The entries start:end from which a step chooses, and the previous vertex's."""

    start: Integer
    end: Integer
    previous_start: Integer
    previous_end: Integer
    back: Integer  # the entry that leads back, or where it would lie
    back_units: Integer  # 0 if there is none
    other_units: Integer


def stream_of(walker: Walker, walk: Integer) -> Integer:
    """The walk's own stream of random numbers, which gives a stream for each step."""
    return draw(walker.seed, walk)


def next_vertex(
    walker: Walker, stream: Integer, step: Integer, previous: Integer, current: Integer
) -> Integer:
    """The vertex after `current`, or END."""
    if current == END:
        return END
    start, end = walker.indptr[u32(current)], walker.indptr[u32(current + 1)]
    before = _units_before(walker.units_before, start)
    units = _units_before(walker.units_before, end) - before
    if units == 0:
        return END
    bits = draw(stream, step)
    if previous == END or (walker.p == 1 and walker.q == 1):
        entry = _entry_at(walker.units_before, start, end, before + _below(bits, units))
        return i64(walker.indices[entry])

    back = u32(first_from(walker.indices, start, end, previous))
    back_units = _units_of(walker, back) if _holds(walker, back, end, previous) else i64(0)
    if back_units == units:
        return i64(previous)
    previous_start, previous_end = walker.indptr[u32(previous)], walker.indptr[u32(previous + 1)]
    choice = Choice(start, end, previous_start, previous_end, back, back_units, units - back_units)
    n_candidates = _count_candidates(walker, choice, previous, current)
    return i64(walker.indices[_by_rejection(walker, choice, n_candidates, bits)])


def _by_rejection(
    walker: Walker, choice: Choice, n_candidates: Integer, stream: Integer
) -> Integer:
    """The chosen entry. A trial draws the edge back, any other at the lower bias, or the excess.

    The *excess* is what near edges have over those that lead away, or for a q under 1, the reverse.
    Its mass is not known, so a bound stands in, and the trial fails if it finds no such edge.
    """
    candidate_units = n_candidates * walker.max_units
    from_candidates = candidate_units < choice.other_units
    up_to_back = f64(choice.back_units) / walker.p
    up_to_others = up_to_back + f64(choice.other_units) / max(walker.q, 1.0)
    bound = candidate_units if from_candidates else choice.other_units
    total = up_to_others + f64(bound) / walker.excess_divisor

    n_trials = MIN_TRIALS + min(_lengths(choice)) // ENTRIES_PER_TRIAL
    for trial in range(n_trials):
        mass, bits = _uniform(draw(stream, 2 * trial)) * total, draw(stream, 2 * trial + 1)
        if mass < up_to_back:
            return choice.back
        if from_candidates and mass >= up_to_others:
            vertex = _candidate(walker, choice, _below(bits, n_candidates))
            entry = _kept_edge_to(walker, choice, vertex, draw(bits, 0))
            if entry < choice.end:
                return entry
            continue
        entry = _other_at(walker, choice, _below(bits, choice.other_units))
        if mass < up_to_others or _is_near(walker, choice, entry) == (walker.q > 1):
            return entry
    return _by_adding_up(walker, choice, draw(stream, 2 * n_trials))


def _is_near(walker: Walker, choice: Choice, entry: Integer) -> bool:
    """Whether the previous row has the entry's column. If the rows are alike, so are the places."""
    length, previous_length = _lengths(choice)
    place = u32(f32(u32(entry - choice.start)) / f32(length) * f32(previous_length))
    guess = choice.previous_start + min(place, u32(previous_length - 1))
    vertex = walker.indices[entry]
    return has_column(walker.indices, choice.previous_start, choice.previous_end, vertex, guess)


def _count_candidates(
    walker: Walker, choice: Choice, previous: Integer, current: Integer
) -> Integer:
    """How many *candidates* there are, counting no further than the row's length.

    These are the vertices to which an edge with an excess could lead. For a q over 1, they are the
    previous vertex's neighbours. For a q under 1, they are the others within the span of the two
    rows, which are few in a dense graph. If they are few, it is quicker to draw from them.
    """
    length, previous_length = _lengths(choice)
    if walker.q >= 1:
        return i64(min(previous_length, length))
    if abs(current - previous) >= i64(length) + previous_length:  # spares reading a wide span
        return i64(length)
    first, last = _span(walker, choice)
    return min(last + 1 - first - previous_length, i64(length))


def _candidate(walker: Walker, choice: Choice, rank: Integer) -> Integer:
    if walker.q > 1:
        return i64(walker.indices[u32(choice.previous_start + rank)])
    first, _ = _span(walker, choice)
    return missing_column(walker.indices, choice.previous_start, choice.previous_end, first + rank)


def _kept_edge_to(walker: Walker, choice: Choice, vertex: Integer, bits: Integer) -> Integer:
    """The entry that leads on to this vertex, with a chance by its weight; else the row's end."""
    entry = u32(first_from(walker.indices, choice.start, choice.end, vertex))
    if not _holds(walker, entry, choice.end, vertex) or (
        entry == choice.back and choice.back_units
    ):
        return choice.end
    is_kept = _below(bits, walker.max_units) < _units_of(walker, entry)
    return entry if is_kept else choice.end


def _by_adding_up(walker: Walker, choice: Choice, stream: Integer) -> Integer:
    """The chosen entry, from two passes over the near edges."""
    near_units = i64(0)
    entry, other = _next_near(walker, choice, choice.start, choice.previous_start)
    while entry < choice.end:
        near_units += _units_of(walker, entry)
        entry, other = _next_near(walker, choice, u32(entry + 1), u32(other + 1))
    away_units = choice.other_units - near_units
    away_mass = f64(away_units) / walker.q
    if _wins(draw(stream, 0), f64(choice.back_units) / walker.p, f64(near_units) + away_mass):
        return choice.back
    if near_units == 0 or away_units == 0:
        return _other_at(walker, choice, _below(draw(stream, 1), choice.other_units))

    goes_near = _wins(draw(stream, 1), f64(near_units), away_mass)
    unit = _below(draw(stream, 2), near_units if goes_near else away_units)
    entry, other = _next_near(walker, choice, choice.start, choice.previous_start)
    while entry < choice.end:
        if goes_near:
            unit -= _units_of(walker, entry)
            if unit < 0:
                return entry
        elif unit < _others_before(walker, choice, entry):
            break
        else:
            unit += _units_of(walker, entry)  # it lies beyond this near edge
        entry, other = _next_near(walker, choice, u32(entry + 1), u32(other + 1))
    return _other_at(walker, choice, unit)


def _next_near(
    walker: Walker, choice: Choice, entry: Integer, other: Integer
) -> tuple[Integer, Integer]:
    """The first near edge from `entry` on, or the row's end; and its place in the previous row."""
    entry, other = next_common(walker.indices, entry, choice.end, other, choice.previous_end)
    if entry == choice.back and choice.back_units:  # the previous vertex has a loop
        entry, other = u32(entry + 1), u32(other + 1)
        return next_common(walker.indices, entry, choice.end, other, choice.previous_end)
    return entry, other


def _other_at(walker: Walker, choice: Choice, unit: Integer) -> Integer:
    """The entry that holds this unit of the row, if those of the edge back are not counted."""
    unit += _units_before(walker.units_before, choice.start)
    if unit >= _units_before(walker.units_before, choice.back):
        unit += choice.back_units
    return _entry_at(walker.units_before, choice.start, choice.end, unit)


def _others_before(walker: Walker, choice: Choice, entry: Integer) -> Integer:
    """The first unit that `_other_at` would give this entry for."""
    before = walker.units_before
    units = _units_before(before, entry) - _units_before(before, choice.start)
    return units - choice.back_units if entry > choice.back else units


def _lengths(choice: Choice) -> tuple[Integer, Integer]:
    """Of the row, and of the previous row."""
    return u32(choice.end - choice.start), u32(choice.previous_end - choice.previous_start)


def _span(walker: Walker, choice: Choice) -> tuple[Integer, Integer]:
    """The lowest and the highest column in the two rows."""
    indices = walker.indices
    first = min(indices[choice.start], indices[choice.previous_start])
    last = max(indices[u32(choice.end - 1)], indices[u32(choice.previous_end - 1)])
    return i64(first), i64(last)


def _holds(walker: Walker, entry: Integer, end: Integer, vertex: Integer) -> bool:
    return entry < end and walker.indices[u32(entry)] == vertex


def _units_of(walker: Walker, entry: Integer) -> Integer:
    before = walker.units_before
    return _units_before(before, u32(entry + 1)) - _units_before(before, entry)


def _units_before(units_before: Array | None, entry: Integer) -> Integer:
    return i64(entry) if units_before is None else units_before[entry]


def _entry_at(units_before: Array | None, start: Integer, end: Integer, unit: Integer) -> Integer:
    """The entry among start:end that holds this unit of the graph."""
    if units_before is None:
        return u32(unit)
    return u32(first_from(units_before, start + 1, end, unit + 1) - 1)


def _uniform(bits: Integer) -> Number:
    return f64(i64(bits >> u64(11))) * 2.0**-53


def _below(bits: Integer, count: Integer) -> Integer:
    return min(i64(_uniform(bits) * f64(count)), count - 1)


def _wins(bits: Integer, mass: Number, other_mass: Number) -> bool:
    """True with the probability mass / (mass + other_mass)."""
    share = _uniform(bits)
    return share * other_mass < (1 - share) * mass
