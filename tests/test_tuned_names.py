"""Tests shrink thresholds by dotted name. A stale name must show even without a GPU."""

import ast
import pkgutil

import pytest

from tests.paths import FILES, ROOT, file_of, tree_of

pytestmark = pytest.mark.quick


def tuned_names():
    for path in (ROOT / "tests").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            is_tuning = isinstance(node, ast.Call) and ast.unparse(node.func) == "tune"
            if is_tuning and isinstance(node.args[0], ast.Constant):
                yield node.args[0].value


def reads(file, expression):
    nodes = [one for one in ast.walk(tree_of(file)) if isinstance(one, ast.Name | ast.Attribute)]
    return any(isinstance(one.ctx, ast.Load) and ast.unparse(one) == expression for one in nodes)


@pytest.mark.parametrize("dotted", sorted(set(tuned_names())))
def test_the_name_exists_and_is_read_where_it_is_tuned(dotted):
    *_, module, name = f"gpugraph.{dotted}".split(".")
    if name.lstrip("_").isupper():
        # A module that has imported the constant by name would keep the old value.
        is_read_there = reads(file_of(f"gpugraph.{dotted}"), name)
        assert is_read_there or any(reads(file, f"{module}.{name}") for file in FILES)
    elif dotted.startswith(("runtime.gpu.", "runtime.transfers.")):  # these import CuPy
        tree = tree_of(file_of("gpugraph." + dotted.replace(".Gpu.", ".")))
        assert name in {getattr(one, "name", "") for one in ast.walk(tree)}
    else:
        assert callable(pkgutil.resolve_name(f"gpugraph.{dotted}"))
