"""Measures the GPU's columns of the table in docs/performance.md, as Markdown rows.

python -m benchmarks.figures [CALL ...]

The last column is what a call from the matrix should stay within: the time on a `Graph`, plus
twice the pinned upload of the arrays that the call needs, plus OVERHEAD_SECONDS.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import cupy
import scipy.sparse as sp

import gpugraph as gg
from benchmarks import copies, graphs
from benchmarks.subjects import two_steps_apart
from benchmarks.timing import in_milliseconds, median_seconds

OVERHEAD_SECONDS = 0.03
BUDGET_SECONDS = 0.6  # for repeating one call
BRIEF_SECONDS = 0.1  # a call that takes longer gains little by leaving its answer on the GPU


class Call(NamedTuple):
    function: Callable[..., Any]
    graphs: str
    options: dict[str, Any] = {}  # noqa: RUF012
    start: str | None = None  # the argument that names its sources
    needs_weights: bool = True  # if only to test them for symmetry

    def bound_for(self, matrix: sp.csr_array) -> Callable[[Any], Any]:
        """The function with all its arguments but the graph, which is `matrix` in any form."""
        start = {self.start: STARTS[self.start](matrix)} if self.start else {}
        return functools.partial(self.function, **self.options, **start)


def in_two_layers(graph: Any, **options: Any) -> Any:
    return gg.leiden_multiplex([graph, graph], **options)


def between_sources(graph: Any, sources: Any, **options: Any) -> Any:
    return gg.distances(graph, sources, sources, **options)


def node2vec(graph: Any, starts: Any, **options: Any) -> Any:
    return gg.random_walks(graph, starts[: 1 << 17], 40, p=0.5, q=2, **options)


def of_pairs(graph: Any, pairs: Any) -> Any:
    return gg.pair_similarity(graph, *pairs)


SEARCHED, LARGE = "kron18 social18 road18 geo18", "kron22 social22 road22"
COUNTED, GROUPED = "kron20 social22 geo22", "kron20 social22 road22"
UNWEIGHTED = {"weighted": False}
CALLS = {
    "bc": Call(gg.bc, SEARCHED, start="sources"),
    "bc, exact": Call(gg.bc, "ring17"),
    "bc, weighted": Call(gg.bc, "social18 road18", {"weighted": True}, "sources"),
    "bfs": Call(gg.bfs, LARGE, start="source", needs_weights=False),
    "sssp": Call(gg.sssp, LARGE, start="source"),
    "pagerank": Call(gg.pagerank, LARGE, UNWEIGHTED | {"tol": 0, "max_iter": 20}, None, False),
    "connected_components": Call(gg.connected_components, LARGE, needs_weights=False),
    "triangles": Call(gg.triangles, COUNTED),
    "scan": Call(gg.scan, COUNTED, {"eps": 0.3, "mu": 5}),
    "similarity": Call(gg.similarity, COUNTED),
    "similarity, Adamic-Adar": Call(gg.similarity, COUNTED, {"measure": "adamic_adar"}),
    "louvain": Call(gg.louvain, GROUPED, UNWEIGHTED),
    "leiden": Call(gg.leiden, f"{GROUPED} follows22", UNWEIGHTED),
    "leiden, CPM": Call(
        gg.leiden, "social22", UNWEIGHTED | {"objective": "cpm", "resolution": 0.01}
    ),
    "leiden_multiplex": Call(in_two_layers, "social22", UNWEIGHTED),
    "label_propagation": Call(gg.label_propagation, "social22 road22", UNWEIGHTED),
    "strong_components": Call(gg.strong_components, "web22 oneway22", needs_weights=False),
    "core_number": Call(gg.core_number, "kron22 social22 geo22"),
    "truss_number": Call(gg.truss_number, "kron18 social22 geo22"),
    "spanning_forest": Call(gg.spanning_forest, LARGE),
    "distances": Call(between_sources, "road20 oneway20 social20", start="sources"),
    "distances, in hops": Call(between_sources, "social20", UNWEIGHTED, "sources"),
    "diameter": Call(gg.diameter, "kron22 road22 geo22"),
    "personalized_pagerank": Call(
        gg.personalized_pagerank,
        "social20",
        UNWEIGHTED | {"tol": 0, "max_iter": 20},
        "seeds",
        False,
    ),
    "random_walks": Call(gg.random_walks, "social22", UNWEIGHTED | {"length": 40}, "starts", False),
    "random_walks, node2vec": Call(node2vec, "social22", UNWEIGHTED, "starts", False),
    "pair_similarity": Call(of_pairs, "kron20 social22", start="pairs"),
    "most_similar": Call(gg.most_similar, "social18 kron18"),
    "layout": Call(gg.layout, "social18 kron20 road20", UNWEIGHTED),
    "eigenvector": Call(gg.eigenvector, "kron22 social22"),
    "edge_bc": Call(gg.edge_bc, "social18 road18", start="sources"),
    "bc, weighted, cutoff": Call(gg.bc, "road20", {"weighted": True, "cutoff": 2000}),
    "closeness": Call(gg.closeness, "social18 road16"),
}
STARTS = {
    "source": graphs.root,
    "sources": functools.partial(graphs.sources, count=4096),
    "seeds": lambda matrix: graphs.sources(matrix, 4096)[:1024],
    "starts": functools.partial(graphs.sources, count=1 << 20),
    "pairs": lambda matrix: two_steps_apart(matrix, graphs.sources(matrix, 1 << 22), 1 << 22),
}


def measure(call: Call, matrix: sp.csr_array, pinned_rate: float) -> list[str]:
    run = call.bound_for(matrix)
    with copies.Peak() as peak:
        answer = run(graph := gg.Graph(matrix, device="cuda"))
    resident = median_seconds(functools.partial(run, graph), BUDGET_SECONDS)
    del graph
    left_there = ""
    if resident < BRIEF_SECONDS:
        run(graph := gg.Graph(matrix, device="cuda", results="device"))
        left_there = in_milliseconds(median_seconds(functools.partial(run, graph), BUDGET_SECONDS))
        del graph
    run(matrix)
    from_matrix = median_seconds(functools.partial(run, matrix), BUDGET_SECONDS)
    needed = matrix.indptr.nbytes + matrix.indices.nbytes + call.needs_weights * matrix.data.nbytes
    allowed = resident + 2 * needed / pinned_rate + OVERHEAD_SECONDS
    quality = f", {answer.modularity:.4f}" if hasattr(answer, "modularity") else ""
    memory = f"{peak.most / matrix.nnz:,.0f}"
    return [
        in_milliseconds(resident) + quality,
        left_there,
        in_milliseconds(from_matrix),
        memory,
        in_milliseconds(allowed),
    ]


def main() -> None:
    build, rate = functools.cache(graphs.build), copies.pinned_rate()
    print(
        f"{gg.Graph([[0]], device='cuda')._placed.device.describe()}; pinned, {rate / 1e9:.0f} GB/s"
    )
    columns = "On a `Graph`", "Left on the GPU", "From the matrix", "Peak bytes an edge", "Allowed"
    print("| Call | Graph |", " | ".join(columns), "|")
    for title in sys.argv[1:] or CALLS:
        for name in CALLS[title].graphs.split():
            cells = title, name, *measure(CALLS[title], build(name, cupy), rate)
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
