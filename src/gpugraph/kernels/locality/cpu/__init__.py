"""The CPU launchers of the Protocol in `kernels.locality`."""

from gpugraph.kernels.locality.cpu.depth import advance_searches
from gpugraph.kernels.locality.cpu.propagation import propagate_labels

__all__ = ["advance_searches", "propagate_labels"]
