"""The CUDA launchers of the Protocol in `kernels.mirrors`."""

from gpugraph.kernels.mirrors.cuda.sync import prepare_gather, prepare_lower, prepare_store

__all__ = ["prepare_gather", "prepare_lower", "prepare_store"]
