"""Without a GPU: every kernel is listed for the wheel, links for three cards, and fits them."""

import ast
import json
import pickle
import pkgutil
import re
from collections import defaultdict

import pytest

from gpugraph.cli.warm import launches
from gpugraph.kernels.programs.cuda import Steps
from gpugraph.runtime.jit.cuda import compiler
from gpugraph.runtime.jit.signatures import example_of
from gpugraph.runtime.launching import STATIC_SHARED_BYTES
from tests import cards
from tests.paths import FILES, module_of, tree_of

pytest.importorskip("greenlet")
pytest.importorskip("numba_cuda")

CAPABILITIES = 75, 86, 120
# These turn signed integers into floats on purpose.
CONVERT_INTEGERS = "moves", "sorted_rows", "contract", "groups", "gpu_arrays.kernels"
CONVERT_INTEGERS += "walking", "partners", "personalized"
# No built-in program is active or stops in a kernel, so these are compiled only for a user's.
ONLY_FOR_USERS = {
    "gpugraph.kernels.programs.cuda.frontiers:_sweep_frontiers",
    "gpugraph.kernels.programs.cuda.streamed:_is_finished",
}
RECORD = "run: python -m tests.kernels.simulated.record"


def holds_a_kernel(definition):
    """Whether it is a kernel, or a function that makes one."""
    functions = [node for node in ast.walk(definition) if isinstance(node, ast.FunctionDef)]
    decorators = [ast.unparse(one) for function in functions for one in function.decorator_list]
    return any(decorator.startswith("kernel(") for decorator in decorators)


KERNELS = [
    f"{module_of(file)}:{node.name}"
    for file in FILES
    for node in tree_of(file).body
    if holds_a_kernel(node)
]
LISTED = defaultdict(list)
for line in launches.listed():
    LISTED[json.loads(line)["kernel"]].append(line)


@pytest.fixture(scope="module")
def simulated(simulator_worker):
    return simulator_worker.all_launches()


def translated(kernel, signature):
    return compiler().Translation(kernel.function, example_of(signature), kernel.max_registers, 75)


def compiled_for(steps):
    """The names of the device functions that still hold code for these steps."""
    from gpugraph.runtime.jit.ptx import device_functions

    return [
        function.__name__
        for function in device_functions
        if any(repr(steps) in str(types) for types in getattr(function, "overloads", ()))
    ]


def assert_fits(kernel, code, capability):
    """A block of the kernel's most threads has the registers and shared memory that it needs."""
    usage = re.search(
        r"Used (\d+) registers.*", code.cubin(capability, "-Xptxas=-v", "-verbose").log
    )
    registers = int(usage[1])
    assert registers <= (kernel.max_registers or 255)
    assert -(-registers // 8) * 8 * kernel.max_threads <= cards.REGISTERS, "set max_threads="
    if capability == 75:  # it has the least, and later cards add 1 KB of their own to the count
        is_dynamic = ".extern .shared" in code.ptx  # then a launch may take all the rest
        limit = STATIC_SHARED_BYTES if is_dynamic else cards.STATIC_SHARED_BYTES
        assert sum(map(int, re.findall(r"(\d+) bytes smem", usage[0]))) <= limit


@pytest.mark.quick
def test_no_kernel_is_left_out_of_the_list():
    listed = {name for name, lines in LISTED.items() if lines} | ONLY_FOR_USERS
    assert listed == set(KERNELS), f"give each kernel a simulated test, and {RECORD}"


def test_no_signature_is_left_out_of_the_list(simulated):
    own = {line for line, program in simulated if program is None}
    assert own <= set(launches.listed()), RECORD


def features_of(part, place=()):
    """Each dtype, None or name in a launch, with its place."""
    if isinstance(part, dict | list):
        items = part.items() if isinstance(part, dict) else enumerate(part)
        return set().union(*(features_of(item, (*place, key)) for key, item in items))
    return {(place, part)}


def covering(lines):
    """A few launches that have, among them, every feature of any. The first is one of them."""
    features = {line: features_of(json.loads(line)) for line in lines}
    chosen, missing = lines[:1], set().union(*features.values())
    while chosen and (missing := missing - features[chosen[-1]]):
        chosen.append(max(lines, key=lambda line: len(features[line] & missing)))
    return chosen


@pytest.mark.parametrize("name", KERNELS)
def test_kernel_links_and_fits(name, request):
    every_signature = request.config.getoption("--every-signature")
    for line in LISTED[name] if every_signature else covering(LISTED[name]):
        kernel, signature = launches.parsed(line)
        code = translated(kernel, signature)
        assert code.entry in code.ptx
        if "float" not in str(json.loads(line).get("inputs")):
            # Numba adds a signed to an unsigned 64-bit integer in floating point, silently.
            signs = "u" if kernel.function.__module__.endswith(CONVERT_INTEGERS) else "[su]"
            assert not re.search(rf"cvt\.rn\.f64\.{signs}64", code.ptx)
        # Linking is slow, and a cap fixes the registers of a kernel's other signatures too.
        for capability in (
            CAPABILITIES if line == LISTED[name][0] or not kernel.max_registers else ()
        ):
            assert_fits(kernel, code, capability)


@pytest.mark.parametrize("name", [name for name in KERNELS if ".programs." in name])
def test_kernel_compiles_with_users_programs_and_lets_them_go(name, simulated):
    programs = {line: pickled for line, pickled in simulated if pickled and f'"{name}"' in line}
    for line, pickled in sorted(programs.items()):
        steps = Steps(*pickle.loads(pickled))
        kernel = steps.kernel(pkgutil.resolve_name(name))
        code = translated(kernel, json.loads(line)["signature"])
        assert ".entry" in code.ptx
        if name in ONLY_FOR_USERS:
            assert_fits(kernel, code, 75)
        steps.free()
        assert compiled_for(steps) == []
