"""A vertex program's steps, compiled for the CPU."""

from collections.abc import Callable
from typing import Any

from gpugraph.kernels.primitives.cpu import bitset
from gpugraph.kernels.programs import steps, streamed
from gpugraph.kernels.programs.binding import Inputs, Program
from gpugraph.runtime.jit.arena import CpuArena
from gpugraph.runtime.jit.cpu import inline


class Steps(steps.Steps):
    set_bit = staticmethod(bitset.set_bit)

    def __init__(self, program: Program, inputs: Inputs) -> None:
        super().__init__(program, inputs)
        # Each program has its own copies, so that their machine code is freed with it.
        self.record_total = self._jit(streamed.record_total)
        self.update_master = self._jit(streamed.update_master)

    def _new_arena(self) -> CpuArena:
        return CpuArena()

    def _inline(self, function: Callable[..., Any]) -> Any:
        return inline(function)

    def _compile(self, function: Any, argument_types: tuple[Any, ...]) -> Any:
        function.compile(argument_types)
        return function.nopython_signatures[0].return_type
