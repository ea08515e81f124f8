"""These tests need a process of their own, which `tests/test_kernels.py` starts."""

import os
import pickle

import pytest

if os.environ.get("NUMBA_ENABLE_CUDASIM") != "1":
    collect_ignore_glob = ["*.py"]
else:
    from tests.simulated import simulator

    simulator.install()

    @pytest.fixture(autouse=True)
    def small_grids(tune):
        for name, value in {
            "_gpu.SWEEP_THREADS": 32,
            "kernels.cuda.band_pairs.THREADS": 32,
            "kernels.cuda.band_pairs.PROBING_THREADS": 64,
            "kernels.cuda.band_paths.THREADS": 32,
            "kernels.cuda.band_paths.WORK_PER_BLOCK": 16,
            "kernels.cuda.band_scan.THREADS": 32,
            "kernels.cuda.band_sweeps.THREADS": 32,
            "kernels.cuda.depth.THREADS_PER_MULTIPROCESSOR": 32,
            "kernels.cuda.bc_blocks.THREADS_PER_MULTIPROCESSOR": 64,
            "kernels.cuda.bc_blocks.BLOCK_SIZES": [(10**9, 64)],
            "kernels.cuda.bc_lanes.THREADS": 32,
            "kernels.cuda.bc_tiles.THREADS_PER_MULTIPROCESSOR": 64,
            "kernels.cuda.components.THREADS_PER_MULTIPROCESSOR": 32,
            "kernels.cuda.paths.THREADS": 32,
            "kernels.cuda.paths.VERTICES_PER_BLOCK": 8,
            "kernels.cuda.relax.THREADS": 32,
            "kernels.cuda.shards.THREADS": 32,
            "kernels.cuda.virtual_warps.THREADS": 32,
        }.items():
            tune(name, value)

    @pytest.fixture
    def bit_parallel(dense_share, tune):
        """A small graph runs bit-parallel, with hubs in pieces and `dense_share` for its levels."""
        tune("algos._course._is_tiny", lambda *_: False)
        tune("layouts.pattern.PIECE_LENGTH", 5)
        tune("kernels.cuda.bc_lanes.DENSE_SHARE", dense_share)
        tune("kernels.cuda.bc_lanes.STEEP_DENSE_SHARE", dense_share)

    def pytest_sessionfinish():
        if path := os.environ.get("LAUNCH_RECORD"):
            with open(path, "wb") as file:
                pickle.dump(simulator.LAUNCHES, file)
