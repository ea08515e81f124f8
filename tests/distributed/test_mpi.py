"""Real processes under mpiexec. The checks that they make are in `mpi_jobs.py`."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.paths import ROOT

MPIEXEC = shutil.which("mpiexec", path=Path(sys.executable).parent) or shutil.which("mpiexec")
HANG_SECONDS = 700

pytestmark = pytest.mark.skipif(not (MPIEXEC and find_spec("mpi4py")), reason="needs MPI")


def launch(ranks, *arguments):
    return subprocess.run(
        [MPIEXEC, "-n", str(ranks), sys.executable, "-m", *map(str, arguments)],
        cwd=ROOT,
        env={**os.environ, "NUMBA_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=HANG_SECONDS,
    )


def test_answers_and_refusals_on_one_to_four_ranks(device, tmp_path):
    result = launch(4, "tests.distributed.mpi_jobs", "answers", device, tmp_path / "saved")
    assert (result.returncode, result.stdout.count("finished")) == (0, 4), result.stderr


@pytest.mark.parametrize(
    ("job", "message"),
    [
        ("raises_in_a_call", "OSError: the card fell out"),
        ("raises_before_any_call", "OSError: the card fell out"),
        ("exits", "rank 1 has exited"),
    ],
)
def test_one_rank_ends_the_job(job, message, device, tmp_path):
    result = launch(2, "tests.distributed.mpi_jobs", job, device, tmp_path)
    assert result.returncode
    assert message in result.stderr


def test_the_command_writes_once(device, tmp_path):
    edges, output = tmp_path / "edges.txt", tmp_path / "depths.csv"
    edges.write_text("a b\nb c\nc d\ne f\n")
    result = launch(3, "gpugraph", "components", edges, "-o", output, "--top=1", "--device", device)
    assert (result.returncode, result.stdout.count("component")) == (0, 1), result.stderr
    assert result.stderr.count("as rank 0 of 3") == result.stderr.count("read ") == 1
    assert output.read_text().split()[1:] == ["a,0", "b,0", "c,0", "d,0", "e,1", "f,1"]


def test_the_command_fails_once(tmp_path):
    (edges := tmp_path / "edges.txt").write_text("a b\n")
    result = launch(2, "gpugraph", "components", edges, "-o", tmp_path / "missing" / "out.csv")
    assert result.returncode == 1
    assert result.stderr.count("does not exist") == result.stderr.count("gpugraph:") == 1
