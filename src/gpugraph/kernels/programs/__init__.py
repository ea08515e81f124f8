"""Kernels that run vertex programs.

`functions` freezes a user's functions, `binding` works out their types, and `steps` generates the
small functions through which every kernel calls them. `types` explains the words.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, TypeVar, cast

from gpugraph.kernels.primitives.types import Chunk, Csr
from gpugraph.kernels.programs.types import (
    BothWays,
    ConcatenatedWindows,
    FlatData,
    HotVertices,
    LongRows,
    RankState,
    RunSweeps,
    Shards,
    Sums,
    Windows,
)
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, OnDevice

if TYPE_CHECKING:
    from gpugraph.kernels.programs.steps import Steps
    from gpugraph.runtime.gpu import Gpu

# A program compiled for the launcher's device.
ItsSteps = TypeVar("ItsSteps", bound="Steps", contravariant=True)


class ProgramKernels(Protocol[OnDevice, ItsSteps]):
    """What follows in a streamed sweep, once an engine has reduced the messages of every chunk."""

    def update_masters(
        self,
        device: OnDevice,
        /,
        steps: ItsSteps,
        data: FlatData,
        state: RankState,
        is_initial: bool,
    ) -> Array:
        """Update the masters from their totals, reset those, and return this rank's sums.

        In the initial sweep, the masters only send their values and add them to the sums.
        """

    def is_finished(self, device: OnDevice, /, steps: ItsSteps, data: FlatData, sums: Sums) -> bool:
        """Whether the program ends, given the sums over all ranks."""


class ThreadEngine(Protocol[OnDevice, ItsSteps]):
    """The engine of a CPU, whose threads share out the rows of incoming edges."""

    def prepare_threads(
        self, device: OnDevice, /, steps: ItsSteps, rows: Csr, data: FlatData
    ) -> RunSweeps:
        """A function that runs sweeps, which overwrite the values in `data`."""

    def prepare_frontiers(
        self, device: OnDevice, /, steps: ItsSteps, edges: BothWays, data: FlatData
    ) -> RunSweeps:
        """The same for an active program, whose sweeps push their messages if those are few."""

    def reduce_by_threads(
        self, device: OnDevice, /, steps: ItsSteps, chunk: Chunk, data: FlatData, state: RankState
    ) -> None:
        """Reduce the messages along a chunk into `state.totals`, and mark the changed mirrors."""


class WarpEngines(Protocol[OnDevice, ItsSteps]):
    """The engines of a GPU: G-Shards, Concatenated Windows, and teams, which are virtual warps.

    Where `block_size` is None, each has its own default.
    """

    def max_shard_size(self, device: OnDevice, /, steps: ItsSteps) -> int:
        """The most vertices that a shard can have in shared memory."""

    def max_automatic_shard_size(self, device: OnDevice, /, steps: ItsSteps) -> int:
        """The most vertices that a shard can have and still leave some shared memory as cache."""

    def concurrent_shards(self, device: OnDevice, /) -> int:
        """How many shards of that size run at once."""

    def max_hot_vertices(self, device: OnDevice, /, steps: ItsSteps) -> int:
        """For how many vertices shared memory can hold what they send."""

    def prepare_shards(
        self,
        device: OnDevice,
        /,
        steps: ItsSteps,
        shards: Shards,
        windows: Windows | ConcatenatedWindows,
        block_size: int | None,
        data: FlatData,
    ) -> RunSweeps:
        """As `ThreadEngine.prepare_threads`, with a block to each shard."""

    def prepare_teams(
        self,
        device: OnDevice,
        /,
        steps: ItsSteps,
        rows: Csr,
        long_rows: LongRows,
        team_size: int,
        hot_vertices: int,
        block_size: int | None,
        data: FlatData,
    ) -> RunSweeps:
        """As `ThreadEngine.prepare_threads`, with a team of lanes to each row.

        What the first `hot_vertices` send is read from shared memory.
        """

    def prepare_frontiers(
        self,
        device: OnDevice,
        /,
        steps: ItsSteps,
        edges: BothWays,
        long_rows: LongRows,
        team_size: int,
        hot_vertices: int,
        data: FlatData,
    ) -> RunSweeps:
        """As `ThreadEngine.prepare_frontiers`. Sweeps that pull do so as in `prepare_teams`."""

    def reduce_by_shards(
        self,
        device: OnDevice,
        /,
        steps: ItsSteps,
        chunk_shards: Shards,
        windows: Windows | ConcatenatedWindows,
        block_size: int | None,
        data: FlatData,
        state: RankState,
    ) -> None:
        """As `ThreadEngine.reduce_by_threads`, for a chunk that has been laid out in shards."""

    def reduce_by_teams(
        self,
        device: OnDevice,
        /,
        steps: ItsSteps,
        chunk: Chunk,
        long_rows: LongRows,
        team_size: int,
        hot: HotVertices | None,
        block_size: int | None,
        data: FlatData,
        state: RankState,
    ) -> None:
        """As `ThreadEngine.reduce_by_threads`, with teams as in `prepare_teams`."""


def steps_type(device: Device) -> type[Steps]:
    """The class that compiles a program for this device."""
    if device.kind == "cpu":
        from gpugraph.kernels.programs import cpu

        return cpu.Steps
    from gpugraph.kernels.programs import cuda

    return cuda.Steps


def program_kernels(device: Device) -> ProgramKernels[Device, Steps]:
    if device.kind == "cpu":
        from gpugraph.kernels.programs import cpu

        on_cpu: ProgramKernels[Device, cpu.Steps] = cpu
        return cast("ProgramKernels[Device, Steps]", on_cpu)
    from gpugraph.kernels.programs import cuda

    on_gpu: ProgramKernels[Gpu, cuda.Steps] = cuda
    return cast("ProgramKernels[Device, Steps]", on_gpu)


def thread_engine() -> ThreadEngine[Device, Steps]:
    """The engine of a device that has no `warp_engines`."""
    from gpugraph.kernels.programs import cpu

    engine: ThreadEngine[Device, cpu.Steps] = cpu
    return cast("ThreadEngine[Device, Steps]", engine)


def warp_engines(device: Device) -> WarpEngines[Device, Steps] | None:
    """The engines of this device, or None if it has no warps."""
    if device.kind == "cpu":
        return None
    from gpugraph.kernels.programs import cuda

    on_gpu: WarpEngines[Gpu, cuda.Steps] = cuda
    return cast("WarpEngines[Device, Steps]", on_gpu)
