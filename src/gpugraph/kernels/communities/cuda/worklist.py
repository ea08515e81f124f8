"""A pass's list of active vertices, in bins by batch and then by the size of team that a row needs.

It is a counting sort: `count`, a grid barrier, then `fill`. Each block takes one range of vertices,
which keeps their locality. The list itself is `Proposals.vertex`.
"""

from typing import NamedTuple

from numpy import uint32 as u32

from gpugraph.kernels.communities.cuda import high_degree, shared_hash
from gpugraph.kernels.communities.cuda.compiled import gains
from gpugraph.kernels.communities.gains import BATCHES, MAX_DOUBLINGS, Batch
from gpugraph.kernels.communities.types import Level, Proposals
from gpugraph.kernels.primitives.cuda.warp import WARP, lane, team_ranks
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

# Size classes of rows. Up to WHOLE_WARP, a row of class c gets a team of 2**c lanes.
WHOLE_WARP = 5
WHOLE_BLOCK = 6
HIGH_DEGREE = 7
SIZE_CLASSES = 8
BINS = (BATCHES << MAX_DOUBLINGS) * SIZE_CLASSES
BOUNDS = BINS + 1
ENTRIES_PER_LANE = 4  # more would waste fewer lanes on deciding, but lengthen the wait for loads
MAX_PER_LANE = 8  # in a whole warp; with more, probing its fuller table takes longer than a block


class Bins(NamedTuple):
    """A block's view of the bins, in shared memory."""

    start: Array  # of each bin in the list, and one more
    place: Array  # where this block's next vertex goes within each bin


@device_function
def new_bins() -> Bins:
    return Bins(cuda.shared.array(BOUNDS, u32), cuda.shared.array(BINS, u32))


@device_function
def count(level: Level, active: Array, batch: Batch, bins: Bins, bin_sizes: Array) -> None:
    """Reserve places for this block's vertices in the grid's `bin_sizes`.

    `batch` is any batch of the pass.
    """
    for number in range(cuda.threadIdx.x, BINS, shared_hash.THREADS):
        bins.place[number] = 0
    cuda.syncthreads()
    vertex, end = _own_vertices(active)
    while vertex < end:
        if active[vertex]:
            number, places = _bin_of(level, batch, vertex)
            cuda.atomic.add(bins.place, number, places)
        vertex = u32(vertex + shared_hash.THREADS)
    cuda.syncthreads()
    for number in range(cuda.threadIdx.x, BINS, shared_hash.THREADS):
        if bins.place[number]:
            bins.place[number] = cuda.atomic.add(bin_sizes, number, bins.place[number])


@device_function
def find_starts(bins: Bins, bin_sizes: Array) -> None:
    """Work out where the bins start. The whole block must call this."""
    if cuda.threadIdx.x < WARP:
        first = u32(lane() * (BINS // WARP))
        lane_total = u32(0)
        for k in range(BINS // WARP):
            lane_total = u32(lane_total + bin_sizes[u32(first + k)])
        start, bins.start[BINS] = team_ranks(lane_total, WARP)
        for k in range(BINS // WARP):
            bins.start[u32(first + k)] = start
            start = u32(start + bin_sizes[u32(first + k)])
    cuda.syncthreads()


@device_function
def fill(
    level: Level, active: Array, batch: Batch, bins: Bins, bin_sizes: Array, proposals: Proposals
) -> None:
    """List this block's vertices in the bins, and clear `active`."""
    find_starts(bins, bin_sizes)
    vertex, end = _own_vertices(active)
    while vertex < end:
        if active[vertex]:
            active[vertex] = 0
            number, places = _bin_of(level, batch, vertex)
            at = u32(bins.start[number] + cuda.atomic.add(bins.place, number, places))
            proposals.vertex[at] = vertex
            if number % SIZE_CLASSES == HIGH_DEGREE:
                for rank in range(places):
                    proposals.vertex[u32(at + rank)] = vertex
                    proposals.target[u32(at + rank)] = rank
        vertex = u32(vertex + shared_hash.THREADS)


@device_function
def span(
    bins: Bins, batch: Batch, first_class: Integer, end_class: Integer
) -> tuple[Integer, Integer]:
    """Where the batch's vertices of those size classes start and end in the list."""
    first = u32(batch.number * SIZE_CLASSES)
    return bins.start[u32(first + first_class)], bins.start[u32(first + end_class)]


@device_function
def _own_vertices(active: Array) -> tuple[Integer, Integer]:
    """This thread's first vertex, and the end of its block's."""
    share = u32(u32(len(active)) // u32(cuda.gridDim.x) + 1)
    first = u32(share * u32(cuda.blockIdx.x))
    return u32(first + cuda.threadIdx.x), min(u32(first + share), u32(len(active)))


@device_function
def _bin_of(level: Level, batch: Batch, vertex: Integer) -> tuple[Integer, Integer]:
    """The vertex's bin, and how many places it takes there."""
    length = u32(level.indptr[u32(vertex + 1)] - level.indptr[vertex])
    first = u32(gains.batch_number_of(batch, vertex) * SIZE_CLASSES)
    if high_degree.is_high(length):
        return u32(first + HIGH_DEGREE), high_degree.count_pieces(length)
    if length > MAX_PER_LANE * WARP:
        return u32(first + WHOLE_BLOCK), u32(1)
    size_class = u32(0)
    while size_class < WHOLE_WARP and length > u32(ENTRIES_PER_LANE << size_class):
        size_class = u32(size_class + 1)
    return u32(first + size_class), u32(1)
