"""The kernels behind our GPU arrays, and the one that tries a GPU out."""

import pytest

from gpugraph.graph.devices import choose
from tests.array_cases import CHECKS, DTYPES


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("check", CHECKS)
def test_like_numpy(check, dtype):
    check(choose("cuda"), dtype, 14)


def test_the_trial_passes():
    from gpugraph.kernels.primitives.cuda.trial import blocks_meet

    with (gpu := choose("cuda")).active():
        assert blocks_meet(gpu)
