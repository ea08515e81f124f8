"""Rewrite the list of launches that wheels and `gpugraph warm` compile, from the simulated tests.

python -m tests.kernels.simulated.record
"""

import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.kernels.simulated.worker import Worker


def main():
    from gpugraph.cli.warm import (
        launches,  # not in the workers, which must first set up the simulator
    )

    def run_tests(_):
        worker = Worker(Path(folder))
        for key in waiting:
            outcome, report = worker.run(key)
            if outcome == "failed":
                sys.exit(f"{key} failed:\n{report}")

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as threads:
        first = Worker(Path(folder))
        waiting = iter(first.keys)
        list(threads.map(run_tests, range(os.cpu_count())))
        lines = sorted(line for line, program in first.all_launches() if program is None)
    launches.LIST.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


if __name__ == "__main__":
    main()
