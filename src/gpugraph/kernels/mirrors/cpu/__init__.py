"""The CPU launchers of the Protocol in `kernels.mirrors`."""

from gpugraph.kernels.mirrors.cpu.sync import apply, compact, gather, pick, reset

__all__ = ["apply", "compact", "gather", "pick", "reset"]
