"""The CPU launchers of the Protocol in `kernels.components`."""

from gpugraph.kernels.components.cpu.afforest import flatten, roots, unite_chunk

__all__ = ["flatten", "roots", "unite_chunk"]
