"""Our GPU arrays give NumPy's answers, and leave the rest to CuPy."""

import operator

import numpy as np
import pytest

from gpugraph.graph.devices import choose
from tests.array_cases import CHECKS, DTYPES, assert_as_numpy, assigned


@pytest.mark.parametrize("count", [4, 200_001])
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("check", CHECKS)
def test_like_numpy(check, dtype, count, gpu):
    check(choose(gpu), dtype, count)


@pytest.mark.parametrize(
    "operation",
    [
        lambda xp, a: a.astype(np.int16) + 1,
        lambda xp, a: a.astype(np.uint64) * np.uint64(2**50),
        lambda xp, a: a.reshape(-1, 4) + a[:4],
        lambda xp, a: a.reshape(-1, 4).sum(axis=0),
        lambda xp, a: a[a.reshape(-1, 4)],
        lambda xp, a: operator.iadd(a, a[::-1]),
        lambda xp, a: assigned(a, a > 9, a[:-10] * 2),
        lambda xp, a: xp.unique(a // 3),
        lambda xp, a: a * 0.5 // 2,
    ],
)
def test_cupy_does_the_rest(operation, gpu):
    assert_as_numpy(choose(gpu), operation, np.arange(100_000))
