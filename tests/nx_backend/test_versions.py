"""Arguments that differ between versions of NetworkX, including versions still to come."""

import inspect
from functools import partial

import networkx as nx
import numpy as np
import pytest

from gpugraph import nx_backend
from gpugraph.nx_backend import _calls
from gpugraph.nx_backend._calls import IS_NETWORKX_3_6, is_in_networkx, networkx_signature
from gpugraph.nx_backend._offers import OFFERS

pytestmark = pytest.mark.filterwarnings("ignore:Note. conversions to backend graphs")
LEIDENS = [nx.community.leiden_communities, nx.community.leiden_partitions]
BARBELL = nx.barbell_graph(3, 0)
BELLS = [{0, 1, 2}, {3, 4, 5}]


def declined(reason):
    """NetworkX raises an error of its own, whose cause gives the reason."""
    return pytest.raises(NotImplementedError, check=lambda error: reason in str(error.__cause__))


@pytest.mark.quick
@pytest.mark.parametrize("name", OFFERS)
def test_we_list_every_argument_of_networkx(name):
    """If this fails, read what the argument does at its default. Then list it, or decline."""
    ours = {key: one.default for key, one in OFFERS[name].signature.parameters.items()}
    theirs = {key: one.default for key, one in networkx_signature(name).parameters.items()}
    if "metric" in theirs:
        ours["metric"] = "cpm"  # which we decline
    assert {key: ours.get(key, "not listed") for key in theirs} == theirs


@pytest.fixture
def future_closeness(tune):
    """NetworkX's closeness gains an argument, and its others change places."""

    def closeness(G, radius=2.0, wf_improved=True, u=None): ...

    tune("nx_backend._calls.networkx_signature", lambda _: inspect.signature(closeness))
    tune("nx_backend._calls._parameters", _calls._parameters.__wrapped__)


@pytest.mark.parametrize(
    ("args", "kwargs"),
    [((), {"u": 0, "wf_improved": False}), ((2, False, 0), {}), ((np.float32(2), False), {"u": 0})],
)
def test_a_new_argument_is_harmless_at_its_default(future_closeness, args, kwargs):
    network = nx.Graph([(0, 1), (1, 2), (3, 4)])
    converted = nx_backend.convert_from_nx(network)
    assert nx_backend.closeness_centrality(converted, *args, **kwargs) == 2 / 3


@pytest.mark.parametrize("radius", [3, None, "2.0", np.array([2.0, 2.0]), [[1], [1, 2]], {0: 1}])
def test_a_new_argument_is_declined_at_another_value(future_closeness, radius):
    assert "radius" in nx_backend.should_run(
        "closeness_centrality", (nx.path_graph(999), radius), {}
    )
    with pytest.raises(NotImplementedError, match="radius"):
        nx_backend.closeness_centrality(nx_backend.convert_from_nx(BARBELL), radius=radius)


def test_a_misspelt_argument_is_an_error(priority):
    with declined("no argument 'wieght'"):
        nx.pagerank(BARBELL, wieght=None, backend="gpugraph")
    with pytest.raises(TypeError, match="wieght"):
        nx.pagerank(BARBELL, wieght=None)


def test_closeness_runs_unless_path_lengths_are_given():
    path = nx.path_graph(3)
    assert nx.closeness_centrality(path, 0, sp=None, backend="gpugraph") == 2 / 3
    with declined("sp is given"):
        nx.closeness_centrality(path, sp=dict(nx.shortest_path_length(path)), backend="gpugraph")


def test_leiden_runs_for_modularity():
    options = {"metric": "modularity", "theta": 0.01, "backend": "gpugraph"}
    assert nx.community.leiden_communities(BARBELL, **options) == BELLS
    assert list(nx.community.leiden_partitions(BARBELL, **options))[-1] == BELLS


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_leiden_runs_for_cpm(kind):
    if kind is nx.DiGraph and IS_NETWORKX_3_6:
        pytest.skip("3.6 refuses directed graphs before it asks a back end")
    options = {"metric": "cpm", "backend": "gpugraph"}
    find = partial(nx.community.leiden_communities, kind(BARBELL), **options)
    assert [len(find(resolution=value)) for value in (0.05, 0.5, 1.5)] == [1, 2, 6]
    assert list(nx.community.leiden_partitions(BARBELL, resolution=0.5, **options))[-1] == BELLS


@pytest.mark.parametrize("leiden", LEIDENS)
def test_leiden_declines_what_it_would_ignore(leiden):
    with declined("barber"):
        leiden(BARBELL, metric="barber_modularity", backend="gpugraph")
    with declined("theta"):
        leiden(BARBELL, metric="modularity", theta=1, backend="gpugraph")


@pytest.mark.skipif(
    not IS_NETWORKX_3_6, reason="later versions default to CPM, and take only keywords"
)
def test_leiden_defaults_to_modularity_in_3_6():
    assert not is_in_networkx("leiden_communities")
    assert nx.community.leiden_communities(BARBELL, backend="gpugraph") == BELLS
    whole = nx.community.leiden_communities(BARBELL, None, 0.01, 5, 1, backend="gpugraph")
    assert whole == [set(BARBELL)]


@pytest.mark.skipif(IS_NETWORKX_3_6, reason="3.6 has no CPM")
def test_the_default_of_cpm_is_never_answered_with_modularity():
    alone = [{node} for node in BARBELL]
    for backend in "gpugraph", "networkx":
        assert nx.community.leiden_communities(BARBELL, seed=0, backend=backend) == alone
