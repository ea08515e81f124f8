"""Imports point down the table of layers in docs/architecture.md."""

import ast
import functools
import re
from pathlib import PurePosixPath

import pytest

from tests.paths import ROOT

PACKAGE = ROOT / "src" / "gpugraph"
FILES = sorted(path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py"))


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


def imports(node, is_lazy=False):
    """Each dotted name, and whether a function imports it. Those for annotations never run."""
    if isinstance(node, ast.Import):
        yield from ((alias.name, is_lazy) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        assert not node.level, "imports are absolute"
        yield from ((f"{node.module}.{alias.name}", is_lazy) for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child, is_lazy or isinstance(node, ast.FunctionDef))


@functools.cache
def imports_of(file):
    return list(imports(ast.parse((PACKAGE / file).read_bytes())))


def file_of(name):
    """Where a module of the package, or a name in one, is defined."""
    parts = name.split(".")[1:]
    for stem in "/".join(parts), "/".join(parts[:-1]):
        for file in f"{stem}.py", f"{stem}/__init__.py".lstrip("/"):
            if file in FILES:
                return file
    raise LookupError(name)


def test_the_table_and_the_package_list_the_same_files():
    places = [place for row in LAYERS for place in row]
    assert [place for place in places if not any(holds(place, file) for file in FILES)] == []
    assert {depth(file) for file in FILES} == set(range(len(LAYERS)))


def test_imports_point_down():
    upward = [
        (file, name)
        for file in FILES
        for name, is_lazy in imports_of(file)
        if name.split(".")[0] == "gpugraph"
        and depth(file_of(name)) < depth(file)
        and not (file == "graph.py" and is_lazy and name.startswith("gpugraph.io."))
    ]
    assert upward == []


@pytest.mark.parametrize(
    ("library", "files"),
    [
        ("numba.cuda", {"runtime.jit.cuda.py"}),
        ("cupy", {"runtime.gpu.py", "runtime.prefetch.py", "runtime.staging.py"}),
        ("mpi4py", {"runtime.mpi.py"}),
    ],
)
def test_only_these_files_import(library, files):
    def is_importer(file):
        return any(f"{name}.".startswith(f"{library}.") for name, _ in imports_of(file))

    assert set(filter(is_importer, FILES)) == files
