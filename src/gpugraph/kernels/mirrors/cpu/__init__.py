"""The CPU launchers of the Protocol in `kernels.mirrors`."""

from gpugraph.kernels.mirrors.cpu.sync import prepare_gather, prepare_lower, prepare_store

__all__ = ["prepare_gather", "prepare_lower", "prepare_store"]
