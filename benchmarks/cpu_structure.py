"""Times components, cores, forests and spectra on the CPU beside other libraries, as Markdown rows.

python -m benchmarks.cpu_structure

Each peer starts from its own loaded graph. gpugraph is timed on a `Graph`, and from the SciPy
matrix. Each call returns one number that all must agree on.
"""

import functools
import time

import igraph
import networkit
import numba
import numpy as np
import scipy.sparse as sp
from scipy.sparse import csgraph, linalg

import gpugraph as gg
from benchmarks import graphs
from benchmarks.timing import in_milliseconds, median_seconds

ALPHA = 1e-6
TOL = 1e-6
SLOW_SECONDS = 0.4  # a slower call is made only once
ROWS = {
    "web18": ["strong_components", "core_number", "eigenvector", "hits"],
    "oneway18": ["strong_components"],
    "kron18": ["core_number", "spanning_forest", "eigenvector"],
    "social18": ["core_number", "spanning_forest", "eigenvector", "katz"],
    "road18": ["core_number", "spanning_forest", "eigenvector"],
}


def peak(scores):
    """The highest score, were their squares to sum to 1."""
    scores = np.abs(scores)
    return scores.max() / np.linalg.norm(scores)


def on_a_graph(matrix, directed):
    return ours(gg.Graph(matrix, device="cpu"), directed)


def ours(matrix, directed):
    def on_cpu(function, *arguments):
        return function(matrix, *arguments, device="cpu")

    return {
        "strong_components": lambda: on_cpu(gg.strong_components).max() + 1,
        "core_number": lambda: on_cpu(gg.core_number).max(),
        "spanning_forest": lambda: on_cpu(gg.spanning_forest).data.sum(dtype=float) / 2,
        "eigenvector": lambda: peak(on_cpu(gg.eigenvector)),
        "hits": lambda: peak(on_cpu(gg.hits).authorities),
        "katz": lambda: peak(on_cpu(gg.katz, ALPHA)),
    }


def with_scipy(matrix, directed):
    matrix = matrix.astype(float)
    upper, transposed = sp.triu(matrix, format="csr"), sp.csr_array(matrix.T)
    eigs = functools.partial(linalg.eigs, which="LR") if directed else linalg.eigsh
    return {
        "strong_components": lambda: csgraph.connected_components(matrix, True, "strong")[0],
        "spanning_forest": lambda: csgraph.minimum_spanning_tree(upper).sum(),
        "eigenvector": lambda: peak(eigs(transposed, 1, tol=TOL)[1]),
        "hits": lambda: peak(linalg.svds(matrix, 1, tol=TOL)[2]),
    }


def with_igraph(matrix, directed):
    edges = sp.coo_array(matrix if directed else sp.triu(matrix))
    graph = igraph.Graph(matrix.shape[0], np.transpose(edges.coords), directed)
    weights = edges.data.astype(float).tolist()
    return {
        "strong_components": lambda: len(graph.connected_components("strong")),
        "core_number": lambda: max(graph.coreness()),
        "spanning_forest": lambda: edges.data[graph.spanning_tree(weights, False)].sum(dtype=float),
        "eigenvector": lambda: peak(graph.eigenvector_centrality(weights=weights)),
        "hits": lambda: peak(graph.authority_score(weights)),
    }


def with_networkit(matrix, directed):
    edges = sp.coo_array(matrix if directed else sp.triu(matrix))
    ends = tuple(rows.astype(np.int64) for rows in edges.coords)
    graph = networkit.Graph(matrix.shape[0], True, directed)
    graph.addEdges((edges.data.astype(float), ends))
    centrality, components = networkit.centrality, networkit.components

    def spanning_forest():
        kruskal = networkit.graph.KruskalMSF(graph)
        kruskal.run()
        return kruskal.getTotalWeight()

    calls = {
        "strong_components": lambda: (
            components.StronglyConnectedComponents(graph).run().numberOfComponents()
        ),
        "core_number": lambda: centrality.CoreDecomposition(graph).run().maxCoreNumber(),
        "spanning_forest": spanning_forest,
        "katz": lambda: peak(centrality.KatzCentrality(graph, ALPHA, 1.0).run().scores()),
    }
    if not directed and graph.numberOfEdges() > 12 * graph.numberOfNodes():  # else it oscillates
        eigenvector = functools.partial(centrality.EigenvectorCentrality, graph, TOL)
        calls["eigenvector"] = lambda: peak(eigenvector().run().scores())
    return calls


def cell(call, expected):
    """The time, with a note if the answer is not ours."""
    began, found = time.perf_counter(), call()
    seconds = time.perf_counter() - began
    seconds = seconds if seconds > SLOW_SECONDS else median_seconds(call, SLOW_SECONDS)
    return in_milliseconds(seconds) + (
        "" if np.isclose(found, expected, rtol=1e-3) else ", differs"
    )


def main():
    print(f"{numba.get_num_threads()} threads")
    print("| Call | Graph | On a `Graph` | From the matrix | SciPy | igraph | NetworKit |")
    for name, tasks in ROWS.items():
        matrix, directed = graphs.build(name), name[:-2] in graphs.DIRECTED
        libraries = [
            load(matrix, directed)
            for load in (on_a_graph, ours, with_scipy, with_igraph, with_networkit)
        ]
        for task in tasks:
            expected = libraries[0][task]()
            cells = [cell(calls[task], expected) if task in calls else "" for calls in libraries]
            print("|", " | ".join([f"`{task}`", name, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
