"""What an algorithm gives the frontier engine, and how the engine keeps its place.

An *item* is whatever a frontier lists, such as a vertex or an edge, and it has a *row* of entries.
Items wait for their *level*. Those of one level make the first frontier. In a *round*, each entry
in the rows of the frontier is visited, and may push items to the next frontier. Once that is empty,
the next level starts.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeAlias

from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array

NEVER = -1  # the level of an item that starts no frontier
NO_LEVEL = 2**31 - 1  # above them all
MAX_PUSHES = 2  # by one call of `expand` or `visit`

# The start and end of an item's entries, and a uint32 that each visit to them is given.
Row: TypeAlias = tuple[Integer, Integer, Integer]


class Now(NamedTuple):
    round: Integer  # counted from 0, over all levels. Starting a level takes one too
    level: Integer


class Queue(NamedTuple):
    """Where `operations.push` puts an item. Only the engine looks inside."""

    items: Array
    size: Array  # of one number


class Rules(Protocol):
    """An algorithm, as a module of scalar functions that are compiled for both devices.

    `state` is any tuple of arrays and numbers. Many threads run these functions at once, so they
    change what they share through `operations`. No frontier may hold an item twice.
    """

    __name__: str
    # Whether a round must end before the next starts. If not, threads may run ahead, which is
    # faster on a deep graph, and `now.round` means nothing.
    IN_ROUNDS: bool
    # Whether visits matter only to later levels, so that those of the last level can be skipped.
    PEELS: bool

    def __hash__(self) -> int: ...

    def level_of(self, state: Any, now: Now, item: Integer, /) -> Integer:
        """The level that the item is waiting for. Once that is below `now.level`, it is dropped."""

    def expand(self, state: Any, now: Now, queue: Queue, item: Integer, /) -> Row:
        """Take the item from the frontier, and return its row."""

    def visit(
        self, state: Any, now: Now, queue: Queue, item: Integer, label: Integer, entry: Integer, /
    ) -> None:
        """Act on one entry of the item's row."""


class Traversal(NamedTuple):
    """Rules, and what they are to run on."""

    rules: Rules
    state: Any
    n_items: int
    n_entries: int  # in the rows of all the items, or more
    first_level: int = 0
    min_items: int = 0  # it stops before a level for which no more than so many are left


class Position(NamedTuple):
    """Where a traversal stands between two rounds. It is over when no item is queued or waiting."""

    round: Integer
    level: Integer
    n_queued: Integer
    n_waiting: Integer
    thin_rounds: Integer  # so far: those that left nearly all of a GPU idle


# Goes on from a position for a moment, at least one round and at most the given number.
RunRounds: TypeAlias = Callable[[Position, int], Position]
