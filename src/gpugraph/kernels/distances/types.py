"""What searches from many sources are given.

A *job* is the search from one source. Requests and outputs speak of the user's *rows*, while the
graph that is searched has *vertices* of its own. All such numbers are uint32.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.arrays import Array

# A named tuple of arrays. The module that defines its class, in `outputs/`, says how to fill them.
Output: TypeAlias = tuple[Any, ...]


def module_of(output: Output) -> ModuleType:
    return sys.modules[type(output).__module__]


class Numbering(NamedTuple):
    row_of: Array  # by vertex
    vertex_of: Array  # by row. Every source and target has one


class Searchable(Protocol):
    """What a search may ask of a graph."""

    n: int
    m: int
    outgoing: Csr
    lengths: Array | None  # not negative. Distances are summed in their dtype. None counts hops
    numbering: Numbering


class Targets(NamedTuple):
    """A job may stop once it has settled `rows[first[job]:end[job]]`. If `rows` is empty, never."""

    rows: Array
    first: Array
    end: Array


class Request(NamedTuple):
    sources: Array  # by job: the row
    targets: Targets
    cutoff: float  # finite, and exact in the dtype of the lengths
    keeps_parents: bool  # whether the output follows the paths, and does not only measure them


class Searcher(NamedTuple):
    """Searches that keep their scratch memory from one batch to the next."""

    concurrency: int  # how many run at the same time
    # Runs these jobs, and returns on the host which are done. The rest have written nothing.
    search: Callable[[Array], np.ndarray]


class Pieces(NamedTuple):
    """Rows cut into pieces of bounded length, as uint32. A hub is a vertex with several pieces."""

    first: Array  # by vertex, and one more: the number of its first piece
    owner: Array  # by piece: its vertex
    count_cell: Array  # by piece: where the owner's path counts lie; the owner, or n + i for hub i
    hubs: Array
    incoming: Csr  # one row per piece
    outgoing: Csr
