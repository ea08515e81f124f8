import networkx as nx
import pytest


@pytest.fixture
def on_each_device(no_preferred_device, device, monkeypatch):
    monkeypatch.setenv("GPUGRAPH_DEVICE", device)


@pytest.fixture
def priority(tune, monkeypatch):
    """gpugraph is offered every call, however small, and has not yet warned of anything."""
    tune("nx_backend.should_run", lambda *_: True)
    monkeypatch.setattr("gpugraph.nx_backend._fallback._warned", set())
    with nx.config.backend_priority(algos=["gpugraph"]):
        yield
