"""What CUDA kernels are written with. None of it imports Numba until a kernel has to compile.

Numba asks an unknown object for its `_numba_type_`. So each name here is a stand-in, which fetches
the real thing from `ptx` when it is asked.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, TypeVarTuple, cast

Function = TypeVar("Function", bound=Callable[..., Any])
Ts = TypeVarTuple("Ts")

MAX_THREADS = 1024  # in a block, on every card


@dataclass(eq=False)
class Kernel(Generic[*Ts]):
    """A kernel that takes these arguments. Only a `Gpu` can start one."""

    function: Callable[[*Ts], None]
    max_registers: int | None
    max_threads: int
    is_cached: bool
    loaded: dict[Hashable, Any] = field(default_factory=dict)  # for each GPU and signature


def kernel(
    max_registers: int | None = None, cache: bool = True, max_threads: int = MAX_THREADS
) -> Callable[[Callable[[*Ts], None]], Kernel[*Ts]]:
    """Declare a kernel. Fewer registers let more threads run at once.

    One that needs over 64 registers must say how many threads its blocks have at most.
    """
    return lambda function: Kernel(function, max_registers, max_threads, cache)


class StandIn:
    """Stands for what `fetch` returns, given the module `ptx`."""

    def __init__(self, fetch: Callable[[Any], Any]) -> None:
        self._fetch = fetch

    @functools.cached_property
    def real(self) -> Any:
        return self._fetch(compiler())

    @property
    def _numba_type_(self) -> Any:
        return compiler().type_of_global(self.real)


def compiler() -> Any:
    """The module `ptx`, which takes a second to import and to set up."""
    from gpugraph.runtime.jit import ptx

    return ptx


def device_function(function: Function) -> Function:
    """Inline the function into its callers, so that constant arguments cost nothing."""
    return cast(Function, StandIn(lambda ptx: ptx.inlined(function)))


cuda: Any = StandIn(lambda ptx: ptx.cuda)  # the module `numba.cuda`
clock_cycles: Any = StandIn(lambda ptx: ptx.clock_cycles)
reciprocal: Any = StandIn(lambda ptx: ptx.reciprocal)
pointer: Any = StandIn(lambda ptx: ptx.pointer)
