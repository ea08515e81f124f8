"""The calls that the survey makes: at least one of every function, as a user might make it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

import gpugraph as gg
from benchmarks import graphs
from gpugraph.algos import catalog

N_SOURCES = 256
ROWS = {row.function: row for row in catalog.ALGORITHMS}


class Inputs:
    """What functions need besides the graph, under the names of their arguments."""

    def __init__(self, matrix: sp.csr_array, source: int) -> None:
        self.n = matrix.shape[0]
        self.source = source
        self.sources = self.seeds = self.origins = graphs.sources(matrix, N_SOURCES)
        self.targets = self.destinations = self.sources[::-1]
        self.starts = self.u = np.arange(self.n, dtype=np.int32)
        self.v = self.u[::-1]
        self._matrix = matrix

    @cached_property
    def cutoff(self) -> float:
        """About three edges."""
        return 3 * float(self._matrix.data[:1000].mean())

    @cached_property
    def values(self) -> np.ndarray:
        return np.ones(self.n)

    @cached_property
    def labels(self) -> np.ndarray:
        return np.arange(self.n) // 64

    @cached_property
    def demand(self) -> sp.csr_array:
        ends = np.meshgrid(self.origins, self.destinations[:16])
        return sp.csr_array((np.ones(ends[0].size), [end.ravel() for end in ends]), (self.n,) * 2)


class Task(NamedTuple):
    function: Callable[..., Any]
    arguments: dict[str, Any] = {}  # noqa: RUF012
    inputs: str = ""  # the other arguments, which come from `Inputs`
    max_vertices: int = 2**31

    @property
    def row(self) -> catalog.Algorithm:
        return ROWS[self.function]

    def call(self, graph: Any, inputs: Inputs, **options: Any) -> Any:
        arguments = self.arguments | options
        arguments |= {name: getattr(inputs, name) for name in self.inputs.split()}
        if "k" in arguments:
            arguments["k"] = min(arguments["k"], inputs.n)
        return self.function([graph, graph] if self.row.takes_layers else graph, **arguments)


ITERATIONS = {"tol": 0, "max_iter": 20}
TASKS = {
    "bc": Task(gg.bc, {"k": 1024}, max_vertices=2**20),
    "bc_few": Task(gg.bc, {"k": 8}),
    "bc_weighted": Task(gg.bc, {"k": 256, "weighted": True}, max_vertices=2**18),
    "bc_error": Task(gg.bc, {"error": 0.05}, max_vertices=2**20),
    "edge_bc": Task(gg.edge_bc, {"k": 512}, max_vertices=2**18),
    "flows": Task(gg.flows, inputs="demand", max_vertices=2**18),
    "closeness": Task(gg.closeness, max_vertices=2**15),
    "harmonic": Task(gg.harmonic, inputs="sources", max_vertices=2**20),
    "bfs": Task(gg.bfs, inputs="source"),
    "sssp": Task(gg.sssp, inputs="source"),
    "predecessors": Task(gg.predecessors, inputs="source"),
    "distances": Task(gg.distances, inputs="sources targets", max_vertices=2**20),
    "within": Task(gg.distances_within, inputs="sources cutoff", max_vertices=2**15),
    "routes": Task(gg.routes, inputs="origins destinations", max_vertices=2**18),
    "accessibility": Task(gg.accessibility, inputs="values cutoff", max_vertices=2**14),
    "eccentricity": Task(gg.eccentricity, max_vertices=2**15),
    "diameter": Task(gg.diameter, max_vertices=2**16),
    "average_distance": Task(gg.average_distance, max_vertices=2**15),
    "pagerank": Task(gg.pagerank, ITERATIONS),
    "personalized": Task(gg.personalized_pagerank, ITERATIONS, "seeds", max_vertices=2**18),
    "eigenvector": Task(gg.eigenvector, ITERATIONS),
    "katz": Task(gg.katz, ITERATIONS | {"alpha": 1e-9}),
    "hits": Task(gg.hits, ITERATIONS),
    "components": Task(gg.connected_components),
    "strong": Task(gg.strong_components),
    "cores": Task(gg.core_number),
    "trusses": Task(gg.truss_number, max_vertices=2**19),
    "forest": Task(gg.spanning_forest),
    "triangles": Task(gg.triangles),
    "clustering": Task(gg.clustering),
    "common": Task(gg.common_neighbors, max_vertices=2**20),
    "adamic_adar": Task(gg.similarity, {"measure": "adamic_adar"}, max_vertices=2**18),
    "pairs": Task(gg.pair_similarity, inputs="u v"),
    "most_similar": Task(gg.most_similar, inputs="sources"),
    "scan": Task(gg.scan, {"eps": 0.3, "mu": 5}),
    "louvain": Task(gg.louvain),
    "leiden": Task(gg.leiden),
    "multiplex": Task(gg.leiden_multiplex, max_vertices=2**21),
    "propagation": Task(gg.label_propagation),
    "modularity": Task(gg.modularity, inputs="labels"),
    "walks": Task(gg.random_walks, {"length": 10, "p": 0.5, "q": 2}, "starts"),
    "layout": Task(gg.layout, {"iterations": 20}, max_vertices=2**21),
}
