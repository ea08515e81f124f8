"""The CPU launchers of the Protocol in `kernels.locality`."""

from gpugraph.kernels.locality.cpu.depth import advance
from gpugraph.kernels.locality.cpu.propagation import spread

__all__ = ["advance", "spread"]
