"""The CUDA launchers of the Protocol in `kernels.components`."""

from gpugraph.kernels.components.cuda.afforest import roots
from gpugraph.kernels.components.cuda.numbering import numbered
from gpugraph.kernels.components.cuda.streamed import flatten, unite_chunk

__all__ = ["flatten", "numbered", "roots", "unite_chunk"]
