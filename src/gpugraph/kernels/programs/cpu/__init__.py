"""The CPU launchers of the Protocols in `kernels.programs`."""

from gpugraph.kernels.programs.cpu.frontiers import prepare_frontiers
from gpugraph.kernels.programs.cpu.steps import Steps
from gpugraph.kernels.programs.cpu.streamed import (
    is_finished,
    reduce_by_threads,
    update_masters,
)
from gpugraph.kernels.programs.cpu.sweeps import prepare_threads

__all__ = [
    "Steps",
    "is_finished",
    "prepare_frontiers",
    "prepare_threads",
    "reduce_by_threads",
    "update_masters",
]
