"""The CPU launchers of the Protocol in `kernels.mirrors`."""

from gpugraph.kernels.mirrors.cpu.sync import compact, gather, gather_bits, reset, scatter

__all__ = ["compact", "gather", "gather_bits", "reset", "scatter"]
