"""The CPU launchers of the Protocol in `kernels.components`."""

from gpugraph.kernels.components.cpu.afforest import flatten, roots, unite_chunk
from gpugraph.kernels.components.cpu.numbering import numbered

__all__ = ["flatten", "numbered", "roots", "unite_chunk"]
