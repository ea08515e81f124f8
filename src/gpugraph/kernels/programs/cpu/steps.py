"""A vertex program's steps, compiled for the CPU."""

from collections.abc import Callable
from typing import Any

from gpugraph.kernels.primitives.cpu import bitset
from gpugraph.kernels.programs import steps
from gpugraph.runtime.jit.cpu import inline


class Steps(steps.Steps):
    set_bit = staticmethod(bitset.set_bit)

    def _jit(self, function: Callable[..., Any]) -> Any:
        return inline(function)

    def _compile(self, function: Any, argument_types: tuple[Any, ...]) -> Any:
        function.compile(argument_types)
        return function.nopython_signatures[0].return_type
