"""Without a GPU: compile every CUDA kernel to PTX, with the arguments that the simulator saw."""

import ast
import importlib
import pickle
import re
import types

import pytest

from tests.paths import FILES, module_of, tree_of

pytest.importorskip("greenlet")
pytest.importorskip("numba_cuda")

CONVERT_SUMS = ("moves", "sorted_rows", "contract", "groups")  # turn signed totals into floats


def holds_a_kernel(definition):
    """Whether it is a kernel, or a function that makes one."""
    functions = [node for node in ast.walk(definition) if isinstance(node, ast.FunctionDef)]
    decorators = [ast.unparse(one) for function in functions for one in function.decorator_list]
    return any(decorator.startswith("kernel(") for decorator in decorators)


KERNELS = [
    (module_of(file), node.name)
    for file in FILES
    for node in tree_of(file).body
    if holds_a_kernel(node)
]


@pytest.fixture(scope="module")
def all_launches(simulator_worker):
    return simulator_worker.all_launches()


def test_the_search_for_kernels_misses_none(all_launches):
    assert {key[:2] for key in all_launches} == set(KERNELS)


@pytest.mark.parametrize(("module", "name"), KERNELS)
def test_kernel_compiles_to_ptx(module, name, all_launches, monkeypatch):
    from gpugraph.kernels.programs.cuda.steps import Steps
    from gpugraph.runtime.jit.cuda import cuda

    hopper = types.SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: hopper)
    launches = [launch for key, launch in all_launches.items() if key[:2] == (module, name)]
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
