"""Graph analytics on NVIDIA GPUs or a multicore CPU: SciPy matrices in, NumPy arrays out.

Only the names in ``__all__`` are public, and those of ``gpugraph.plot``.
"""

import importlib
import sys
from types import ModuleType
from typing import TYPE_CHECKING

from gpugraph.algos import structure as _structure
from gpugraph.algos.centrality.betweenness import bc, edge_bc
from gpugraph.algos.centrality.flows import flows
from gpugraph.algos.communities.detection import leiden, louvain, modularity
from gpugraph.algos.communities.multiplex import leiden_multiplex
from gpugraph.algos.communities.propagation import label_propagation
from gpugraph.algos.components.strong import strong_components
from gpugraph.algos.components.weak import connected_components
from gpugraph.algos.cores.cores import core_number
from gpugraph.algos.cores.trusses import truss_number
from gpugraph.algos.distances.accessibility import accessibility
from gpugraph.algos.distances.closeness import closeness, harmonic
from gpugraph.algos.distances.eccentricity import average_distance, diameter, eccentricity
from gpugraph.algos.distances.matrices import distances, distances_within
from gpugraph.algos.distances.routes import routes
from gpugraph.algos.drawing.forceatlas2 import layout
from gpugraph.algos.forests.spanning import spanning_forest
from gpugraph.algos.intersections.clustering import clustering
from gpugraph.algos.intersections.pairs import pair_similarity
from gpugraph.algos.intersections.partners import most_similar
from gpugraph.algos.intersections.scan import scan
from gpugraph.algos.intersections.scan_index import ScanIndex
from gpugraph.algos.intersections.triangles import (
    common_neighbors,
    similarity,
    triangles,
)
from gpugraph.algos.paths.single_source import bfs, predecessors, sssp
from gpugraph.algos.programs.vertex_program import VertexProgram, run
from gpugraph.algos.ranking.katz import katz
from gpugraph.algos.ranking.pagerank import pagerank
from gpugraph.algos.ranking.personalized import personalized_pagerank
from gpugraph.algos.ranking.spectral import eigenvector, hits
from gpugraph.algos.walks.walks import random_walks
from gpugraph.graph import Graph
from gpugraph.graph.coerce import provide as _provide
from gpugraph.io import old_pickles as _old_pickles
from gpugraph.io import read

_provide(_structure)
_old_pickles.install(sys.modules[__name__])

__all__ = [
    "Graph",
    "ScanIndex",
    "VertexProgram",
    "accessibility",
    "average_distance",
    "bc",
    "bfs",
    "closeness",
    "clustering",
    "common_neighbors",
    "connected_components",
    "core_number",
    "diameter",
    "distances",
    "distances_within",
    "eccentricity",
    "edge_bc",
    "eigenvector",
    "flows",
    "harmonic",
    "hits",
    "katz",
    "label_propagation",
    "layout",
    "leiden",
    "leiden_multiplex",
    "louvain",
    "modularity",
    "most_similar",
    "pagerank",
    "pair_similarity",
    "personalized_pagerank",
    "predecessors",
    "random_walks",
    "read",
    "routes",
    "run",
    "scan",
    "similarity",
    "spanning_forest",
    "sssp",
    "strong_components",
    "triangles",
    "truss_number",
]


if TYPE_CHECKING:  # with `__getattr__` in sight, mypy would accept any name
    from gpugraph import plot as plot
else:

    def __getattr__(name: str) -> ModuleType:
        """`gpugraph.plot` is imported at first use, because Matplotlib is optional."""
        if name != "plot":
            raise AttributeError(f"module 'gpugraph' has no attribute {name!r}")
        return importlib.import_module("gpugraph.plot")
