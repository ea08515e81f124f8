"""The tour notebook runs from top to bottom."""

import pytest

from tests.paths import ROOT

nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")


def test_the_tour_finds_valjean_and_draws_its_pictures(device, monkeypatch):
    monkeypatch.setenv("GPUGRAPH_DEVICE", device)
    notebook = nbformat.read(ROOT / "examples/tour.ipynb", 4)
    nbclient.NotebookClient(notebook, timeout=600).execute()
    shown = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", [])]
    assert f"77 vertices, 254 undirected edges, on {device}" in shown[0]["text/plain"]
    assert sum("image/png" in data for data in shown) == 8
    assert shown[-1]["text/plain"] == "'Valjean'"
