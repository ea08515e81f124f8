"""The compiled programs that stay in memory: the library's own, and the latest of the user's."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gpugraph.algos.programs.data import Column, ProgramData
from gpugraph.kernels.programs import steps_type
from gpugraph.kernels.programs.binding import Columns, Inputs, Program
from gpugraph.runtime.device import Device

if TYPE_CHECKING:
    from gpugraph.kernels.programs.steps import Steps

KEPT_PROGRAMS = 32  # of the user's; each takes about 3 MB of main memory, or 20 MB for a GPU


class _Owner:
    """Frees a program once neither the cache nor a running call holds this object."""

    def __init__(
        self, make: Callable[[Program, Inputs], Steps], program: Program, inputs: Inputs
    ) -> None:
        self.steps = make(program, inputs)
        weakref.finalize(self, self.steps.free).atexit = False


_built_in = functools.cache(_Owner)
_latest = functools.lru_cache(KEPT_PROGRAMS)(_Owner)


@contextmanager
def steps_for(device: Device, program: Program, data: ProgramData) -> Iterator[Steps]:
    """The program, compiled for this kind of device and for the dtypes of `data`."""
    make: Callable[[Program, Inputs], Steps] = steps_type(device)
    # The direction only chooses the edges, so it needs no code of its own.
    cache = _built_in if program.built_in else _latest
    owner = cache(make, program._replace(direction="out"), Inputs(*map(_names_and_dtypes, data)))
    yield owner.steps


def _names_and_dtypes(columns: Mapping[str, Column]) -> Columns:
    return tuple((name, column.dtype) for name, column in columns.items())
