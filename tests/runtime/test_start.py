"""What a new process compiles, and what it is spared."""

import dataclasses
import io
import os
import shutil
import subprocess
import sys
import time
import zipfile

import numpy as np
import pytest

from gpugraph.algos import catalog
from gpugraph.cli.warm import launches, rehearsal
from gpugraph.kernels.primitives.cuda import trial
from gpugraph.runtime.jit import binaries, cache, notice
from gpugraph.runtime.jit.signatures import example_of, signature_of
from tests import cards
from tests.paths import ROOT

SIGNATURE = signature_of((np.zeros(1, np.uint32),) * 2)
IMAGES = binaries.Binary.images
# Prints the unlisted launches, the kernels that CuPy compiled, and whether Numba was imported.
USUAL_CALLS = """
import sys, cupy, numpy as np, gpugraph as gg
from benchmarks import graphs
from gpugraph.cli.warm import launches
from gpugraph.runtime import launching
from tests.calls import CALLS, UNDIRECTED

def binary_for(kernel, signature, card, real=launching.binary_for):
    if (line := launches.line_for(kernel, signature)) not in launches.listed():
        print(line)
    return real(kernel, signature, card)

def compile_module(source, *others, real=cupy.cuda.compiler._compile_module_with_cache, **options):
    print("CuPy compiled", name, source.rpartition("void ")[2][:40])
    return real(source, *others, **options)

launching.binary_for = binary_for
cupy.cuda.compiler._compile_module_with_cache = compile_module
for dtype, matrix in (np.float32, graphs.build(sys.argv[1])), (float, graphs.build(sys.argv[1])):
    name, ends = "building", matrix.tocoo().coords
    for graph in (
        gg.Graph(matrix.astype(dtype), device="cuda"),
        gg.Graph.from_edges(*ends, matrix.data.astype(dtype), directed=True, device="cuda"),
    ):
        for name, call in CALLS.items():
            if name not in ("widest", "walks") and not (graph.directed and name in UNDIRECTED):
                call(graph)
        name = "many sources"
        gg.bc(graph, k=300), gg.edge_bc(graph, k=300, weighted=True)
print("numba" in sys.modules)
"""


def python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.check_output(command, text=True, cwd=ROOT, env=os.environ | environment)


@pytest.fixture
def stores(tmp_path, monkeypatch):
    """Empty folders for shipped and cached kernels. Returns the capabilities compiled for."""

    def compiled(kernel, signature, capabilities):
        asked.extend(capabilities)
        return binaries.Binary("meet", dict.fromkeys(capabilities, b"compiled"), {})

    asked = []
    monkeypatch.setattr(binaries.Binary, "images", IMAGES)  # which --card replaces
    monkeypatch.setattr(binaries, "SHIPPED", tmp_path / "shipped")
    monkeypatch.setattr(binaries, "INSTALLED", tmp_path / "installed")
    monkeypatch.setattr(binaries, "compiled", compiled)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    return asked


def ship(cubins):
    path = binaries.SHIPPED / binaries.file_name(trial._meet, SIGNATURE)
    binaries.write(binaries.Binary("meet", cubins, {75: b"PTX"}), path, zipfile.ZIP_LZMA)
    return path


def images(capability, kernel=trial._meet, signature=SIGNATURE):
    card = cards.PROFILES["t4"].card._replace(capability=capability)
    return binaries.binary_for(kernel, signature, card).images(capability)


@pytest.mark.parametrize(
    ("capability", "cubins"),
    [(75, [b"75"]), (80, [b"80"]), (89, [b"86", b"80"]), (121, [b"120"]), (130, [])],
)
def test_a_card_gets_its_nearest_shipped_cubin_and_then_the_ptx(capability, cubins, stores):
    ship({one: str(one).encode() for one in (75, 80, 86, 120)})
    assert images(capability) == [*cubins, b"PTX"]
    assert stores == []


def test_what_is_not_shipped_is_compiled_once(stores):
    ship({75: b"75"})
    other_signature = signature_of((np.zeros(1, np.uint32), np.zeros(1, np.int32)))
    for _ in range(2):
        assert images(70) == [b"compiled"]
        assert images(75, signature=other_signature)[0] == b"compiled"
    assert stores == [70, 75]


@pytest.mark.parametrize("is_writable", [False, True])
def test_an_installed_kernel_outlives_the_cache(is_writable, stores, tmp_path):
    if not is_writable:
        binaries.INSTALLED.write_text("a file is in the way")
    binaries.install(trial._meet, SIGNATURE, cards.PROFILES["t4"].card)
    images(75)
    assert stores == [75]
    shutil.rmtree(tmp_path / "cache", ignore_errors=True)
    images(75)
    assert stores == [75] * (1 if is_writable else 2)


def test_a_users_kernel_is_never_stored(stores):
    for _ in range(2):
        images(75, dataclasses.replace(trial._meet, is_cached=False))
    assert stores == [75, 75]


def test_a_damaged_kernel_is_not_served(stores):
    path = ship({75: np.random.default_rng(0).bytes(4000)})
    data = path.read_bytes()
    path.write_bytes(data[:2000] + bytes(8) + data[2008:])
    assert images(75)[0] == b"compiled"


def test_an_unwritable_cache_does_not_fail_a_call(stores, tmp_path):
    (tmp_path / "cache").write_text("a file is in the way")
    assert images(75)[0] == b"compiled"


@pytest.mark.parametrize(
    ("file", "old", "changed"),
    [
        ("kernels/primitives/cuda/trial.py", "BLOCKS = 2", {"meet"}),
        ("kernels/primitives/cuda/grid.py", "nanosleep(20", {"meet", "virtual_warps"}),
        ("algos/ranking/pagerank.py", "max(out_degree, 1", {"virtual_warps"}),
        ("runtime/jit/ptx.py", "PTX_CAPABILITY = 75", {"meet", "virtual_warps"}),
        ("algos/paths/single_source.py", "_UNREACHED = 2**32 - 1", set()),
    ],
)
def test_a_kernel_whose_source_has_changed_has_another_name(file, old, changed, tmp_path):
    code = """
from gpugraph.cli.warm import launches
from gpugraph.runtime.jit import binaries
for line in launches.listed():
    if ":_meet" in line or (":_virtual_warps" in line and "_even_share" in line):
        print(binaries.file_name(*launches.parsed(line)))
"""
    shutil.copytree(cache.PACKAGE, tmp_path / "gpugraph", ignore=shutil.ignore_patterns("__pyc*"))
    before = set(python(code, PYTHONPATH=str(tmp_path)).split())
    path = tmp_path / "gpugraph" / file
    path.write_text(path.read_text("utf-8").replace(old, old + "0"), "utf-8")
    gone = before - set(python(code, PYTHONPATH=str(tmp_path)).split())
    assert {name.partition("-")[0].partition("_steps")[0] for name in gone} == changed


@pytest.mark.quick
def test_finding_every_kernel_needs_no_numba():
    code = """
import sys
from gpugraph.cli.warm import launches
from gpugraph.runtime.jit import binaries
names = {binaries.file_name(*launches.parsed(line)) for line in launches.listed()}
print(len(names), {"numba", "llvmlite", "cupy"} & set(sys.modules))
"""
    assert python(code).strip() == f"{len(launches.listed())} set()"


def test_signatures_survive_their_examples():
    for line in launches.listed():
        signature = launches.parsed(line)[1]
        assert signature_of(example_of(signature)) == signature


@pytest.mark.parametrize("name", ["social15", "road15"])
def test_usual_calls_need_only_listed_kernels_and_then_no_compiler(name, gpu):
    *unforeseen, imported_numba = python(USUAL_CALLS, name).splitlines()
    assert unforeseen == []
    assert imported_numba == "False" or python(USUAL_CALLS, name) == "False\n"


@pytest.mark.parametrize("is_terminal", [False, True])
def test_a_long_wait_for_the_compiler_is_explained_once(is_terminal, monkeypatch, tune):
    def compile_for(*seconds):
        notice.begin_call()
        for pause in seconds:
            with notice.compiling():
                time.sleep(pause)
        return stream.getvalue().count("gpugraph warm")

    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr(notice, "_was_given", False)
    tune("runtime.progress.QUIET_SECONDS", 0.5)
    assert [compile_for(0), compile_for(*[0.3] * 3), compile_for(0.6)] == [0, *[is_terminal] * 2]


def test_compiling_for_the_cpu_is_explained_too(tmp_path):
    code = """
import sys, gpugraph as gg
sys.modules["ipykernel"], sys.stderr = sys, sys.stdout
gg.runtime.progress.QUIET_SECONDS = 0
gg.bfs([[0, 1], [1, 0]], 0, device="cpu", progress=False)
"""
    assert python(code, NUMBA_CACHE_DIR=str(tmp_path)).splitlines() == [notice.MESSAGE]
    assert python(code, NUMBA_CACHE_DIR=str(tmp_path)) == ""


def test_warm_leaves_nothing_to_compile(device, tmp_path):
    warm = f"""
import sys
from gpugraph.cli.warm import launches
from gpugraph.cli import main
from gpugraph.cli.warm import rehearsal
tasks, lines = list(rehearsal.tasks()), launches.listed()
names = [rehearsal.catalog.ALGORITHMS[task.args[0]].function.__name__ for task in tasks[1:]]
rehearsal.tasks = lambda: [tasks[1 + names.index("connected_components")]]
families = "csr", "components", "primitives", "gpu_arrays"
launches.listed = lambda: [one for one in lines if one.split(".")[2] in families]
sys.exit(main(["warm", "--device", {device!r}]))
"""
    call = f"""
import sys, scipy.sparse as sp, gpugraph as gg
sys.modules["ipykernel"], sys.stderr = sys, sys.stdout
gg.runtime.progress.QUIET_SECONDS = 0
print(gg.connected_components(sp.csr_array([[0, 1], [1, 0]]), device={device!r}, progress=False))
"""
    uncompiled = shutil.ignore_patterns("__pycache__", "shipped")
    shutil.copytree(cache.PACKAGE, tmp_path / "gpugraph", ignore=uncompiled)
    folders = {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    assert python(warm, **folders).startswith(f"the kernels are ready for {device}")
    assert python(call, **folders) == "[0 0]\n"


@pytest.mark.quick
def test_warm_can_call_every_algorithm():
    for algorithm in catalog.ALGORITHMS:
        _, *parameters = algorithm.parameters.values()
        required = {one.name for one in parameters if one.default is one.empty}
        assert required <= set(rehearsal._REQUIRED) or "program" in required
