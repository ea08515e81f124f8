"""These tests run the CUDA kernels in a simulator, which needs a process of its own.

pytest hands each to that process, and reports its outcome. To debug one, run it there directly:

    NUMBA_ENABLE_CUDASIM=1 pytest tests/kernels/simulated -k NAME --pdb
"""

import os
from importlib.util import find_spec

import pytest

from tests.kernels.simulated.worker import key_of

if not (find_spec("greenlet") and find_spec("numba_cuda")):
    collect_ignore_glob = ["test_*.py"]
elif os.environ.get("NUMBA_ENABLE_CUDASIM") == "1":
    from tests.kernels.simulated import simulator

    simulator.install()
else:

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(item):
        item.fixturenames = ["simulator_worker"]  # the test's own fixtures run in the worker

    def pytest_pyfunc_call(pyfuncitem):
        outcome, report = pyfuncitem.funcargs["simulator_worker"].run(key_of(pyfuncitem))
        if outcome == "skipped":
            pytest.skip(report)
        if outcome == "failed":
            pytest.fail(report, pytrace=False)
        return True


@pytest.fixture(autouse=True)
def small_grids(tune):
    for name, value in {
        "runtime.gpu.THREADS_1D": 32,
        "kernels.intersections.cuda.streamed.THREADS": 32,
        "kernels.intersections.cuda.streamed.PROBING_THREADS": 64,
        "kernels.intersections.cuda.streamed_scan.THREADS": 32,
        "kernels.programs.cuda.streamed.THREADS": 32,
        "kernels.locality.cuda.depth.THREADS_PER_MULTIPROCESSOR": 32,
        "kernels.distances.cuda.blocks.THREADS_PER_MULTIPROCESSOR": 64,
        "kernels.distances.cuda.blocks.BLOCK_SIZES": [(10**9, 64)],
        "kernels.distances.cuda.lanes.THREADS": 32,
        "kernels.distances.cuda.columns.THREADS": 32,
        "kernels.centrality.cuda.bit_parallel.searches.THREADS": 32,
        "kernels.centrality.cuda.tiles.THREADS_PER_MULTIPROCESSOR": 64,
        "kernels.components.cuda.afforest.THREADS_PER_MULTIPROCESSOR": 32,
        "kernels.paths.cuda.search.THREADS": 32,
        "kernels.paths.cuda.search.VERTICES_PER_BLOCK": 8,
        "kernels.paths.cuda.relax.THREADS": 32,
        "kernels.programs.cuda.shards.THREADS": 32,
        "kernels.programs.cuda.frontiers.THREADS": 32,
        "kernels.frontier.cuda.traversal.THREADS": 32,
        "kernels.programs.cuda.virtual_warps.THREADS": 32,
        "kernels.walks.cuda.walking.THREADS": 32,
        "kernels.ranking.cuda.personalized.THREADS": 64,
        "kernels.ranking.cuda.personalized.TOP_THREADS": 64,
        "kernels.intersections.cuda.partners.BLOCK_SIZES": (32, 64),
        "kernels.intersections.cuda.partners.THREADS_PER_MULTIPROCESSOR": 64,
    }.items():
        tune(name, value)
