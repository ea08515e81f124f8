"""The main memory that each MPI rank takes for a saved graph, on Linux.

mpiexec -n 4 python -m benchmarks.mpi_memory FOLDER [DEVICE]
"""

import re
import sys
import tempfile
import threading
from pathlib import Path

from mpi4py import MPI

import gpugraph as gg
from benchmarks import graphs

WORLD = MPI.COMM_WORLD


def private_bytes():
    """What is resident and belongs to no file."""
    return 1024 * int(re.search(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def analyse(folder, device):
    graph = gg.read(folder, comm=WORLD, device=device)
    gg.bfs(graph, int(graph.degree().argmax()))
    gg.pagerank(graph)


def main(folder, device=None):
    with tempfile.TemporaryDirectory() as own:  # a small graph loads all the code
        small = WORLD.bcast(own)
        gg.Graph(graphs.build("kron12"), comm=WORLD, device=device).save(small)
        analyse(small, device)
    samples, is_done = [private_bytes()], threading.Event()

    def sample():
        while not is_done.wait(0.001):
            samples.append(private_bytes())

    threading.Thread(target=sample, daemon=True).start()
    analyse(folder, device)
    is_done.set()
    peak = WORLD.reduce(max(samples) - samples[0], MPI.MAX)
    if not WORLD.rank:
        saved = sum(path.stat().st_size for path in Path(folder).iterdir())
        print(f"the folder has {saved / 1e6:,.0f} MB, and a rank took at most {peak / 1e6:,.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
