"""Calling other libraries, which may be absent, or be given a damaged file or a full disk."""

import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def optional(module: str, purpose: str) -> Any:
    """The module, or an ImportError that says which package `purpose` needs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise ImportError(f"{purpose} needs {package}: pip install {package}") from error


@contextmanager
def failing_as(
    problem: str, remedy: str = "", unless: type[Exception] = ImportError
) -> Iterator[None]:
    """Turn whatever a parser raises, from KeyError to ZeroDivisionError, into a ValueError."""
    try:
        yield
    except (MemoryError, unless):
        raise
    except Exception as error:
        cause = repr(error) if isinstance(error, KeyError) else error
        raise ValueError(f"{problem}: {cause}{remedy and '; '}{remedy}") from None


@contextmanager
def writing_to(path: os.PathLike[str]) -> Iterator[None]:
    """Name the place in an error that does not, as when the disk fills up."""
    try:
        yield
    except OSError as error:
        if error.filename is None and error.errno:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
