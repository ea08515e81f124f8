"""Runs simulated tests one at a time in a second process, on behalf of the main one.

The simulator replaces CuPy and Numba's CUDA target for good, so it cannot share a process with the
other tests. This module must not import Numba, which reads NUMBA_ENABLE_CUDASIM when imported.
"""

import multiprocessing
import os
import pickle
import zlib
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent


def key_of(item):
    return f"{item.path.name}::{item.name}"


class Worker:
    """The main process's end. Each test's result is kept in the folder `records`."""

    def __init__(self, records):
        self._records = records
        context = multiprocessing.get_context("spawn")
        self._pipe, other_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(other_end,), daemon=True)
        self._process.start()
        other_end.close()
        self.keys = self._pipe.recv()

    def run(self, key):
        """The test's outcome, and the report of its failure or skip."""
        return self._result(key)[:2]

    def all_launches(self):
        """The launches of every simulated test."""
        return set().union(*(pickle.loads(self._result(key)[2]) for key in self.keys))

    def close(self):
        self._process.kill()

    def _result(self, key):
        """The test's outcome, report and launches. It is run only if no process has run it yet."""
        record = self._records / f"{zlib.crc32(key.encode()):08x}.result"
        if not record.exists():
            self._pipe.send(key)
            draft = record.with_suffix(f".{os.getpid()}")
            draft.write_bytes(pickle.dumps(self._pipe.recv()))
            draft.replace(record)
        return pickle.loads(record.read_bytes())


class _Server:
    """A pytest plugin that runs the tests that it is asked for, in place of all in turn."""

    def __init__(self, pipe):
        self._pipe = pipe
        self._reports = []

    def pytest_runtest_logreport(self, report):
        self._reports.append(report)

    def pytest_runtestloop(self, session):
        from tests.kernels.simulated.simulator import LAUNCHES

        items = {key_of(item): item for item in session.items}
        self._pipe.send(list(items))
        while True:
            item = items[self._pipe.recv()]
            self._reports.clear()
            LAUNCHES.clear()
            session.config.hook.pytest_runtest_protocol(item=item, nextitem=None)
            worst = next((one for one in self._reports if not one.passed), self._reports[-1])
            self._pipe.send((worst.outcome, worst.longreprtext, pickle.dumps(LAUNCHES)))


def _serve(pipe):
    os.environ["NUMBA_ENABLE_CUDASIM"] = "1"
    os.environ.pop("PYTEST_ADDOPTS", None)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    pytest.main([str(FOLDER), "-p", "no:cacheprovider"], plugins=[_Server(pipe)])
