"""A compiled kernel is kept for as long as the modules that it imports stay the same."""

import importlib
import itertools
import os
import shutil
import subprocess
import sys

import pytest
from numba.core.caching import IndexDataCacheFile

from gpugraph.runtime.jit import cache
from tests.paths import FILES, file_of, imports, module_of, tree_of

KERNEL_FILES = [
    file
    for file in FILES
    if "runtime.jit" in (cache.PACKAGE / file).read_text(encoding="utf-8")
    and not file.startswith(("runtime/", "cli/", "graph/"))
]
# Runs a kernel and a built-in program, and prints the names of the functions that had to compile.
JOB = """
import gpugraph as gg
from numba.core import event

with event.install_recorder("numba:compile") as recorder:
    graph = gg.Graph.from_edges([0], [1], device="cpu")
    gg.connected_components(graph)
    print(gg.bfs(graph, 0, method="gs")[1])
compiled = {one.data["dispatcher"].py_func.__module__ for _, one in recorder.buffer}
print(*sorted({name.split(".")[2] for name in compiled if name.startswith("gpugraph.kernels.")}))
"""


def imported_when_run(file):
    """By parsing, where the cache only searches the text."""
    for node in tree_of(file).body:
        if type(node).__name__.startswith("Import"):
            yield from (file_of(name) for name in imports(node) if name.startswith("gpugraph"))


@pytest.mark.parametrize("file", KERNEL_FILES)
def test_the_key_covers_what_a_kernel_imports_and_no_driver(file):
    expected, waiting = set(), [file]
    while waiting:
        if (one := waiting.pop()) not in expected:
            expected.add(one)
            waiting += imported_when_run(one)
    covered = cache.dependencies(module_of(file))
    assert covered == set(map(module_of, expected))
    assert not [name for name in covered if name.startswith("gpugraph.algos")]


@pytest.mark.parametrize("file", [file for file in KERNEL_FILES if "cuda" not in file])
def test_no_compiled_helper_comes_from_outside_the_key(file):
    module = importlib.import_module(module_of(file))
    helpers = [one.py_func for one in vars(module).values() if hasattr(one, "py_func")]
    assert {helper.__module__ for helper in helpers} <= cache.dependencies(module.__name__)


def test_an_edit_recompiles_only_what_depends_on_it(tmp_path):
    def run():
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path)}
        printed = subprocess.check_output([sys.executable, "-c", JOB], env=environment, text=True)
        depth, *families = printed.split()
        return int(depth), set(families) - {"primitives"}

    def edit(file, old="", new="# a comment\n"):
        path = tmp_path / "gpugraph" / file
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new, 1), encoding="utf-8")

    shutil.copytree(cache.PACKAGE, tmp_path / "gpugraph", ignore=shutil.ignore_patterns("__pyc*"))
    assert run() == (1, {"csr", "components", "programs"})
    for file in FILES:
        if file.startswith(("algos/", "graph/", "layouts/", "kernels/communities/")):
            edit(file)
    assert run() == (1, set())
    edit("kernels/primitives/cpu/union_find.py")
    edit("algos/paths/single_source.py", "_UNREACHED - 1) + 1", "_UNREACHED - 7) + 7")
    assert run() == (7, {"components", "programs"})


def run_job(folder, device, before=""):
    """The depth that a new process finds, and whether it had to compile."""
    job = f"""
{before}
import gpugraph as gg, pathlib
def written():
    return {{(f, f.stat().st_mtime_ns) for f in pathlib.Path({str(folder)!r}).glob("numba/**/*.*")}}
at_first = written()
print(gg.bfs([[0, 1], [1, 0]], 0, device={device!r})[1], written() != at_first)
"""
    folders = {"NUMBA_CACHE_DIR": str(folder / "numba")}
    if before:
        folders["CUPY_CACHE_DIR"] = str(folder / "cupy")
    return subprocess.check_output([sys.executable, "-c", job], env=os.environ | folders).split()


def emptied(data):
    return b""


def with_a_hole(data):
    return data[: len(data) // 2] + bytes(64) + data[len(data) // 2 + 64 :]


def test_a_damaged_cache_is_compiled_anew_and_mended(tmp_path):
    assert run_job(tmp_path, "cpu") == [b"1", b"True"]
    damages = itertools.cycle(itertools.product((".nbi", ".1.nbc"), (emptied, with_a_hole)))
    indexes = sorted(tmp_path.rglob("*.nbi"))
    for _ in range(-(-4 // len(indexes))):  # until each kind of damage has been tried
        for index, (suffix, damage) in zip(indexes, damages, strict=False):
            file = index.with_suffix(suffix)
            file.write_bytes(damage(file.read_bytes()))
        assert run_job(tmp_path, "cpu") == [b"1", b"True"]
    assert run_job(tmp_path, "cpu") == [b"1", b"False"]


def test_a_full_cache_does_not_fail_a_call(tmp_path, device):
    pytest.importorskip("resource")
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert run_job(tmp_path, device, before=no_room)[0] == b"1"


def test_an_entry_for_another_signature_is_not_served(tmp_path):
    files = cache._CheckedFiles(IndexDataCacheFile(str(tmp_path), "kernel", source_stamp=0))
    files.save("float32", "its code")
    files.save("float64", "other code")
    shutil.copy(tmp_path / "kernel.1.nbc", tmp_path / "kernel.2.nbc")
    assert (files.load("float32"), files.load("float64")) == ("its code", None)
