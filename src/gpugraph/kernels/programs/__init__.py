"""Kernels that run vertex programs. The files beside this turn a program into their steps."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

from gpugraph.kernels.primitives.types import Chunk, Csr
from gpugraph.kernels.programs.binding import Inputs as Inputs
from gpugraph.kernels.programs.binding import Program as Program
from gpugraph.kernels.programs.types import Concatenated, Inbox, LongRows, Shards, Windows
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, OnDevice

if TYPE_CHECKING:
    from gpugraph.kernels.programs.steps import Steps
    from gpugraph.runtime.gpu import Gpu


# A program compiled for the launcher's device.
ItsSteps = TypeVar("ItsSteps", bound="Steps", contravariant=True)


class ProgramKernels(Protocol[OnDevice, ItsSteps]):
    def fold(
        self, device: OnDevice, /, steps: ItsSteps, totals: Any, vertices: Array, values: Any
    ) -> None:
        """Reduce another rank's `values` into the totals of `vertices`."""

    def update(
        self,
        device: OnDevice,
        /,
        steps: ItsSteps,
        data: Any,
        inbox: Inbox,
        first: int,
        is_start: bool,
    ) -> Array:
        """Update the masters, which start at `first`, and return their sums on the host."""

    def is_finished(self, device: OnDevice, /, steps: ItsSteps, data: Any, sums: Array) -> bool:
        """Whether these sums end the program."""


class ThreadEngine(Protocol[OnDevice, ItsSteps]):
    """The engine of a CPU, whose threads share out the rows."""

    def prepare_threads(
        self, device: OnDevice, /, steps: ItsSteps, rows: Csr, data: Any
    ) -> Callable[[slice], int | None]:
        """A function that runs some sweeps, and says after how many in all they converged."""

    def reduce_by_threads(
        self, device: OnDevice, /, steps: ItsSteps, chunk: Chunk, data: Any, inbox: Inbox
    ) -> None:
        """Reduce the messages along a chunk of incoming rows."""


class WarpEngines(Protocol[OnDevice, ItsSteps]):
    """CuSha's engines, which are ways to feed a warp."""

    def largest_shard(self, device: OnDevice, /, steps: ItsSteps) -> int:
        """The most vertices that a shard can have in shared memory."""

    def shard_room(self, device: OnDevice, /, steps: ItsSteps) -> tuple[int, int]:
        """The largest shard that leaves some cache, and how many of those run at once."""

    def prepare_shards(
        self,
        device: OnDevice,
        /,
        steps: ItsSteps,
        shards: Shards,
        windows: Windows | Concatenated,
        threads: int | None,
        data: Any,
    ) -> Callable[[slice], int | None]:
        """A function that runs some sweeps, and says after how many in all they converged."""

    def most_hot(self, device: OnDevice, /, steps: ItsSteps) -> int:
        """How many vertices' values fit in shared memory."""

    def prepare_teams(
        self,
        device: OnDevice,
        /,
        steps: ItsSteps,
        rows: Csr,
        long_rows: LongRows,
        team: int,
        hot: int,
        threads: int | None,
        data: Any,
    ) -> Callable[[slice], int | None]:
        """As `prepare_shards`, with a virtual warp of `team` lanes to each row."""

    def reduce_by_teams(
        self,
        device: OnDevice,
        /,
        steps: ItsSteps,
        long_rows: LongRows,
        team: int,
        threads: int | None,
        chunk: Chunk,
        data: Any,
        inbox: Inbox,
    ) -> None:
        """Reduce the messages along a chunk of incoming rows, with virtual warps."""

    def reduce_by_shards(
        self,
        device: OnDevice,
        /,
        steps: ItsSteps,
        sharded: Shards,
        windows: Windows | Concatenated,
        threads: int | None,
        data: Any,
        inbox: Inbox,
    ) -> None:
        """Reduce the messages along a chunk that has been laid out in shards."""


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
    if device.kind == "cpu":
        return None
    from gpugraph.kernels.programs import cuda

    on_gpu: WarpEngines[Gpu, cuda.Steps] = cuda
    return cast("WarpEngines[Device, Steps]", on_gpu)
