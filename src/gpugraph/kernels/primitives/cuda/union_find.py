"""Union-find without locks. A set's root is its lowest vertex."""

from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.primitives import union_find
from gpugraph.kernels.primitives.cuda.warp import WARP, from_lane, lane
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

IN_ORDER_SHARE = 16  # 1/16 of the blocks go first, which settles the roots of hubs
STRIDE = 7919  # a prime, and more blocks than run at once
JUMPS = 5  # each doubles the steps that a parent skips, up to a warp's 32

find = device_function(union_find.find)


@device_function
def hang(parent: Array, vertex: Integer, above: Integer) -> None:
    """Start a forest, in which `vertex` is below `above`. All lanes call this, with `cuda.grid`.

    The parent skips the ancestors that are in the same warp. Otherwise a path whose vertices are
    numbered in order would be one chain, and `find` would walk it a vertex at a time.
    """
    for _ in range(JUMPS):
        is_in_warp = u32(above ^ vertex) < WARP
        above = from_lane(above, u32(above % WARP) if is_in_warp else lane())
    if vertex < len(parent):
        parent[vertex] = above


@device_function
def spread_thread() -> Integer:
    """A number for each thread, like `cuda.grid`, but blocks that run together lie far apart.

    On a mesh, neighbours that all start at once each walk the whole of a long path to its root. In
    this order, a few walk it and shorten it for the rest.
    """
    block, first = u32(cuda.blockIdx.x), u32(cuda.gridDim.x // IN_ORDER_SHARE)
    if u32(cuda.gridDim.x - first) % STRIDE == 0:
        first = u32(first + 1)
    if block >= first:
        n_spread = u64(u32(cuda.gridDim.x - first))
        block = u32(first + u32(u64(u32(block - first)) * u64(STRIDE) % n_spread))
    return u32(block * cuda.blockDim.x + cuda.threadIdx.x)


@device_function
def unite(parent: Array, one: Integer, other: Integer) -> None:
    """Hang the higher root from the lower. If another thread has moved it first, try again."""
    one, other = find(parent, one), find(parent, other)
    while one != other:
        high = max(one, other)
        one = min(one, other)
        other = cuda.atomic.cas(parent, high, high, one)
        if other == high:
            return
        other = find(parent, other)


@kernel()
def flatten(parent: Array, root: Array) -> None:
    """Write each vertex's root to `root`, with a thread for each.

    `parent` gets it too, which shortens later threads' paths. But another's `find` may undo that.
    """
    vertex = spread_thread()
    if vertex < len(parent):
        found = find(parent, vertex)
        root[vertex] = found
        if parent[vertex] != found:
            parent[vertex] = found
