"""`gpugraph warm`: compile every kernel now, on all cores, so that no later call waits."""

from __future__ import annotations

import functools
import os
import signal
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import TypeAlias

from gpugraph.cli.printing import say
from gpugraph.graph.devices import choose, gpu_problem
from gpugraph.runtime import cores, nvidia
from gpugraph.runtime.host import host_bytes
from gpugraph.runtime.jit import notice

PURPOSE = "compile every kernel now, so that no later call has to"
WORKER_BYTES = 1 << 30  # of memory, for a process that compiles

Task: TypeAlias = Callable[[], object]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--device", help="cpu, cuda or cuda:N (default: the CPU and every usable GPU)"
    )


def run(given: Namespace) -> None:
    # Every subcommand imports this module, so what only this one needs is imported late.
    from gpugraph.cli.warm import launches, rehearsal

    notice.silence()
    names = _usable_devices() if given.device is None else [choose(given.device).name]
    gpus = [int(name.removeprefix("cuda:")) for name in names if name != "cpu"]
    tasks: list[Task] = list(rehearsal.tasks()) if "cpu" in names else []
    for card in set(map(nvidia.card, gpus)):
        tasks += (functools.partial(launches.install, line, card) for line in launches.listed())
    on_all_cores(tasks, "compiling")
    if "cpu" in names:
        # Two processes that cache one CPU kernel at once can undo each other's entry.
        on_all_cores(list(rehearsal.tasks()), "checking", max_workers=1)
    print(f"the kernels are ready for {' and '.join(names)}")


def on_all_cores(tasks: Sequence[Task], title: str, max_workers: int = cores.MAX_THREADS) -> None:
    """Run the tasks in new processes, under a progress bar."""
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor, as_completed

    from tqdm import tqdm

    workers = max(min(max_workers, cores.count(), host_bytes() // WORKER_BYTES), 1)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker) as pool:
        try:
            running = as_completed([pool.submit(task) for task in tasks])
            for finished in tqdm(running, title, len(tasks), unit="task"):
                finished.result()
        except BaseException:
            for worker in multiprocessing.active_children():
                worker.kill()
            raise


def _usable_devices() -> list[str]:
    names = ["cpu"]
    for index in range(nvidia.count_gpus()):
        if problem := gpu_problem(index):
            say(f"warning: leaving out cuda:{index}: {problem}")
        else:
            names.append(f"cuda:{index}")
    return names


def _start_worker() -> None:
    os.environ["NUMBA_NUM_THREADS"] = "2"  # with one, some kernels would never be called
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and ends them all
    notice.silence()
