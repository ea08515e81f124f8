"""Published graphs against recorded answers. Skipped without the data."""

import itertools
import json
import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import gpugraph as gg
from tests import structure
from tests.algos.communities import leidenalg_answers
from tests.drawing import separation
from tests.recommending import assert_highest, assert_partners
from tests.reference import (
    COUNTING_METHODS,
    METHODS,
    SetScan,
    assert_agrees_as_well_as_igraph,
    assert_communities,
    assert_nearness,
    assert_scan,
    assert_shares,
    closeness_and_harmonic,
    igraph_bc,
    matrix_of,
)
from tests.searches import assert_extents, assert_matrices, assert_routes, scipy_distances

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
    label = "id" if path.suffix == ".gml" else None  # as the answers name the vertices
    return gg.read(path, device=device, directed=directed, label=label)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [*FILES, "polbooks.gml"])
def test_recorded_counts(real_data, name, read):
    folder, answers = real_data
    answer = answers[name.replace("polbooks.gml", "polbooks.mtx")]
    graph = read((folder / name).read_bytes(), name, directed=name.startswith("email") or None)
    entries = graph.to_scipy().tocoo()
    assert graph.directed == answer["read_as"]["directed"]
    assert graph.n_vertices == answer["vertices"]
    assert graph.n_edges - np.count_nonzero(entries.row == entries.col) == answer["edges"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", FILES)
def test_recorded_betweenness(real_data, name, method, device):
    folder, answers = real_data
    answer = answers[name]
    declares_nothing = name == "email-Eu-core.txt"
    graph = load(folder / name, device, directed=True if declares_nothing else None)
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


@pytest.mark.parametrize("name", ["CA-GrQc.txt", "power.graph", "rome99.gr", "wiki-Vote.txt.gz"])
def test_estimated_betweenness(real_data, name, device, caplog):
    caplog.set_level("INFO", "gpugraph")
    graph, weighted = load(real_data[0] / name, device), name == "rome99.gr"
    exact = gg.bc(graph, weighted=weighted, normalized=True)
    for seed in range(3):
        found = gg.bc(graph, weighted=weighted, normalized=True, error=0.05, seed=seed)
        assert abs(found - exact).max() <= 0.05
    assert caplog.text.count("samples of a") == 3


@pytest.mark.parametrize(
    ("name", "radius"), [("rome99.gr", 2000), ("lesmis.graph", 4), ("netscience.mtx", 1.23)]
)
@pytest.mark.parametrize("is_cut", [False, True])
def test_weighted_centralities(real_data, name, radius, is_cut, device):
    graph = load(real_data[0] / name, device)
    matrix, metric = graph.to_scipy(), {"weighted": True, "cutoff": radius if is_cut else None}
    assert_shares(graph, igraph_bc(matrix, graph.directed, **metric), **metric)
    assert_nearness(graph, closeness_and_harmonic(matrix, **metric), **metric)


@pytest.mark.parametrize("name", FILES)
def test_distances_from_many_sources(real_data, name, device):
    graph = load(real_data[0] / name, device, True if name == "email-Eu-core.txt" else None)
    matrix, n = graph.to_scipy(), graph.n_vertices
    sources, targets = np.random.default_rng(0).integers(n, size=(2, 20))
    apart = scipy_distances(matrix, sources=sources)
    assert_matrices(graph, apart, sources, targets)
    assert_routes(graph, sources[:3].repeat(6), targets[:18])
    radius = np.median(apart[apart < np.inf])
    near = gg.accessibility(graph, np.arange(n), radius / 4)[sources]
    assert near.tolist() == ((apart <= radius / 4) @ np.arange(n)).tolist()
    trips = sp.coo_array((np.ones(20), (sources, targets)), shape=(n, n))
    with warnings.catch_warnings(action="ignore"):  # of trips that have no path
        travelled = gg.flows(graph, trips).data @ matrix.data / (1 if graph.directed else 2)
    lengths = apart[np.arange(20), targets]
    assert travelled == pytest.approx(lengths[lengths < np.inf].sum())


@pytest.mark.parametrize(
    "name", ["email-Eu-core.txt", "netscience.mtx", "polblogs.graph", "power.graph", "rome99.gr"]
)
def test_diameters(real_data, name, device):
    graph = load(real_data[0] / name, device, True if name == "email-Eu-core.txt" else None)
    weighted = name in ("netscience.mtx", "rome99.gr")
    assert_extents(graph, scipy_distances(graph.to_scipy(), weighted), weighted=weighted)


@pytest.mark.parametrize("name", FILES)
def test_recorded_traversals(real_data, name, method, device):
    folder, answers = real_data
    answer = answers[name]
    whole = load(folder / name, device, directed=True if name == "email-Eu-core.txt" else None)
    matrix = whole.to_scipy()
    matrix -= sp.diags_array(matrix.diagonal())  # most answers are without loops
    graph = gg.Graph(matrix, ids=whole.ids, directed=whole.directed, device=device)

    sizes = np.bincount(gg.connected_components(whole, method=method))
    assert (len(sizes), sizes.max()) == (
        answer["connected_components"],
        answer["largest_component"],
    )
    for kind in {"bfs", "sssp"} & {*answer}:
        lengths = getattr(gg, kind)(graph, graph.index(answer[kind]["source"]), method=method)
        lengths = lengths[(lengths >= 0) & (lengths < np.inf)]
        recorded = [answer[kind][key] for key in ("reached", "max", "sum")]
        assert [len(lengths), lengths.max(), lengths.sum()] == pytest.approx(recorded, rel=1e-7)
    for key in [key for key in answer if key.startswith("pagerank")]:
        options = {"weighted": "weighted" in key, "tol": 1e-12, "method": method}
        ranks = gg.pagerank(whole if "loops_kept" in key else graph, **options)
        ids, top = zip(*answer[key], strict=True)
        assert ranks[graph.index(ids)] == pytest.approx(top, rel=1e-7)
        assert sorted(ranks)[:-6:-1] == pytest.approx(top, rel=1e-7)


@pytest.mark.parametrize("name", FILES)
def test_recorded_triangles(real_data, name, device):
    graph, answer = load(real_data[0] / name, device, directed=False), real_data[1][name]
    assert gg.triangles(graph).sum() == 3 * answer["triangles"]
    assert gg.clustering(graph).mean() == pytest.approx(answer["average_clustering"], abs=1e-9)
    for method in COUNTING_METHODS:
        assert gg.common_neighbors(graph, method=method).sum() == 6 * answer["triangles"]


@pytest.mark.parametrize("name", FILES)
def test_scan_by_its_definition(real_data, name, device):
    graph = load(real_data[0] / name, device, directed=False)
    define, index = SetScan(graph.to_scipy()), gg.ScanIndex(graph)
    for eps, mu in [(0.2, 6), (0.5, 3), (0.75, 2)]:
        expected = define(eps, mu)
        assert_scan(index.cluster(eps, mu), expected)
        for method in COUNTING_METHODS:
            assert_scan(gg.scan(graph, eps, mu, method=method), expected)


@pytest.mark.parametrize("name", FILES)
def test_recorded_modularity(real_data, name, find, device):
    matrix = load(real_data[0] / name, device, directed=False).to_scipy()
    matrix -= sp.diags_array(matrix.diagonal())  # the answers are without loops
    graph, answer = gg.Graph(matrix, device=device), real_data[1][name]
    for key in {"modularity_multilevel", "modularity_multilevel_weighted"} & {*answer}:
        for seed in range(5):
            found = find(graph, weighted="weighted" in key, seed=seed)
            assert_communities(matrix, found, "weighted" in key, connected=find is gg.leiden)
            assert found.modularity >= answer[key]["median"] - 0.002


DIRECTED = ["Lederberg.mtx.gz", "email-Eu-core.txt", "rome99.gr", "wiki-Vote.txt.gz"]


@pytest.mark.parametrize("name", DIRECTED)
def test_directed_modularity(real_data, name, device):
    graph = gg.read(real_data[0] / name, directed=True, duplicates="min", device=device)
    median = leidenalg_answers.median_quality([graph])
    for find, seed in itertools.product((gg.louvain, gg.leiden), range(5)):
        found = find(graph, seed=seed)
        assert_communities(graph.to_scipy(), found, connected=find is gg.leiden)
        assert found.modularity >= median - 0.002


@pytest.mark.parametrize("name", [name for name in FILES if name not in DIRECTED])
def test_constant_potts_model(real_data, name, device):
    graph = load(real_data[0] / name, device, directed=False)
    for resolution in 0.005, 0.05, 0.5:
        options = {"objective": "cpm", "resolution": resolution}
        found = gg.leiden(graph, **options)
        assert found.quality == pytest.approx(
            leidenalg_answers.quality([graph], found.labels, **options)
        )
        assert found.quality >= 0.99 * leidenalg_answers.median_quality([graph], seeds=1, **options)


@pytest.mark.parametrize("name", FILES)
def test_structure(real_data, name, device):
    options = {"duplicates": "min", "device": device}
    graph = gg.read(real_data[0] / name, directed=name.startswith("email") or None, **options)
    structure.assert_peeled_and_joined(graph.to_undirected("min"))
    if graph.directed:
        structure.assert_peeled_and_joined(graph)
    assert graph.largest_component().n_vertices == real_data[1][name]["largest_component"]
    network = structure.network_of(graph.to_scipy(), graph.directed, loops=True)
    some = range(0, graph.n_vertices, 97)
    expected = list(nx.clustering(network, some, "weight").values())
    assert gg.clustering(graph, weighted=True)[some] == pytest.approx(expected)


@pytest.mark.parametrize("name", FILES)
def test_spectral_rankings(real_data, name, device):
    options = {"duplicates": "min", "device": device}
    graph = gg.read(real_data[0] / name, directed=name.startswith("email") or None, **options)
    part = graph.largest_component(strong=True)
    network = structure.network_of(part.to_scipy(), part.directed, loops=True)
    expected = list(nx.eigenvector_centrality_numpy(network, "weight", 1000).values())
    assert gg.eigenvector(part) == pytest.approx(expected, abs=1e-5)
    if part.directed:
        assert gg.hits(part).hubs == pytest.approx(
            list(nx.hits(network, 10**5)[0].values()), abs=1e-4
        )
    matrix = graph.to_scipy()
    alpha = 1 / matrix.sum(axis=0).max()
    scores = gg.katz(graph, alpha, normalized=False)
    assert scores == pytest.approx(alpha * scores @ matrix + 1, rel=1e-7)


def test_known_cell_types(real_data, find, device):
    matrix = gg.read(real_data[0] / "pbmc68k_knn.mtx", device="cpu").to_scipy()
    known = pd.read_csv(real_data[0] / "pbmc68k_labels.csv")["bulk_label"]
    assert_agrees_as_well_as_igraph(find, matrix, known, device)


def test_known_conferences(real_data, find, device):
    games = nx.read_gml(real_data[0] / "football.gml", label="id")
    known = [games.nodes[team]["value"] for team in sorted(games)]
    assert_agrees_as_well_as_igraph(find, matrix_of(games), known, device)


def load_ldbc(folder, case, device):
    options = {"directed": case["directed"], "device": device}
    if isinstance(case["input"], list):
        ids, edges = (np.loadtxt(folder / name) for name in case["input"])
        return gg.Graph.from_edges(
            *edges.T[:2].astype(int), edges[:, 2], ids=ids.astype(int), **options
        )
    rows = [
        list(map(int, line.split())) for line in (folder / case["input"]).read_text().splitlines()
    ]
    edges = [(row[0], other) for row in rows for other in row[1:]]
    ids = sorted({vertex for row in rows for vertex in row})
    return gg.Graph.from_edges(*zip(*edges, strict=True), ids=ids, **options)


@pytest.mark.parametrize("algorithm", ["bfs", "sssp", "pr", "wcc"])
def test_ldbc(real_data, algorithm, method, device):
    folder = real_data[0] / "ldbc"
    cases = [
        c for c in json.loads((folder / "cases.json").read_text()) if c["algorithm"] == algorithm
    ]
    assert len(cases) == 4
    for case in cases:
        graph = load_ldbc(folder, case, device)
        ids, expected = np.loadtxt(folder / case["expected"]).T
        if algorithm == "pr":
            options = {"alpha": case["damping"], "tol": 0, "max_iter": case["iterations"]}
            found = gg.pagerank(graph, method=method, **options)
        elif algorithm == "wcc":
            labels = gg.connected_components(graph, method=method)
            found = graph.ids[np.unique(labels, return_index=True)[1]][labels]
        else:
            found = getattr(gg, algorithm)(graph, graph.index(case["source"]), method=method)
            found = np.where(found < 0, 2.0**63, found)
        np.testing.assert_allclose(found[graph.index(ids.astype(int))], expected, rtol=1e-4)


def test_ldbc_coefficients(real_data, device):
    folder = real_data[0] / "ldbc"
    cases = json.loads((folder / "cases.json").read_text())
    cases = [case for case in cases if case["algorithm"] == "lcc" and not case["directed"]]
    assert len(cases) == 2
    for case in cases:
        graph = load_ldbc(folder, case, device)
        ids, expected = np.loadtxt(folder / case["expected"]).T
        found = gg.clustering(graph)[graph.index(ids.astype(int))]
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-6)


@pytest.mark.filterwarnings("ignore:.*without adding up")
@pytest.mark.parametrize("name", FILES)
def test_personalised_ranks_and_similarities_agree_with_networkx(real_data, name, device):
    graph = gg.read(real_data[0] / name, duplicates="min", device=device)
    matrix, random = graph.to_scipy(), np.random.default_rng(0)
    seeds = [np.diff(matrix.indptr).argmax(), *random.choice(graph.n_vertices, 2)]
    network = nx.from_scipy_sparse_array(matrix, create_using=nx.DiGraph)
    by_node = (nx.pagerank(network, 0.85, {seed: 1}, 999, 1e-13) for seed in seeds)
    expected = np.array([list(ranks.values()) for ranks in by_node])
    assert_highest(gg.personalized_pagerank(graph, seeds), expected, 100, 3e-6)

    graph, network = graph.to_undirected("min"), nx.Graph(network.edges)
    network.remove_edges_from(nx.selfloop_edges(network))
    ends = gg.random_walks(graph, random.choice(list(network), 300), 2, weighted=False)[:, ::2]
    pairs = ends[ends[:, 0] != ends[:, 1]]
    for measure, predict in {
        "jaccard": nx.jaccard_coefficient,
        "adamic_adar": nx.adamic_adar_index,
        "resource_allocation": nx.resource_allocation_index,
    }.items():
        scores = [score for *_, score in predict(network, pairs.tolist())]
        np.testing.assert_allclose(gg.pair_similarity(graph, *pairs.T, measure), scores, 1e-12)
        assert_partners(graph, 10, measure, seeds)


@pytest.mark.parametrize(("name", "least"), [("facebook_edges.csv.gz", 12), ("rome99.gr", 30)])
def test_a_layout_puts_neighbours_together(real_data, name, least, device):
    graph = load(real_data[0] / name, device)
    assert separation(graph.to_scipy(), gg.layout(graph, weighted=False)) > least
