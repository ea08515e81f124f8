"""Graph analytics on NVIDIA GPUs or a multicore CPU: SciPy matrices in, NumPy arrays out.

Only the names in ``__all__`` are public, and those of ``gpugraph.plot``.
"""

import importlib
from types import ModuleType

from gpugraph.algos.betweenness import bc, edge_bc
from gpugraph.algos.closeness import closeness, harmonic
from gpugraph.algos.communities import leiden, louvain, modularity
from gpugraph.algos.components import connected_components
from gpugraph.algos.pagerank import pagerank
from gpugraph.algos.paths import bfs, predecessors, sssp
from gpugraph.algos.programs import VertexProgram, run
from gpugraph.algos.scan import ScanIndex, scan
from gpugraph.algos.triangles import clustering, common_neighbors, similarity, triangles
from gpugraph.graph import Graph
from gpugraph.io import read

__all__ = [
    "Graph",
    "ScanIndex",
    "VertexProgram",
    "bc",
    "bfs",
    "closeness",
    "clustering",
    "common_neighbors",
    "connected_components",
    "edge_bc",
    "harmonic",
    "leiden",
    "louvain",
    "modularity",
    "pagerank",
    "predecessors",
    "read",
    "run",
    "scan",
    "similarity",
    "sssp",
    "triangles",
]


def __getattr__(name: str) -> ModuleType:
    """`gpugraph.plot` is imported at first use, because Matplotlib is optional."""
    if name != "plot":
        raise AttributeError(f"module 'gpugraph' has no attribute {name!r}")
    return importlib.import_module("gpugraph.plot")
