"""These tests need a process of their own, which `tests/test_kernels.py` starts."""

import os
import pickle

import pytest

if os.environ.get("NUMBA_ENABLE_CUDASIM") != "1":
    collect_ignore_glob = ["*.py"]
else:
    from tests.kernels.simulated import simulator

    simulator.install()

    @pytest.fixture(autouse=True)
    def small_grids(tune):
        for name, value in {
            "runtime.gpu.THREADS_1D": 32,
            "kernels.intersections.cuda.streamed.THREADS": 32,
            "kernels.intersections.cuda.streamed.PROBING_THREADS": 64,
            "kernels.paths.cuda.streamed.THREADS": 32,
            "kernels.paths.cuda.streamed.WORK_PER_BLOCK": 16,
            "kernels.intersections.cuda.streamed_scan.THREADS": 32,
            "kernels.programs.cuda.streamed.THREADS": 32,
            "kernels.locality.cuda.depth.THREADS_PER_MULTIPROCESSOR": 32,
            "kernels.centrality.cuda.per_source.THREADS_PER_MULTIPROCESSOR": 64,
            "kernels.centrality.cuda.per_source.BLOCK_SIZES": [(10**9, 64)],
            "kernels.centrality.cuda.bit_parallel.THREADS": 32,
            "kernels.centrality.cuda.tiles.THREADS_PER_MULTIPROCESSOR": 64,
            "kernels.components.cuda.afforest.THREADS_PER_MULTIPROCESSOR": 32,
            "kernels.paths.cuda.search.THREADS": 32,
            "kernels.paths.cuda.search.VERTICES_PER_BLOCK": 8,
            "kernels.paths.cuda.relax.THREADS": 32,
            "kernels.programs.cuda.shards.THREADS": 32,
            "kernels.programs.cuda.virtual_warps.THREADS": 32,
        }.items():
            tune(name, value)

    @pytest.fixture
    def bit_parallel(dense_share, tune):
        """A small graph runs bit-parallel, with hubs in pieces and `dense_share` for its levels."""
        tune("algos.centrality.search_graph._is_tiny", lambda *_: False)
        tune("layouts.device_graph.PIECE_LENGTH", 5)
        tune("kernels.centrality.cuda.bit_parallel.DENSE_SHARE", dense_share)
        tune("kernels.centrality.cuda.bit_parallel.STEEP_DENSE_SHARE", dense_share)

    def pytest_sessionfinish():
        if path := os.environ.get("LAUNCH_RECORD"):
            with open(path, "wb") as file:
                pickle.dump(simulator.LAUNCHES, file)
