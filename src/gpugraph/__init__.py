"""Graph analytics on NVIDIA GPUs or a multicore CPU: SciPy matrices in, NumPy arrays out.

Only the names in ``__all__`` are public.
"""

from gpugraph.algos.betweenness import bc
from gpugraph.graph import Graph
from gpugraph.io import read

__all__ = ["Graph", "bc", "read"]
