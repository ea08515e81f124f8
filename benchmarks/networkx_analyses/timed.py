"""Runs one analysis in this process, and pickles its results and times. It imports no gpugraph.

python -m benchmarks.networkx_analyses.timed NAME SIZE RUNS FILE
"""

import importlib
import pickle
import sys
import time
from pathlib import Path


def main(name: str, size: str, runs: str, file: str) -> None:
    script = importlib.import_module(f"benchmarks.networkx_analyses.{name}")
    for _ in range(int(runs)):  # the last one counts
        start = time.perf_counter()
        graph = script.build(int(size))
        built = time.perf_counter()
        results = script.analyse(graph)
        times = built - start, time.perf_counter() - built
    Path(file).write_bytes(pickle.dumps((results, *times)))


if __name__ == "__main__":
    main(*sys.argv[1:])
