"""Where a traversal stands after each kind of round, compiled for both devices."""

from numpy import int32 as i32
from numpy import uint32 as u32

from gpugraph.kernels.frontier.types import Position
from gpugraph.kernels.primitives.types import Integer


def is_over(at: Position) -> bool:
    return at.n_queued == 0 and at.n_waiting == 0


def after_selecting(
    at: Position,
    n_queued: Integer,
    n_waiting: Integer,
    lowest_level: Integer,
    min_items: Integer,
    peels: bool,
) -> Position:
    """After queueing the items of `at.level`. The others that wait are from `lowest_level` on."""
    following = u32(at.round + 1)
    if n_queued + n_waiting <= min_items or (peels and n_waiting == 0):
        return Position(following, at.level, u32(0), u32(0), at.thin_rounds)
    level = at.level if n_queued else i32(lowest_level)
    return Position(following, level, u32(n_queued), u32(n_waiting), at.thin_rounds)


def after_visiting(at: Position, n_queued: Integer, was_thin: bool) -> Position:
    level = at.level if n_queued else i32(at.level + 1)
    thin_rounds = u32(at.thin_rounds + was_thin)
    return Position(u32(at.round + 1), level, u32(n_queued), at.n_waiting, thin_rounds)


def typed(at: Position) -> Position:
    """The position in the types that kernels hold it in."""
    return Position(
        u32(at.round), i32(at.level), u32(at.n_queued), u32(at.n_waiting), u32(at.thin_rounds)
    )
