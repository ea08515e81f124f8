"""The project's own files, for the tests that read them."""

import ast
import functools
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src" / "gpugraph"
FILES = sorted(path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py"))


def imports(node):
    """Each dotted name that is imported, be it at the top, in a function or only for type hints."""
    for child in ast.walk(node):
        if isinstance(child, ast.Import):
            yield from (alias.name for alias in child.names)
        elif isinstance(child, ast.ImportFrom):
            assert not child.level, "imports are absolute"
            yield from (f"{child.module}.{alias.name}" for alias in child.names)


@functools.cache
def tree_of(file):
    return ast.parse((PACKAGE / file).read_bytes())


def file_of(name):
    """Where a module of the package, or a name in one, is defined."""
    parts = name.split(".")[1:]
    for stem in "/".join(parts), "/".join(parts[:-1]):
        for file in f"{stem}.py", f"{stem}/__init__.py".lstrip("/"):
            if file in FILES:
                return file
    raise LookupError(name)


def module_of(file):
    return "gpugraph." + file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
