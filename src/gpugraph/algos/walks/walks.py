"""Random walks: uniform, weighted, or with node2vec's bias.

A step's random numbers are a hash of the seed, the walk's number and the step's. So a walk does not
depend on the device, on the other walks, or on how the work is cut up.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gpugraph.algos.by_source import check_dense_size, dense_rows
from gpugraph.algos.call import Call
from gpugraph.algos.runner import run_driver
from gpugraph.algos.sources import own_share
from gpugraph.algos.weights import unequal_weights
from gpugraph.graph.arguments import (
    Seed,
    check_flag,
    check_progress,
    check_whole_number,
    checked_positive,
    checked_seed,
    listed_rows,
)
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.kernels.primitives.hashing import mixed
from gpugraph.kernels.walks import walk_kernels
from gpugraph.kernels.walks.steps import Walker
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.weights import Weights, cast, ordered_bits
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.progress import Progress, batches
from gpugraph.runtime.thin import FREE_STEPS, ThinWork

__all__ = ["random_walks"]

BIAS_LIMIT = 1e100  # of p and q, and of their inverses, so that no product of them overflows
STEPS_PER_LAUNCH = 2048  # of each walk, between looks at Ctrl-C
STEP_COST = 8  # edge visits that take as long as a step, or as a trial of a biased one
MAX_TRIALS = 100  # that a first batch allows for; later ones are sized by the clock
MIN_WALKS_ON_A_GPU = 32  # a core takes a step of each of fewer as quickly as a GPU takes one


@collective
def random_walks(
    graph: GraphLike,
    starts: Any,
    length: int,
    *,
    p: float = 1.0,
    q: float = 1.0,
    weighted: bool = True,
    seed: Seed = 0,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """A random walk from each start, along the arcs. A self-loop is an edge like any other.

    Parameters
    ----------
    graph : Graph, or any matrix that `Graph` takes
    starts : row or rows
        In any order. A row that is repeated gets a different walk each time.
    length : int
        How many steps each walk takes.
    p, q : float
        node2vec's bias. After the first step, the weight of the edge back to the previous vertex is
        divided by `p`, and that of an edge to a vertex which is not its out-neighbour by `q`.
    weighted : bool
        Choose among edges by their weights, which must be finite and not negative.
    seed : int, random generator or None
        One seed gives the same walks on every device.
    progress : bool, optional
        By default a bar appears after two seconds, in a terminal or notebook.
    directed, device
        As for `Graph`.

    Returns
    -------
    int32 array of shape (starts, length + 1)
        Each walk's rows, from its start. -1 follows a vertex that has no edge to take.

    Examples
    --------
    >>> import gpugraph as gg
    >>> chain = gg.Graph.from_edges([0, 1, 2], [1, 2, 3], directed=True)
    >>> gg.random_walks(chain, [1, 0], 4).tolist()
    [[1, 2, 3, -1, -1], [0, 1, 2, 3, -1]]
    """
    check_whole_number("length", length, least=0)
    p, q = checked_positive("p", p, BIAS_LIMIT), checked_positive("q", q, BIAS_LIMIT)
    check_flag("weighted", weighted)
    check_progress(progress)
    placed = as_placed(graph, directed, device, needs_weights=weighted, needs_symmetry=False)
    rows = listed_rows("starts", starts, placed.n_vertices, np.int32, copy=False)
    key = mixed(np.array([checked_seed(seed, placed.comm) % 2**64], np.uint64))[0]
    width = int(length) + 1
    remedy = "give fewer starts at a time, or a lower length"
    check_dense_size("rows of walks", (len(rows), width), np.int32, remedy)

    def driver(call: Call) -> Array:
        is_thin = len(rows) < MIN_WALKS_ON_A_GPU and length > FREE_STEPS
        if is_thin and call.device.tuning.hands_over and call.comm.size == 1:
            raise ThinWork(f"{len(rows)} walks must each take {length:,} steps in turn")
        whole = call.device_graph
        weights = unequal_weights(call, "random_walks") if weighted else None
        before, max_units = (None, 1) if weights is None else whole.layout(_in_units, weights)
        excess_divisor = math.inf if q == 1 else q / abs(q - 1)
        walker = Walker(*whole.outgoing, before, max_units, p, q, excess_divisor, key)
        own = own_share(call, len(rows))
        with call.progress((own.stop - own.start) * (width - 1), "step") as bar:

            def fill(part: slice, cells: Array) -> None:
                cells[::width] = call.device.upload(rows[own][part])
                _walk(call, bar, walker, own.start + part.start, cells.reshape(-1, width))

            shape = own.stop - own.start, width
            return dense_rows(call, shape, np.int32, fill, call.device.tuning.walks_at_once)

    return run_driver(placed, driver, progress=progress).reshape(len(rows), width)


def _walk(call: Call, bar: Progress, walker: Walker, first_walk: int, walks: Array) -> None:
    """Fill in the walks from their first column."""
    device, tuning = call.device, call.device.tuning
    count, width = walks.shape
    trials = min(max(walker.q, 1 / walker.q), MAX_TRIALS)
    for first_step in range(1, width, STEPS_PER_LAUNCH):
        steps = range(first_step, min(first_step + STEPS_PER_LAUNCH, width))
        seconds_each = STEP_COST * trials * len(steps) / tuning.edges_per_second
        for batch in batches(tuning, count, seconds_each, 1):
            walk_kernels(device).walk(device, walker, first_walk + batch.start, walks[batch], steps)
            if len(steps) < width - 1 or batch != slice(0, count):  # one launch need not be timed
                device.wait()
            bar.advance((batch.stop - batch.start) * len(steps))


def _in_units(graph: DeviceGraph, weights: Weights) -> tuple[Array, int]:
    """The running total of the weights in whole units, and the most units that an entry has.

    Units add up alike on every device. Each row has a scale of its own, on which its heaviest edge
    has at least 2**30 units. A weight that is not 0 has at least one.
    """
    xp = graph.device.xp
    values = cast(graph.device, weights.values, np.float64)
    tails = graph.tails_of(graph.outgoing)
    # A row is scaled by the top 32 bits of its heaviest weight, which is less than twice that.
    inverted = xp.full(graph.n, ~np.uint32(1), np.uint32)
    np.minimum.at(inverted, tails, ~((ordered_bits(values) >> 32) & (2**31 - 1)).astype(np.uint32))
    scale = ((~inverted).astype(np.int64) << 32).view(np.float64)
    shares = values / scale.take(tails)
    shares *= 2.0 ** min(61 - graph.m.bit_length(), 52)
    before = xp.zeros(graph.m + 1, np.int64)
    before[1:] = np.maximum(shares.astype(np.int64), (values > 0).astype(np.int64))
    max_units = int(before.max())
    return xp.cumsum(before, out=before), max_units
