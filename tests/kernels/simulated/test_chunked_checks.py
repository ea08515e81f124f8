"""Checks of a matrix that takes several chunks name a fault by its place in the whole."""

import numpy as np
import pytest

from gpugraph.graph.devices import choose
from gpugraph.kernels.primitives.types import WeightedCsr
from gpugraph.layouts.checks import MatrixChunks
from tests.reference import grid

SPARE_BYTES = 2000  # so that the matrix takes a few chunks


@pytest.fixture(params=["cpu", "cuda"])
def device(request, monkeypatch):
    chosen = choose(request.param)
    monkeypatch.setattr(type(chosen), "spare_bytes", lambda _: SPARE_BYTES)
    return chosen


@pytest.fixture
def csr():
    matrix = grid(6)
    return WeightedCsr(matrix.indptr, matrix.indices.astype(np.int32), np.ones(matrix.nnz))


def chunks_of(device, csr):
    chunks = MatrixChunks(device, csr)
    assert chunks.device is device
    assert len(list(chunks.tails())) > 2
    return chunks


def test_a_sound_matrix(device, csr):
    chunks = chunks_of(device, csr)
    assert chunks.check() == (True, 0)
    assert chunks.unmirrored() is None
    tails = np.repeat(np.arange(csr.n), np.diff(csr.indptr))
    assert np.concatenate(list(chunks.tails())).tolist() == tails.tolist()


def test_an_unequal_mirror_in_a_late_chunk(device, csr):
    csr.weights[-1] = 2
    assert csr.entry(len(csr.weights) - 1) == (35, 34)
    assert csr.entry(chunks_of(device, csr).unmirrored()) == (34, 35)


def test_faults_in_a_late_chunk(device, csr):
    csr.indices[-2:] = 34, 29
    assert not chunks_of(device, csr).check().canonical
    csr.weights[-1] = np.nan
    with pytest.raises(ValueError, match=r"entry \(35, 29\) is NaN"):
        chunks_of(device, csr).check()
    csr.indices[-2] = 36
    with pytest.raises(ValueError, match=r"entry at \(35, 36\), but a column index"):
        chunks_of(device, csr).check()
    with pytest.raises(ValueError, match=r"entry at \(36, 35\), but a row index"):
        chunks_of(device, csr).check(transposed=True)
