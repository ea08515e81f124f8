"""Times three NetworkX scripts with the back end and without, and compares their results.

python -m benchmarks.networkx_analyses [NAME ...] [--scale 1] [--side-by-side]

Each run is a new process, and only NETWORKX_BACKEND_PRIORITY differs. Three times are given:

warm      The analysis of a new graph, in a process that has done one before. Conversion counts.
first     The first analysis in a process, which also imports gpugraph and starts the device.
process   From starting Python to its exit, so with importing NetworkX and building the graph.

Compiling is in none of them: the warm run comes first, and leaves the kernels in the disk cache.
"""

import argparse
import os
import pickle
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.networkx_analyses import airports, social, streets
from benchmarks.networkx_analyses.comparing import differences

SIZES = {"social": social.SIZE, "airports": airports.SIZE, "streets": streets.SIZE}


class Run(NamedTuple):
    results: Any
    building: float
    analysis: float
    process: float


def run(name: str, size: int, priority: str = "", runs: int = 1) -> Run:
    settings = {"NETWORKX_BACKEND_PRIORITY": priority, "NETWORKX_WARNINGS_TO_IGNORE": "cache"}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "run.pickle")
        command = [sys.executable, "-m", f"{__package__}.timed", name, str(size), str(runs), file]
        start = time.perf_counter()
        subprocess.run(command, env=os.environ | settings, check=True)
        process = time.perf_counter() - start
        return Run(*pickle.loads(file.read_bytes()), process)


def report(name: str, size: int, alone: Run, warm: Run, first: Run) -> bool:
    """Print the times, and return whether the results agree."""
    found = [line for ours in (warm, first) for line in differences(ours.results, alone.results)]
    verdict = f"{len(found)} results DIFFER" if found else "the results agree"
    print(
        f"{name}, size {size}, built in {alone.building:.2f} s: {verdict}", *found[:5], sep="\n  "
    )
    for label, theirs, ours in (
        ("warm", alone.analysis, warm.analysis),
        ("first", alone.analysis, first.analysis),
        ("process", alone.process, first.process),
    ):
        print(
            f"  {label:8} NetworkX {theirs:6.1f} s, gpugraph {ours:6.2f} s: {theirs / ours:5.1f}x"
        )
    return not found


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(SIZES)}")
    parser.add_argument("--scale", type=float, default=1, help="a factor on the number of nodes")
    parser.add_argument(
        "--side-by-side", action="store_true", help="run NetworkX's meanwhile, on three spare cores"
    )
    options = parser.parse_args()
    if unknown := set(options.names) - set(SIZES):
        parser.error(f"there is no script named {unknown.pop()}")
    sizes = {name: round(SIZES[name] * options.scale) for name in options.names or SIZES}
    with ThreadPoolExecutor(len(sizes) + 1 if options.side_by_side else 1) as pool:
        alone = pool.map(run, sizes, sizes.values())
        ours = pool.submit(
            lambda: [
                [run(*script, "gpugraph", runs) for runs in (2, 1)] for script in sizes.items()
            ]
        )
        agreed = [
            report(*script, plain, *pair)
            for script, plain, pair in zip(sizes.items(), alone, ours.result(), strict=True)
        ]
    sys.exit(not all(agreed))


if __name__ == "__main__":
    main()
