"""A pytest plugin for running NetworkX's own tests against the back end."""

import collections

import pytest

from gpugraph import nx_backend
from gpugraph.nx_backend._offers import OFFERS

MODULES = [
    f"networkx.algorithms.{package}tests.test_{name}"
    for package, names in {
        "": """cluster core dag distance_measures efficiency isolate link_prediction
            lowest_common_ancestors reciprocity tournament""",
        "bipartite.": "centrality matrix",
        "centrality.": """betweenness_centrality betweenness_centrality_subset closeness_centrality
            degree_centrality eigenvector_centrality harmonic_centrality katz_centrality""",
        "community.": "label_propagation leiden louvain quality",
        "components.": "attracting connected strongly_connected weakly_connected",
        "link_analysis.": "hits pagerank",
        "operators.": "unary",
        "shortest_paths.": "dense dense_numpy generic unweighted weighted",
        "traversal.": "bfs",
        "tree.": "mst recognition",
    }.items()
    for name in names.split()
] + [
    "networkx.classes.tests.test_function",
    "networkx.linalg.tests.test_graphmatrix",
    "networkx.generators.tests.test_ego",
    "networkx.drawing.tests.test_layout",
]
_NAN = "with k=1 NetworkX gives the sampled node NaN, and gpugraph gives it 0"
_SEEDED = "it expects the local optimum that NetworkX's own order of moves reaches with this seed"
EXPECTED_FAILURES = {
    "test_scale_with_k_on_star_graph[True-False-True-1-": _NAN,
    "test_scale_with_k_on_star_graph[True-False-False-1-": _NAN,
    "test_scale_with_k_on_star_graph[False-False-True-1-": _NAN,
    "test_scale_with_k_on_star_graph[False-False-False-1-": _NAN,
    "test_louvain.py::test_karate_club_partition": _SEEDED,
    "test_louvain.py::test_undirected_selfloops": _SEEDED,
    "test_louvain.py::test_none_weight_param": _SEEDED,
    "test_louvain.py::test_directed_partition": "it expects the communities in NetworkX's order",
    "test_louvain.py::test_multigraph": "it expects one partition of two graphs that differ",
    "test_louvain.py::test_petersen": "it expects one of several equally good partitions",
    "test_leiden.py::test_directed_weights_matter[modularity]": _SEEDED,
    "test_leiden.py::test_expected_stable_across_code_changes_cpm": _SEEDED,
    "test_leiden.py::test_resolution_kwarg_cpm[Graph]": _SEEDED,
    "test_leiden.py::test_resolution_kwarg_cpm[MultiGraph]": _SEEDED,
    "test_leiden.py::test_cpm_node_weights_on_G": "it expects a partition of lower quality",
}
# NetworkX tests these only through other functions; the first, since version 3.7.
UNTESTED = {"floyd_warshall", "generic_bfs_edges", "overall_reciprocity"}
answered = collections.Counter()


def counting(name, function):
    def run(*args, **kwargs):
        result = function(*args, **kwargs)
        answered[name] += 1
        return result

    return run


def is_repeat(item):
    """One test makes 16,000 calls on random graphs. A tenth of them will do."""
    return (
        item.originalname == "test_use_bounds_on_off_consistency" and item.callspec.params["seed"]
    )


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if not is_repeat(item)]
    for name in OFFERS:
        setattr(nx_backend, name, counting(name, getattr(nx_backend, name)))
    for item in items:
        for part, reason in EXPECTED_FAILURES.items():
            if part in f"{item.path.name}::{item.name}":
                item.add_marker(pytest.mark.xfail(reason=reason, strict=True))


def pytest_terminal_summary(terminalreporter):
    """What the back end declines falls to NetworkX, so passing alone would prove nothing."""
    terminalreporter.write_line(f"never answered: {sorted(set(OFFERS) - set(answered) - UNTESTED)}")
