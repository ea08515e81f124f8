"""Times ranks, similarities, walks and layouts on the CPU beside other libraries, as Markdown rows.

python -m benchmarks.cpu_recommending [GRAPH ...]

A graph is a generated one's name, or a file. Each library starts from its own loaded graph, and
ignores weights. Each call returns one number that all must agree on.
"""

import sys
from pathlib import Path

import igraph
import networkit
import numba
import numpy as np
import scipy.sparse as sp

import gpugraph as gg
from benchmarks import graphs
from benchmarks.cpu_structure import cell
from benchmarks.subjects import two_steps_apart

SEEDS, TOP = 64, 100
PAIRS = 100_000
WALKS, STEPS = 10_000, 40
MEASURES = "jaccard", "adamic_adar"


def ours(matrix, sources, pairs):
    graph = gg.Graph(matrix, device="cpu")

    def ranks(seeds):
        return gg.personalized_pagerank(graph, seeds, top=TOP).sum()

    return {
        "`personalized_pagerank`, one seed": lambda: ranks(sources[:1]),
        f"`personalized_pagerank`, {SEEDS} seeds": lambda: ranks(sources[:SEEDS]),
        **{
            f"`pair_similarity`, {name}": lambda name=name: gg.pair_similarity(
                graph, *pairs, name
            ).sum()
            for name in MEASURES
        },
        "`random_walks`": lambda: gg.random_walks(graph, sources, STEPS).size,
        "`most_similar`": lambda: gg.most_similar(graph).sum(),
        "`layout`": lambda: gg.layout(graph).size,
    }


def with_igraph(matrix, sources, pairs):
    """Its PageRank takes no tolerance, and is solved to about 1e-10."""
    graph = igraph.Graph(matrix.shape[0], np.transpose(sp.triu(matrix, format="coo").coords))
    starts, listed = sources.tolist(), pairs.T.tolist()

    def ranks(seeds):
        every = (graph.personalized_pagerank(reset_vertices=seed) for seed in seeds)
        return sum(np.partition(one, -TOP)[-TOP:].sum() for one in every)

    return {
        "`personalized_pagerank`, one seed": lambda: ranks(starts[:1]),
        f"`personalized_pagerank`, {SEEDS} seeds": lambda: ranks(starts[:SEEDS]),
        "`pair_similarity`, jaccard": lambda: sum(
            graph.similarity_jaccard(None, listed, loops=False)
        ),
        "`random_walks`": lambda: sum(len(graph.random_walk(start, STEPS)) for start in starts),
    }


def with_networkit(matrix, sources, pairs):
    graph = networkit.Graph(matrix.shape[0])
    graph.addEdges(tuple(rows.astype(np.int64) for rows in sp.triu(matrix, format="coo").coords))
    listed, indices = list(map(tuple, pairs.T.tolist())), networkit.linkprediction

    def total(index):
        return sum(score for _, score in index(graph).runOn(listed))

    return {
        "`pair_similarity`, jaccard": lambda: total(indices.JaccardIndex),
        "`pair_similarity`, adamic_adar": lambda: total(indices.AdamicAdarIndex),
    }


def simple_matrix(name):
    matrix = gg.read(name, device="cpu").to_scipy() if Path(name).exists() else graphs.build(name)
    matrix.data[:] = 1
    return sp.csr_array(sp.triu(matrix, 1) + sp.tril(matrix, -1))


def main():
    print(f"{numba.get_num_threads()} threads")
    print("| Call | Graph | gpugraph | igraph | NetworKit |")
    for name in sys.argv[1:] or ["social16", "kron14", "road16"]:
        matrix = simple_matrix(name)
        sources = graphs.sources(matrix, WALKS)
        pairs = two_steps_apart(matrix, sources, PAIRS)
        pairs = pairs[:, pairs[0] != pairs[1]]
        libraries = [load(matrix, sources, pairs) for load in (ours, with_igraph, with_networkit)]
        for task, call in libraries[0].items():
            expected = call()
            cells = [cell(calls[task], expected) if task in calls else "" for calls in libraries]
            print("|", " | ".join([task, Path(name).name, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
