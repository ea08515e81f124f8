"""The runner's attempts when memory is short, and its copy of the answer to the host."""

import numpy as np
import pytest

import gpugraph as gg
from gpugraph.algos.runner import run_driver
from gpugraph.graph.coerce import as_placed
from tests.reference import assert_same, path

pytestmark = pytest.mark.quick


@pytest.fixture
def graph(device):
    return as_placed(gg.Graph(path(5), device=device))


@pytest.mark.parametrize("streams", [False, True])
def test_each_attempt_takes_less_memory_than_the_last(graph, streams):
    attempts = []

    def driver(call):
        attempts.append((call.streamed, call.low_memory))
        raise MemoryError(f"attempt {len(attempts)}")

    expected = [(False, False), (False, True), (True, False), (True, True)][: 4 if streams else 2]
    with pytest.raises(MemoryError, match=f"attempt {len(expected)}"):
        run_driver(graph, driver, driver if streams else None)
    assert attempts == expected


def test_arrays_come_to_the_host_from_within_the_answer(graph):
    count, (first, second) = run_driver(
        graph, lambda call: (2, (call.xp.arange(size) for size in (1, 3)))
    )
    assert (count, type(first)) == (2, np.ndarray)
    assert_same(second, np.arange(3))
