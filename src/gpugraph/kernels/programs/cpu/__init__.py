"""The CPU launchers of the Protocols in `kernels.programs`."""

from gpugraph.kernels.programs.cpu.steps import Steps
from gpugraph.kernels.programs.cpu.streamed import fold, is_finished, reduce_by_threads, update
from gpugraph.kernels.programs.cpu.sweeps import prepare_threads

__all__ = ["Steps", "fold", "is_finished", "prepare_threads", "reduce_by_threads", "update"]
