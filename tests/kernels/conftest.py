import os

import pytest

from tests.kernels.simulated.worker import Worker


@pytest.fixture(scope="session")
def simulator_worker(tmp_path_factory):
    # The processes of pytest-xdist share their records, so that no test is simulated twice.
    base = tmp_path_factory.getbasetemp()
    worker = Worker(base.parent if "PYTEST_XDIST_WORKER" in os.environ else base)
    yield worker
    worker.close()
