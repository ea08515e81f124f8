"""The CPU launchers of the Protocol in `kernels.paths`."""

from gpugraph.kernels.paths.cpu.bfs import breadth_first
from gpugraph.kernels.paths.cpu.sssp import weighted
from gpugraph.kernels.paths.cpu.streamed import prepare_chunks
from gpugraph.kernels.paths.cpu.tight_edges import are_tight

__all__ = ["are_tight", "breadth_first", "prepare_chunks", "weighted"]
