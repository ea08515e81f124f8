"""An arena for a user's program on a GPU."""

from typing import Any

from gpugraph.runtime.jit import ptx
from gpugraph.runtime.jit.arena import Arena, Function, forget
from gpugraph.runtime.jit.cuda import Kernel, StandIn


class GpuArena(Arena):
    """Its kernels are also unloaded from the driver."""

    def __init__(self) -> None:
        super().__init__()
        self._kernels: list[Kernel[*tuple[Any, ...]]] = []

    def adopt(self, function: Function) -> Function:
        if isinstance(function, Kernel):
            self._kernels.append(function)
        elif isinstance(function, StandIn):
            super().adopt(function.real)
        return function

    def _let_go_of(self, module: object) -> None:
        # A device function is compiled once more for each module that it is passed.
        for function in list(ptx.device_functions):
            for given in list(getattr(function, "overloads", ())):
                if any(_holds(one, module) for one in given):
                    forget(function, given)
        for kernel in self._kernels:
            while kernel.loaded:
                kernel.loaded.popitem()[1].unload()  # or the driver would keep its code for good
        self._kernels.clear()


def _holds(numba_type: Any, module: object) -> bool:
    """Whether this is the module's type, or that of a tuple with the module somewhere in it."""
    members = getattr(numba_type, "types", ())
    is_module = getattr(numba_type, "pymod", None) is module
    return is_module or any(_holds(member, module) for member in members)
