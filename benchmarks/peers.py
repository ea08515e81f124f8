"""gpugraph's calls on the CPU and other libraries' calls, with their answers on one scale.

Each function for the CPU loads a `Subject`, and returns a call for each task that the library has.
Weights count only in the tasks of `sssp`, forests and spectra, and in those named "weighted".
"""

import functools
import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numba
import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse import csgraph, linalg

import gpugraph as gg
from benchmarks import graphs
from benchmarks.subjects import two_steps_apart

Calls: TypeAlias = dict[str, Callable[[], Any]]

TOL = 1e-6  # of PageRank, for the change of all ranks together, and of spectra
KATZ_ALPHA = 1e-6
CPM = {"objective": "cpm", "resolution": 0.01}
SEEDS, TOP = 64, 100
PAIRS = 100_000
WALKS, STEPS = 10_000, 40
OSCILLATING_DEGREE = 24  # on sparser graphs, NetworKit's eigenvector takes minutes to settle


class Subject:
    """A graph, and the arguments of the calls on it.

    Its name is that of a file or of a generated graph, or several joined by "+" as layers.
    """

    def __init__(self, name: str) -> None:
        self.layers = [_matrix(part) for part in name.split("+")]
        self.matrix = self.layers[0]
        self.n = self.matrix.shape[0]
        self.directed = gg.Graph(self.matrix, device="cpu").directed
        self.root = graphs.root(self.matrix)
        self.sources = graphs.sources(self.matrix, WALKS)

    @functools.cached_property
    def edges(self) -> sp.coo_array:
        """Each edge once, with a float64 weight."""
        return sp.coo_array(self.matrix if self.directed else sp.triu(self.matrix), dtype=float)

    @functools.cached_property
    def pairs(self) -> np.ndarray:
        pairs = two_steps_apart(self.matrix, self.sources, PAIRS)
        return pairs[:, (pairs[0] != pairs[1]) & (pairs[1] >= 0)]

    @functools.cached_property
    def listed_pairs(self) -> list[tuple[int, int]]:
        return list(zip(*self.pairs.tolist(), strict=True))


@functools.cache
def _matrix(name: str) -> sp.csr_array:
    if not Path(name).exists():
        return graphs.build(name)
    matrix = gg.read(name, device="cpu").to_scipy()
    return sp.csr_array(sp.triu(matrix, 1) + sp.tril(matrix, -1))


def on_a_graph(subject: Subject) -> Calls:
    return _gpugraph(subject, [gg.Graph(layer, device="cpu") for layer in subject.layers])


def from_the_matrix(subject: Subject) -> Calls:
    return _gpugraph(subject, subject.layers)


def _gpugraph(subject: Subject, layers: list[Any]) -> Calls:
    def call(function: Callable[..., Any], *arguments: Any, **options: Any) -> Callable[[], Any]:
        return functools.partial(function, layers[0], *arguments, device="cpu", **options)

    def ranks(count: int) -> float:
        seeds = subject.sources[:count]
        return call(gg.personalized_pagerank, seeds, top=TOP, weighted=False)().sum()

    def similarity(measure: str) -> np.ndarray:
        return call(gg.pair_similarity, *subject.pairs, measure)()

    def quality(**options: Any) -> float:
        return gg.leiden_multiplex(layers, weighted=False, device="cpu", **options).quality

    return {
        "bc": call(gg.bc),
        "bc, weighted": call(gg.bc, weighted=True),
        "closeness": call(gg.closeness),
        "bfs": call(gg.bfs, subject.root),
        "sssp": call(gg.sssp, subject.root),
        "pagerank": call(gg.pagerank, weighted=False, tol=TOL),
        "connected_components": call(gg.connected_components),
        "clustering": call(gg.clustering),
        "scan": lambda: call(gg.scan, 0.3, 4)().labels,
        "louvain": lambda: call(gg.louvain, weighted=False)().labels,
        "leiden": lambda: call(gg.leiden, weighted=False)().labels,
        "leiden_multiplex": quality,
        "leiden_multiplex, CPM": functools.partial(quality, **CPM),
        "strong_components": call(gg.strong_components),
        "core_number": call(gg.core_number),
        "spanning_forest": lambda: call(gg.spanning_forest)().data.sum(dtype=float) / 2,
        "eigenvector": call(gg.eigenvector),
        "hits": lambda: call(gg.hits)().authorities,
        "katz": call(gg.katz, KATZ_ALPHA),
        "personalized_pagerank, one seed": functools.partial(ranks, 1),
        f"personalized_pagerank, {SEEDS} seeds": functools.partial(ranks, SEEDS),
        "pair_similarity, jaccard": functools.partial(similarity, "jaccard"),
        "pair_similarity, adamic_adar": functools.partial(similarity, "adamic_adar"),
        "random_walks": lambda: len(
            call(gg.random_walks, subject.sources, STEPS, weighted=False)()
        ),
        "most_similar": lambda: call(gg.most_similar)().nnz,
        "layout": lambda: call(gg.layout, weighted=False)().size,
    }


def igraph(subject: Subject) -> Calls:
    """Its PageRank takes no tolerance, and is solved to about 1e-10.

    It remembers that a graph is connected, so it then answers for components without a search.
    """
    edges, root, starts = subject.edges, subject.root, subject.sources.tolist()
    library = importlib.import_module("igraph")
    ends = zip(*(rows.tolist() for rows in edges.coords), strict=True)  # quicker than an array
    graph = library.Graph(subject.n, ends, subject.directed)
    weights = edges.data.tolist()

    def closeness() -> np.ndarray:
        labels = graph.connected_components().membership
        return (
            np.nan_to_num(graph.closeness()) * (np.bincount(labels)[labels] - 1) / (subject.n - 1)
        )

    def ranks(count: int) -> float:
        every = (graph.personalized_pagerank(reset_vertices=seed) for seed in starts[:count])
        return sum(np.partition(one, -TOP)[-TOP:].sum() for one in every)

    return {
        "bc": graph.betweenness,
        "bc, weighted": lambda: graph.betweenness(weights=weights),
        "closeness": closeness,
        "bfs": lambda: graph.distances(root)[0],
        "sssp": lambda: graph.distances(root, weights=weights)[0],
        "pagerank": graph.pagerank,
        "connected_components": lambda: graph.connected_components("weak").membership,
        "clustering": lambda: graph.transitivity_local_undirected(mode="zero"),
        "louvain": lambda: graph.community_multilevel().membership,
        "leiden": lambda: graph.community_leiden("modularity").membership,
        "strong_components": lambda: graph.connected_components("strong").membership,
        "core_number": graph.coreness,
        "spanning_forest": lambda: edges.data[graph.spanning_tree(weights, False)].sum(),
        "eigenvector": lambda: graph.eigenvector_centrality(weights=weights),
        "hits": lambda: graph.authority_score(weights),
        "personalized_pagerank, one seed": functools.partial(ranks, 1),
        f"personalized_pagerank, {SEEDS} seeds": functools.partial(ranks, SEEDS),
        "pair_similarity, jaccard": lambda: graph.similarity_jaccard(
            None, subject.listed_pairs, loops=False
        ),
        "random_walks": lambda: len([graph.random_walk(start, STEPS) for start in starts]),
    }


def networkit(subject: Subject) -> Calls:
    """On as many threads as gpugraph. It defines Katz centrality differently."""
    library, edges, root = importlib.import_module("networkit"), subject.edges, subject.root
    library.setNumberOfThreads(numba.config.NUMBA_NUM_THREADS)
    weighted = library.Graph(subject.n, True, subject.directed)
    weighted.addEdges((edges.data, tuple(rows.astype(np.int64) for rows in edges.coords)))
    graph = library.graphtools.toUnweighted(weighted)
    centrality, community, distance = library.centrality, library.community, library.distance

    def scores(algorithm: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
        return lambda: algorithm(*arguments).run().scores()

    def labels(algorithm: Callable[..., Any]) -> Callable[[], Any]:
        return lambda: algorithm(graph).run().getPartition().getVector()

    def similarity(index: Callable[..., Any]) -> Callable[[], Any]:
        return lambda: [score for _, score in index(graph).runOn(subject.listed_pairs)]

    def pagerank() -> np.ndarray:
        ranking = centrality.PageRank(graph, tol=TOL)
        ranking.norm = centrality.Norm.L1_NORM
        ranks = np.array(ranking.run().scores())
        return ranks / ranks.sum()  # it loses the walkers at isolated vertices

    def spanning_forest() -> float:
        kruskal = library.graph.KruskalMSF(weighted)
        kruskal.run()
        return kruskal.getTotalWeight()

    calls = {
        "bc": lambda: np.array(scores(centrality.Betweenness, graph)()) / 2,
        "bc, weighted": lambda: np.array(scores(centrality.Betweenness, weighted)()) / 2,
        "closeness": scores(
            centrality.Closeness, graph, True, centrality.ClosenessVariant.GENERALIZED
        ),
        "bfs": lambda: distance.BFS(graph, root, storePaths=False).run().getDistances(),
        "sssp": lambda: distance.Dijkstra(weighted, root, storePaths=False).run().getDistances(),
        "pagerank": pagerank,
        "connected_components": labels(library.components.ConnectedComponents),
        "clustering": scores(centrality.LocalClusteringCoefficient, graph, True),
        "louvain": labels(community.PLM),
        "leiden": labels(community.ParallelLeiden),
        "strong_components": labels(library.components.StronglyConnectedComponents),
        "core_number": scores(centrality.CoreDecomposition, graph),
        "spanning_forest": spanning_forest,
        "katz": scores(centrality.KatzCentrality, weighted, KATZ_ALPHA, 1.0),
        "pair_similarity, jaccard": similarity(library.linkprediction.JaccardIndex),
        "pair_similarity, adamic_adar": similarity(library.linkprediction.AdamicAdarIndex),
    }
    if not subject.directed and subject.matrix.nnz > OSCILLATING_DEGREE * subject.n:
        calls["eigenvector"] = scores(centrality.EigenvectorCentrality, weighted, TOL)
    return calls


def scipy(subject: Subject) -> Calls:
    """On matrices that are already float64, and that it need not symmetrise or transpose."""
    matrix, upper = subject.matrix.astype(float), subject.edges.tocsr()
    transposed = sp.csr_array(matrix.T) if subject.directed else matrix
    eigs = functools.partial(linalg.eigs, which="LR") if subject.directed else linalg.eigsh

    def strong_components() -> np.ndarray:
        return csgraph.connected_components(matrix, True, "strong")[1]

    return {
        "sssp": lambda: csgraph.dijkstra(matrix, indices=subject.root),
        "connected_components": strong_components,
        "strong_components": strong_components,
        "spanning_forest": lambda: csgraph.minimum_spanning_tree(upper).sum(),
        "eigenvector": lambda: eigs(transposed, 1, tol=TOL)[1],
        "hits": lambda: linalg.svds(matrix, 1, tol=TOL)[2],
    }


def networkx(subject: Subject) -> Calls:
    library, n, root = importlib.import_module("networkx"), subject.n, subject.root
    graph = library.from_scipy_sparse_array(subject.matrix.astype(float))

    def by_row(values: dict[int, float]) -> list[float]:
        return [values.get(row, np.inf) for row in range(n)]

    def labels(groups: Any) -> list[float]:
        return by_row({row: label for label, group in enumerate(groups) for row in group})

    def bc(weight: str | None) -> list[float]:
        return by_row(library.betweenness_centrality(graph, normalized=False, weight=weight))

    return {
        "bc": lambda: bc(None),
        "bc, weighted": lambda: bc("weight"),
        "closeness": lambda: by_row(library.closeness_centrality(graph)),
        "bfs": lambda: by_row(library.single_source_shortest_path_length(graph, root)),
        "sssp": lambda: by_row(library.single_source_dijkstra_path_length(graph, root)),
        "pagerank": lambda: by_row(library.pagerank(graph, weight=None, tol=TOL / n)),
        "connected_components": lambda: labels(library.connected_components(graph)),
        "clustering": lambda: by_row(library.clustering(graph)),
        "louvain": lambda: labels(library.community.louvain_communities(graph, None, seed=0)),
    }


def leidenalg(subject: Subject) -> Calls:
    """Its usual two iterations. They change the partitions, so each call can be made only once."""
    answers = importlib.import_module("tests.algos.communities.leidenalg_answers")
    layers = [gg.Graph(layer.sign(), device="cpu") for layer in subject.layers]

    def quality(**options: Any) -> Callable[[], float]:
        partitions = [answers.partition(layer, **options) for layer in layers]
        return functools.partial(answers.optimised, partitions, seed=0)

    return {"leiden_multiplex": quality(), "leiden_multiplex, CPM": quality(**CPM)}


def cugraph(matrix, sources):
    """Its betweenness from `sources`."""
    library, cudf = pytest.importorskip("cugraph"), pytest.importorskip("cudf")
    n, graph = matrix.shape[0], library.Graph()
    graph.from_cudf_adjlist(cudf.Series(matrix.indptr), cudf.Series(matrix.indices))
    # Sampled scores come back rescaled, as in NetworkX.
    share, k = np.full(n, len(sources) / (n - 1)), sources.tolist()
    share[sources] = (len(sources) - 1) / (n - 1)

    def call():
        frame = library.betweenness_centrality(graph, k=k, normalized=False).to_pandas()
        return np.bincount(frame["vertex"], frame["betweenness_centrality"], n) * share

    return call
