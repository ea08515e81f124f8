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

KERNEL_OR_ITS_MAKER = r"(?m)^(?:@kernel\(.*\)\n|(?=def .*\n +@kernel))def (\w+)"
CONVERT_SUMS = ("moves", "sorted_rows", "contract", "groups")  # turn signed totals into floats
KERNELS = [
    (f"gpugraph.kernels.{path.parts[-3]}.cuda.{path.stem}", name)
    for path in sorted(Path(gpugraph.__file__).parent.glob("kernels/*/cuda/*.py"))
    for name in re.findall(KERNEL_OR_ITS_MAKER, path.read_text())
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
    from gpugraph.kernels.programs.cuda.steps import Steps
    from gpugraph.runtime.jit.cuda import cuda

    hopper = types.SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: hopper)
    launches = [launch for key, launch in simulation[1].items() if key[:2] == (module, name)]
    assert launches, "no simulated test launches this kernel"
    for arguments, program in launches:
        kernel = getattr(importlib.import_module(module), name)
        if program:  # then `name` makes the kernel
            kernel = kernel(Steps(*pickle.loads(program)))
        signature = tuple(map(kernel.typeof_pyval, arguments))
        ptx, _ = cuda.compile_ptx(kernel.py_func, signature, cc=(9, 0))
        assert ".entry" in ptx
        if not program or pickle.loads(program)[1].values[0][1] == "int32":
            # Numba adds a signed to an unsigned 64-bit integer in floating point, silently.
            signs = "u" if module.endswith(CONVERT_SUMS) else "[su]"
            assert not re.search(rf"cvt\.rn\.f64\.{signs}64", ptx)
