"""The package keeps to the table of layers in docs/architecture.md, and to that page's rules."""

import ast
import functools
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import PurePosixPath

import pytest

import gpugraph as gg
from tests.paths import FILES, ROOT, file_of, imports, tree_of

pytestmark = pytest.mark.quick

MAX_FILES_IN_A_FOLDER = 16


def read_layers():
    """The files and folders in each row, from the top."""
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    section = page.split("## Layers")[1].split("\n## ")[0]
    return [re.findall("`(.+?)`", cell) for cell in re.findall(r"(?m)^\| (`.*?) \|", section)]


LAYERS = read_layers()


def holds(place, file):
    if place.endswith("/"):
        return file.startswith(place)
    return PurePosixPath("/", file).match(f"/{place}")


def depth(file):
    rows = [at for at, row in enumerate(LAYERS) if any(holds(place, file) for place in row)]
    assert len(rows) == 1, f"{file} must be in one row of the table"
    return rows[0]


@functools.cache
def files_imported_by(file):
    names = [name for name in imports(tree_of(file)) if name.split(".")[0] == "gpugraph"]
    # `gpugraph.plot` is offered as an attribute, though it is built on the other public names.
    return set(map(file_of, names)) - ({"plot/__init__.py"} if file == "__init__.py" else set())


def attributes_in(file):
    return [node for node in ast.walk(tree_of(file)) if isinstance(node, ast.Attribute)]


def test_the_table_and_the_package_list_the_same_files():
    places = [place for row in LAYERS for place in row]
    assert [place for place in places if not any(holds(place, file) for file in FILES)] == []
    assert {depth(file) for file in FILES} == set(range(len(LAYERS)))


def test_imports_point_down():
    pairs = [(file, other) for file in FILES for other in files_imported_by(file)]
    assert [(file, other) for file, other in pairs if depth(other) < depth(file)] == []


def test_imports_make_no_circle():
    order = TopologicalSorter({file: files_imported_by(file) for file in FILES}).static_order()
    assert sorted(order) == FILES


def test_no_folder_is_crowded():
    assert [file for file in FILES if "/" not in file] == ["__init__.py", "__main__.py"]
    counts = Counter(PurePosixPath(file).parent for file in FILES)
    assert [folder for folder, count in counts.items() if count > MAX_FILES_IN_A_FOLDER] == []


def test_only_its_own_package_touches_the_privates_of_a_graph():
    graph = gg.Graph([[0]], device="cpu")
    private = {name for name in dir(graph) if re.fullmatch(r"_[a-z_]*[a-z]", name)}
    assert "_placed" in private
    touches = [
        (file, ast.unparse(node))
        for file in FILES
        if not file.startswith("graph/")
        for node in attributes_in(file)
        if node.attr in private and ast.unparse(node.value) != "self"
    ]
    assert touches == []


def test_drivers_and_layouts_reach_no_device_by_name():
    for file in FILES:
        if file.startswith(("algos/", "layouts/", "distributed/")):
            own = [one for one in files_imported_by(file) if re.search(r"\b(cpu|cuda|gpu)\b", one)]
            asked = [one for one in attributes_in(file) if ast.unparse(one).endswith("device.kind")]
            assert (own, asked) == ([], []), file


@pytest.mark.parametrize(
    ("library", "files"),
    [
        ("numba.cuda", {"runtime/jit/ptx.py"}),
        ("cupy", {"runtime/gpu.py", "runtime/gpu_arrays/", "runtime/transfers/"}),
        ("mpi4py", {"runtime/mpi.py"}),
    ],
)
def test_only_these_files_import(library, files):
    def is_importer(file):
        return any(f"{name}.".startswith(f"{library}.") for name in imports(tree_of(file)))

    importers = set(filter(is_importer, FILES))
    assert [file for file in importers if not any(holds(place, file) for place in files)] == []
    assert all(any(holds(place, file) for file in importers) for place in files)
