"""For kernels that loop with the whole GPU: a barrier, sharing out a list, and hearing Ctrl-C.

Such a kernel must be started with `launch_cooperative`, so that all its blocks run at once.
"""

from typing import NamedTuple

from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.warp import from_lane, lane
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

TILE = 32  # slots in a row that go to one block: more share its cache, fewer balance better
POLL_LEVELS = 16  # between looks at the stop flag, each of which costs two barriers
SIGNALS = 2  # words: the arrivals at the barrier, and whether the grid is stopping
_ARRIVED, _STOPPING = range(SIGNALS)


class Grid(NamedTuple):
    """The memory that the functions here work on."""

    signals: Array  # SIGNALS uint32 zeros in global memory
    stop: Array  # the `stop_flag` of the GPU; any array, if `must_stop` is never called
    taken: Array  # one uint32 in shared memory: how many slots the block has taken


@device_function
def barrier(grid: Grid) -> None:
    """Wait for every thread, and see its writes. Also starts `take_slots` afresh.

    Numba's own grid barrier is an external call, and a kernel that makes one spends two more
    instructions on every load.
    """
    cuda.syncthreads()
    if cuda.threadIdx.x == 0:
        grid.taken[0] = 0
        cuda.threadfence()
        # The steps add up to 2**31, so the last block to arrive flips the top bit.
        step = u32(2**31 - (cuda.gridDim.x - 1)) if cuda.blockIdx.x == 0 else u32(1)
        before = cuda.atomic.add(grid.signals, _ARRIVED, step)
        while not (cuda.atomic.or_(grid.signals, _ARRIVED, 0) ^ before) >> 31:
            cuda.nanosleep(20)
        cuda.threadfence()
    cuda.syncthreads()


@device_function
def take_slots(grid: Grid, count: int) -> Integer:
    """The first of this warp's next `count` slots, counted from 0. `count` must divide TILE.

    Blocks take tiles in turn, and within a block each warp takes more when it is ready.
    """
    taken = u32(0)
    if lane() == 0:
        taken = u32(cuda.atomic.add(grid.taken, 0, count))
    taken = from_lane(taken, 0)
    return u32(u32(taken // TILE * cuda.gridDim.x + cuda.blockIdx.x) * TILE + taken % TILE)


@device_function
def must_stop(grid: Grid, level: Integer) -> bool:
    """Whether the host has asked kernels to stop. All threads must call it, and all agree."""
    if level % POLL_LEVELS != POLL_LEVELS - 1:
        return False
    if cuda.grid(1) == 0:
        grid.signals[_STOPPING] = cuda.atomic.max(grid.stop, 0, 0)
    barrier(grid)
    stopping = grid.signals[_STOPPING] != 0
    barrier(grid)
    return stopping
