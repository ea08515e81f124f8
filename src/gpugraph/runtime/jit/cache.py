"""Numba's disk cache, which must neither serve a kernel from older helpers nor fail a call.

Numba watches only the file that defines a function. So a function's name in the cache also carries
a digest of its module, and of every module of this package that it imports, directly or not.
"""

import functools
import pickle
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from gpugraph.runtime.jit import notice

PACKAGE = Path(__file__).parents[2]

# Only an import at the left margin can give a kernel a name, which leaves out those for type hints.
# Parsing the files instead would slow the start of every process.
_IMPORT = re.compile(rb"(?m)^from (gpugraph[\w.]*) import (\([^)]*\)|.*)")


def jitted(
    jit: Callable[..., Any], function: Callable[..., Any], cache: bool, **options: Any
) -> Any:
    """`function` under `jit`. If no folder can be written, each process compiles it anew."""
    function.__qualname__ = f"{function.__name__}_{digest(function.__module__):08x}"
    try:
        dispatcher = jit(cache=cache, **options)(function)
    except RuntimeError:
        return jit(**options)(function)
    if cache and hasattr(dispatcher, "_cache"):  # without Numba's compiler, there is none
        store = dispatcher._cache
        dispatcher._compiler.compile = notice.compiling()(dispatcher._compiler.compile)
        store._cache_file = _CheckedFiles(store._cache_file)
        store.save_overload = functools.partial(_if_there_is_room, store.save_overload)
    return dispatcher


class _CheckedFiles:
    """One kernel's files in the cache, of which a damaged one counts as missing.

    An entry has a checksum, since damaged machine code would end the process. It also holds its
    key, since after a failed write Numba's index can point to another signature's code.
    """

    def __init__(self, files: Any) -> None:
        self._files = files
        self.flush = files.flush

    def load(self, key: Any) -> Any:
        try:
            if (entry := self._files.load(key)) is None:
                return None
            checksum, pickled = entry
            if checksum == zlib.crc32(pickled):
                stored_key, code = pickle.loads(pickled)
                return code if stored_key == key else None
        except Exception:  # unpickling rubbish can raise anything
            _if_there_is_room(self.flush)  # or else a damaged index would stay for good
        return None

    def save(self, key: Any, code: Any) -> None:
        pickled = self._files._dump((key, code))
        with suppress(Exception):  # the index is read first, and may be damaged beyond repair
            self._files.save(key, (zlib.crc32(pickled), pickled))


def _if_there_is_room(write: Callable[..., None], *arguments: Any) -> None:
    with suppress(OSError):
        write(*arguments)


@functools.cache
def digest(module: str) -> int:
    """A checksum of all the source that the kernels of `module` can depend on."""
    return zlib.crc32(b"".join(map(_source, sorted(dependencies(module)))))


def dependencies(module: str) -> set[str]:
    """The module, and all the modules of this package that it imports, directly or not."""
    found: set[str] = set()
    waiting = {module}
    while waiting:
        found |= waiting
        waiting = {imported for one in waiting for imported in _imports(one)} - found
    return found


@functools.cache
def _imports(module: str) -> set[str]:
    imported = set()
    for origin, names in _IMPORT.findall(_source(module)):
        for name in re.findall(rb"(\w+)(?: as \w+)?", names):
            submodule = f"{origin.decode()}.{name.decode()}"
            imported.add(submodule if _file(submodule) else origin.decode())
    return imported


@functools.cache
def _source(module: str) -> bytes:
    file = _file(module)
    return file.read_bytes() if file else b""


@functools.cache
def _file(module: str) -> Path | None:
    path = PACKAGE.parent.joinpath(*module.split("."))
    files = path.with_suffix(".py"), path / "__init__.py"
    # Listing the folder keeps the class `Steps` apart from steps.py where file names ignore case.
    is_listed = path.parent.is_dir() and path.name in _stems(path.parent)
    return next((file for file in files if is_listed and file.is_file()), None)


@functools.cache
def _stems(folder: Path) -> set[str]:
    return {path.stem for path in folder.iterdir()}
