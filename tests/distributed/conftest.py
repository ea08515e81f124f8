import pytest


@pytest.fixture(autouse=True)
def one_run(tune):
    tune("algos.communities.multilevel.MAX_RUNS", 1)


@pytest.fixture
def streaming(tune):
    """Even one rank leaves the edges on the host, and takes the smallest chunks."""
    tune("graph.placed.PlacedGraph.may_be_resident", lambda graph: graph.device.memory is None)
    tune("algos.call.EDGE_SHARE", 0)
