"""A shortest path for each pair of an origin and a destination. Pickles name this module.

Pairs with the same origin share one search, which stops once it has their destinations.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from gpugraph.algos.call import Call
from gpugraph.algos.distances.search_graph import distance_type, measured_graph
from gpugraph.algos.distances.searches import Searches
from gpugraph.algos.listing import Listing, in_chunks
from gpugraph.algos.runner import run_driver
from gpugraph.algos.sources import own_share
from gpugraph.graph import html
from gpugraph.graph.arguments import check_flag, check_progress, listed_rows
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.kernels.distances.outputs.trails import Trails
from gpugraph.kernels.distances.types import Targets
from gpugraph.layouts.device_graph import MAX_ENTRIES
from gpugraph.runtime.arrays import itemsize
from gpugraph.runtime.progress import Progress

__all__ = ["routes"]


@dataclass(frozen=True, eq=False, repr=False)
class Routes:
    """Route i has the length `lengths[i]`, and visits `rows[offsets[i]:offsets[i + 1]]`.

    `routes[i]` gives those rows too.
    """

    lengths: np.ndarray
    offsets: np.ndarray
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, route: int) -> np.ndarray:
        if not -len(self) <= operator.index(route) < len(self):
            raise IndexError(f"there is no route {route} among {len(self):,}, numbered from 0")
        route = operator.index(route) % len(self)
        return self.rows[int(self.offsets[route]) : int(self.offsets[route + 1])]

    def __repr__(self) -> str:
        return f"<gpugraph routes: lengths, offsets and rows of {len(self):,} routes>"

    def _repr_html_(self) -> str:
        facts: dict[str, object] = {"routes": f"{len(self):,}"}
        facts |= {f"{name}[:]": html.first_few(values) for name, values in vars(self).items()}
        return html.card("gpugraph routes", facts)


@collective
def routes(
    graph: GraphLike,
    origins: Any,
    destinations: Any,
    *,
    weighted: bool = True,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> Routes:
    """A shortest path from each origin to the destination in the same place.

    Among equally short paths, it is the one that `predecessors` gives.

    Parameters
    ----------
    graph : Graph, or any matrix that `Graph` takes
    origins, destinations : row or rows
        As many of one as of the other.
    weighted, progress, directed, device
        As for `distances`.

    Returns
    -------
    Routes
        `routes[i]` is the int32 rows from origin to destination, and `.lengths` is typed as
        `distances` is. Where there is no path, the route is empty and its length is inf. `.rows`
        has all routes end to end, and `.offsets` says where each begins.

    Examples
    --------
    >>> import gpugraph as gg
    >>> found = gg.routes(gg.Graph.from_edges([0, 1, 0], [1, 2, 2], [1, 1.5, 4]), [0, 2], [2, 1])
    >>> found.lengths.tolist(), found[0].tolist()
    ([2.5, 1.5], [0, 1, 2])
    """
    check_flag("weighted", weighted)
    check_progress(progress)
    placed = as_placed(graph, directed, device)
    n = placed.n_vertices
    starts, ends = listed_rows("origins", origins, n), listed_rows("destinations", destinations, n)
    if len(starts) != len(ends):
        raise ValueError(
            f"origins has {len(starts):,} rows, but destinations has {len(ends):,}; give one of "
            "each for every route, or use distances for all pairs"
        )
    by_origin = np.argsort(starts, kind="stable")

    def driver(call: Call) -> Routes:
        pairs = by_origin[own_share(call, len(by_origin))]
        measured = measured_graph(call, weighted)
        with call.progress(len(np.unique(starts[pairs])), "origin") as bar:
            searches = Searches(call, measured, math.inf, bar)

            def search(items: np.ndarray, capacity: int) -> tuple[int, Callable[[], _Part]]:
                return _search(call, searches, bar, starts, ends, pairs[items], capacity)

            row_bytes = itemsize(np.int32)
            listing = Listing(len(pairs), n, row_bytes, 2 * row_bytes, "ask for fewer at a time")
            parts = in_chunks(call, listing, search)
        parts = [part for of_rank in call.comm.allgather(parts) for part in of_rank]
        return _in_order(parts, len(starts), n, distance_type(placed))

    return run_driver(placed, driver, progress=progress)


@dataclass
class _Part:
    """Some routes, on the host. Those with a path lie end to end in `rows`."""

    pairs: np.ndarray
    lengths: np.ndarray
    starts: np.ndarray  # in `rows`, or -1 without a path
    rows: np.ndarray


def _search(
    call: Call,
    searches: Searches,
    bar: Progress,
    starts: np.ndarray,
    ends: np.ndarray,
    pairs: np.ndarray,
    capacity: int,
) -> tuple[int, Callable[[], _Part]]:
    """Find the routes of these pairs, sorted by origin. It returns as `in_chunks` asks."""
    xp, device = call.xp, call.device
    origins, first = np.unique(starts[pairs], return_index=True)
    bounds = device.upload(np.append(first, len(pairs)), np.uint32)
    targets = Targets(device.upload(ends[pairs], np.uint32), bounds[:-1], bounds[1:])
    per_route = xp.empty(len(pairs)), xp.full(len(pairs), -1, np.int64)
    trails = Trails(targets, *per_route, xp.empty(capacity, np.uint32), xp.zeros(1, np.int64))
    searches.run(device.upload(origins, np.uint32), trails, targets)
    if (used := int(trails.used[0])) > capacity or not capacity:
        bar.advance(-len(origins))

    def finish() -> _Part:
        lengths, places = map(device.download_copy, per_route)
        rows = device.download_copy(trails.rows[:used].view(np.int32))
        return _Part(pairs, lengths, places, rows)

    return used, finish


def _in_order(parts: list[_Part], count: int, n: int, dtype: np.dtype) -> Routes:
    """The routes in the order of their pairs."""
    lengths, starts = np.empty(count, dtype), np.empty(count, np.int64)
    total = 0
    for part in parts:
        lengths[part.pairs] = part.lengths
        starts[part.pairs] = np.where(part.starts < 0, -1, part.starts + total)
        total += len(part.rows)
    rows = np.concatenate([np.empty(0, np.int32), *(part.rows for part in parts)])
    # As they lie, the routes are the rows of a sparse matrix, which SciPy can put in any order.
    # Those without a path come first, and are empty.
    as_they_lie = np.argsort(starts)
    offsets = np.append(np.maximum(starts[as_they_lie], 0), total)
    offsets = offsets.astype(np.int32 if total <= MAX_ENTRIES else np.int64)
    matrix = sp.csr_array((np.zeros(total, bool), rows, offsets), shape=(count, n))
    matrix = matrix[np.argsort(as_they_lie)]
    return Routes(lengths, matrix.indptr.astype(np.int64), np.asarray(matrix.indices, np.int32))
