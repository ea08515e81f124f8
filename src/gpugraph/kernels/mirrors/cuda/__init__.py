"""The CUDA launchers of the Protocol in `kernels.mirrors`."""

from gpugraph.kernels.mirrors.cuda.sync import apply, compact, gather, pick, reset

__all__ = ["apply", "compact", "gather", "pick", "reset"]
