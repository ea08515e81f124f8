"""What `test_mpi.py` runs under mpiexec: python -m tests.distributed.mpi_jobs JOB DEVICE FOLDER."""

import shutil
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from mpi4py import MPI

import gpugraph as gg
from benchmarks import graphs
from gpugraph.algos.communities import multilevel as multilevel
from gpugraph.kernels.components import component_kernels
from gpugraph.layouts.on_host import csr
from gpugraph.runtime import mpi
from tests.calls import CALLS, STREAMED, TRAVERSALS, assert_alike, assert_like_resident
from tests.reference import assert_same, depths, randomly_weighted

WORLD = MPI.COMM_WORLD
MATRIX = randomly_weighted(graphs.build("kron8"))


def answers(device, folder):
    """The first rank works alone, and then the first two, and so on."""
    multilevel.MAX_RUNS = 1
    for size in range(1, WORLD.size + 1):
        comm = WORLD.Split(int(WORLD.rank >= size))
        if WORLD.rank < size:
            on_these(comm, device, folder)
        barrier = WORLD.Ibarrier()
        while not barrier.Test():  # without spinning, since there may be few cores
            time.sleep(0.05)
    assert_like_resident(gg.Graph([[0, 1.0], [1, 0]], comm=WORLD, device=device), CALLS)
    refusals(device)
    folders(device, folder.parent)


def on_these(comm, device, folder):
    place = {"comm": comm, "device": device}
    gg.Graph(MATRIX, **place).save(folder)
    assert_like_resident(gg.read(folder, **place), CALLS)
    with pytest.MonkeyPatch.context() as patch:  # as if MPI could not read the device's memory
        patch.setattr(mpi, "_reads_memory_of", lambda _: False)
        assert_like_resident(gg.Graph(MATRIX, **place), ["sssp", "pagerank", "scan", "leiden"])
    for partition in "iec", "cvc":
        assert_like_resident(
            gg.Graph(graphs.one_way(MATRIX), partition=partition, **place), TRAVERSALS
        )
    memory = 128 * MATRIX.shape[0] + 4 * MATRIX.nnz // 10 + 2**16 * (device != "cpu")
    single = [name for name in STREAMED if name != "leiden_multiplex"]
    assert_like_resident(gg.Graph(MATRIX, memory=memory, **place), single)
    assert_like_resident(gg.Graph(MATRIX, memory=3 * memory, **place), ["leiden_multiplex"])


def refusals(device):
    """Every rank raises the same error, and the next call works."""
    place, is_last = {"comm": WORLD, "device": device}, WORLD.rank == WORLD.size - 1
    heavier = MATRIX.copy()
    heavier.data *= 1 + is_last
    with pytest.raises(ValueError, match="same graph"):
        gg.Graph(heavier, **place)
    with pytest.raises(ValueError, match="must be square"):
        gg.Graph(MATRIX[: 5 if is_last else None], **place)
    graph = gg.Graph(MATRIX, **place)
    with pytest.raises(ValueError, match="source holds -1"):
        gg.bfs(graph, -1 if is_last else 0)
    with pytest.raises(ValueError, match="same call"):
        gg.bfs(graph, WORLD.rank)
    with pytest.raises(ValueError, match="same call"):
        gg.pagerank(graph) if is_last else gg.triangles(graph)
    with pytest.raises(ValueError, match="layer_weights"):
        gg.leiden_multiplex([MATRIX, graph], layer_weights=[1, -1 if is_last else 1])
    with pytest.raises(ValueError, match="same call"):
        gg.leiden_multiplex(graphs=[MATRIX, graph], seed=WORLD.rank)
    with pytest.raises(MemoryError, match="600 bytes are allowed"):
        gg.bfs(gg.Graph(MATRIX, memory=600 if is_last else None, **place), 0)
    assert_same(gg.bfs(graph, 0), depths(MATRIX, 0))


def folders(device, parent):
    """A rank holds only its share of a saved graph's edges, and yet no fault goes unseen."""
    place, whole, other = {"comm": WORLD, "device": device}, parent / "whole", parent / "other"
    matrix = randomly_weighted(sp.csr_array(1 - np.eye(1000))).astype(np.float32)
    gg.Graph(matrix, **place).save(whole)
    csr.BLOCK_ENTRIES = 1 << 12
    gg.pagerank(gg.read(whole, **place))  # which compiles
    for partition in "oec", "cvc":
        tracemalloc.start()
        graph = gg.read(whole, partition=partition, **place)
        found = gg.bfs(graph, 0), gg.pagerank(graph)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < (matrix.indices.nbytes + matrix.data.nbytes) / 2, peak
        assert_alike(found, (depths(matrix, 0), gg.pagerank(matrix, device="cpu")), 1e-6)

    for name, value, cause in ("weights", 1e9, "not symmetric"), ("indices", 5000, "out of range"):
        if not WORLD.rank:
            shutil.copytree(whole, other, dirs_exist_ok=True)
            np.load(next(other.glob(f"{name}-*")), "r+")[-1] = value
        WORLD.Barrier()
        with pytest.raises(ValueError, match="same graph"):
            gg.read(other if WORLD.rank else whole, **place)
        with pytest.raises(ValueError, match=f"is damaged: .*{cause}"):
            gg.bfs(gg.read(other, **place), 0)


def raises_in_a_call(device, folder):
    def fail(*_, **__):
        raise OSError("the card fell out")

    graph = gg.Graph(MATRIX, comm=WORLD, device=device)
    if WORLD.rank:
        component_kernels(graph._placed.device).roots = fail
    gg.connected_components(graph)


def raises_before_any_call(device, folder):
    if WORLD.rank:
        raise OSError("the card fell out")
    gg.Graph(MATRIX, comm=WORLD, device=device)


def exits(device, folder):
    graph = gg.Graph(MATRIX, comm=WORLD, device=device)
    if not WORLD.rank:
        gg.connected_components(graph)


if __name__ == "__main__":
    globals()[sys.argv[1]](sys.argv[2], Path(sys.argv[3]))
    print("finished")
