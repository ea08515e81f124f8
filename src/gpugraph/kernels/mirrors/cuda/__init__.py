"""The CUDA launchers of the Protocol in `kernels.mirrors`."""

from gpugraph.kernels.mirrors.cuda.sync import compact, gather, gather_bits, reset, scatter

__all__ = ["compact", "gather", "gather_bits", "reset", "scatter"]
