"""Graph analytics on NVIDIA GPUs or a multicore CPU: SciPy matrices in, NumPy arrays out.

Only the names in ``__all__`` are public.
"""

from gpugraph.algos.betweenness import bc
from gpugraph.algos.components import connected_components
from gpugraph.algos.pagerank import pagerank
from gpugraph.algos.paths import bfs, predecessors, sssp
from gpugraph.algos.programs import VertexProgram, run
from gpugraph.graph import Graph
from gpugraph.io import read

__all__ = [
    "Graph",
    "VertexProgram",
    "bc",
    "bfs",
    "connected_components",
    "pagerank",
    "predecessors",
    "read",
    "run",
    "sssp",
]
