"""What the searches behind betweenness and closeness are given, and what they report."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.arrays import Array

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


# A search reports its depth, or one of these, in which case it has added nothing to its tally.
OVERFLOWED = -1  # too many paths for float64
TABLE_FULL = -2  # too many vertices for its hash table
SWALLOWED = -3  # less the entry of an edge so short that a path ties with itself plus that edge

TILE = 32  # consecutive vertices, which share a word of a bitmap
TILES_PER_CARD = 3  # so that a card is one 32-byte cache sector


class Pieces(NamedTuple):
    """Rows cut into pieces of bounded length. A hub is a vertex with several."""

    first: Array  # per vertex, and one more
    owner: Array
    count_row: Array  # the owner, or n + i for the i-th hub
    hubs: Array
    incoming: Csr  # one row per piece
    outgoing: Csr


class Tiled(NamedTuple):
    """Rows as chains of cards, of which card v is the first of row v.

    A card is eight uint32: three tiles, each with its mask of neighbours; the next card, or 0; and
    one to spare.
    """

    outgoing: Array
    incoming: Array
    longest_chain: int


class Searchable(Protocol):
    """What a search may ask of a graph; see `layouts.pattern.Pattern`."""

    device: Device
    n: int
    m: int
    directed: bool
    outgoing: Csr
    lengths: Array | None  # positive, one for each outgoing entry; None to count hops

    @property
    def incoming(self) -> Csr: ...
    @property
    def incoming_lengths(self) -> Array | None: ...
    @property
    def tails(self) -> tuple[Array, Array]: ...
    @property
    def pieces(self) -> Pieces: ...
    @property
    def tiled(self) -> Tiled: ...


class Rule(NamedTuple):
    """Which paths count."""

    cutoff: float  # the longest, in hops or in length
    stretch: float  # a path ties with one that is up to this many times as long


class Sources(NamedTuple):
    vertex: Array  # uint32
    weight: Array  # float64: how many sources each stands for

    def take(self, which: Array) -> Sources:
        return Sources(self.vertex[which], self.weight[which])


class Tally(NamedTuple):
    """Where searches add up betweenness: in `scores` or in `edges`. The other is None."""

    scores: Array  # float64, per vertex
    edges: Array  # float64, per outgoing entry
    targets: Array  # uint32: how many targets each vertex stands for
    endpoints: float  # 1 if a path also credits its two ends, else 0

    def totals(self) -> dict[str, Array]:
        return {"scores": self.scores} if self.edges is None else {"edges": self.edges}


class Nearness(NamedTuple):
    """Where searches that only go forward add up, for each vertex, its distances from them."""

    total: Array  # float64
    reached_by: Array  # uint32: how many sources. If None, `total` sums reciprocals

    def totals(self) -> dict[str, Array]:
        return {name: sums for name, sums in self._asdict().items() if sums is not None}


class Searcher(NamedTuple):
    """Searches that keep their scratch memory from one batch to the next."""

    at_once: int
    search: Callable[[Sources], np.ndarray]  # returns each one's report
