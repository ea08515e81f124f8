"""The CPU's kernels that read entries in blocks, where rows and blocks end in different places."""

import numpy as np
import pytest
import scipy.sparse as sp

import gpugraph as gg
from gpugraph.kernels.primitives.cpu.tails import BLOCK, all_tails
from tests.reference import assert_same


@pytest.fixture(autouse=True, params=[1, 16])
def threads(request, tune):
    tune("runtime.cores.MIN_SHARED_WORK", 0)
    tune("runtime.cores.threads_for", lambda _: request.param)


@pytest.mark.parametrize("lengths", [[0], [0, 0, 1, 2, 5], [0, BLOCK], [0, 3, 3 * BLOCK + 1]])
def test_the_row_of_each_entry(lengths):
    lengths = np.random.default_rng(0).choice(lengths, 3000 if max(lengths) < BLOCK else 40)
    indptr = np.cumsum([0, *lengths], dtype=np.int32)
    expected = np.arange(len(lengths), dtype=np.int32).repeat(lengths)
    assert_same(all_tails(indptr, len(expected)), expected)


@pytest.mark.parametrize("entry", [1, BLOCK - 1, BLOCK, BLOCK + 1, 9999])
def test_faults_at_the_ends_of_blocks(entry):
    dense = np.add.outer(np.arange(100.0), np.arange(100.0)) + 1
    matrix = sp.csr_array(dense)
    assert not gg.Graph(matrix, device="cpu").directed
    assert_same(gg.core_number(matrix, device="cpu"), np.full(100, 99, np.int32))

    swapped = matrix.copy()
    for array in swapped.indices, swapped.data:
        array[[entry - 1, entry]] = array[[entry, entry - 1]]
    assert_same(gg.Graph(swapped, device="cpu").to_scipy().indices, matrix.indices)

    matrix.data[entry - 1] += 0.5
    assert gg.Graph(matrix, device="cpu").directed == bool((entry - 1) % 101)  # or it is a loop
    matrix.data[entry] = np.nan
    with pytest.raises(ValueError, match=rf"\({entry // 100}, {entry % 100}\) is NaN"):
        gg.Graph(matrix, device="cpu")
