"""Without a GPU: simulate every CUDA kernel, then compile each as it was launched."""

import importlib
import os
import pickle
import re
import subprocess
import sys
import types
from pathlib import Path

import pytest

import gpugraph

pytest.importorskip("greenlet")
pytest.importorskip("numba_cuda")

KERNELS = [
    (f"gpugraph.kernels.cuda.{path.stem}", name)
    for path in sorted(Path(gpugraph.__file__).parent.glob("kernels/cuda/*.py"))
    for name in re.findall(r"^@kernel\(.*\)\ndef (\w+)", path.read_text(), re.MULTILINE)
]


@pytest.fixture(scope="module")
def simulation(tmp_path_factory):
    record = tmp_path_factory.mktemp("simulation") / "launches.pickle"
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", str(Path(__file__).with_name("simulated"))],
        env={**os.environ, "NUMBA_ENABLE_CUDASIM": "1", "LAUNCH_RECORD": str(record)},
        capture_output=True,
        text=True,
    )
    return result, pickle.loads(record.read_bytes())


def test_simulated_kernels_give_right_answers(simulation):
    result, _ = simulation
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(("module", "name"), KERNELS)
def test_kernel_compiles_to_ptx(module, name, simulation, monkeypatch):
    from gpugraph._numba_cuda import cuda

    hopper = types.SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: hopper)
    kernel = getattr(importlib.import_module(module), name)
    launches = [arguments for key, arguments in simulation[1].items() if key[:2] == (module, name)]
    assert launches, "no simulated test launches this kernel"
    for arguments in launches:
        signature = tuple(map(kernel.typeof_pyval, arguments))
        ptx, _ = cuda.compile_ptx(kernel.py_func, signature, cc=(9, 0))
        assert ".entry" in ptx
        # Numba adds a signed to an unsigned 64-bit integer in floating point, silently.
        assert not re.search(r"cvt\.rn\.f64\.[su]64", ptx)
