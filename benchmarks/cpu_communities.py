"""Leiden on the CPU beside leidenalg: on a directed graph, by CPM, in layers, and on 60 vertices.

python -m benchmarks.cpu_communities
"""

import functools
import time

import networkx as nx

import gpugraph as gg
from benchmarks import graphs
from benchmarks.timing import in_milliseconds, median_seconds
from tests.algos.communities import leidenalg_answers

CASES = {
    "follows16": (["follows16"], {}),
    "social16, CPM at 0.01": (["social16"], {"objective": "cpm", "resolution": 0.01}),
    "social16 and follows16, as layers": (["social16", "follows16"], {}),
    "60 vertices, 180 edges": (["small"], {}),
}


def matrix_of(name):
    if name == "small":
        return nx.to_scipy_sparse_array(nx.gnm_random_graph(60, 180, seed=1))
    return graphs.build(name).sign()


def main():
    print("| Graph | gpugraph | leidenalg |")
    for title, (names, options) in CASES.items():
        layers = list(map(matrix_of, names))
        ours = functools.partial(gg.leiden_multiplex, layers, device="cpu", **options)
        quality = ours().quality
        cells = [f"{in_milliseconds(median_seconds(ours))}, {quality:,.7g}"]
        loaded = [gg.Graph(layer, device="cpu") for layer in layers]
        partitions = [leidenalg_answers.partition(graph, **options) for graph in loaded]
        began = time.perf_counter()
        quality = leidenalg_answers.optimised(partitions, seed=0)
        cells.append(f"{in_milliseconds(time.perf_counter() - began)}, {quality:,.7g}")
        print("|", " | ".join([title, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
