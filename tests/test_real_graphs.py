"""Published graphs against recorded answers. Skipped without the data."""

import networkx as nx
import pytest

import gpugraph as gg
from tests.reference import METHODS, matrix_of

FILES = [
    "CA-GrQc.txt",
    "Lederberg.mtx.gz",
    "PGPgiantcompo.graph",
    "email-Eu-core.txt",
    "facebook_edges.csv.gz",
    "football.gml",
    "lesmis.graph",
    "netscience.mtx",
    "pbmc68k_knn.mtx",
    "polblogs.graph",
    "polbooks.mtx",
    "power.graph",
    "rome99.gr",
    "wiki-Vote.txt.gz",
]


def load(path, device, directed=None):
    if path.suffix == ".gml":
        return gg.Graph(matrix_of(nx.read_gml(path, label="id")), device=device)
    return gg.read(path, device=device, directed=directed)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", FILES)
def test_recorded_betweenness(real_data, name, method, device):
    folder, answers = real_data
    answer = answers[name]
    declares_nothing = name == "email-Eu-core.txt"
    graph = load(folder / name, device, directed=True if declares_nothing else None)
    entries = graph.to_scipy().tocoo()
    loops = int((entries.row == entries.col).sum())
    assert graph.directed == answer["read_as"]["directed"]
    assert (graph.n_vertices, graph.n_edges - loops) == (answer["vertices"], answer["edges"])

    kinds = ["betweenness", "betweenness_undirected", "betweenness_256_sources"]
    recorded = [key for key in kinds if answer.get(key)]
    for key in recorded:
        subject = load(folder / name, device, directed=False) if "undirected" in key else graph
        sources = range(min(256, graph.n_vertices)) if "sources" in key else None
        scores = gg.bc(subject, sources=sources, method=method)
        ids, top = zip(*answer[key]["top5"], strict=True)
        assert scores.sum() == pytest.approx(answer[key]["sum"], rel=1e-9)
        assert scores[graph.index(ids)] == pytest.approx(top, rel=1e-9)
        assert sorted(scores)[:-6:-1] == pytest.approx(top, rel=1e-9)
    assert {"betweenness", "betweenness_256_sources"} & {*recorded}
