"""Compiled code that can be freed, for users' programs, of which a process may run any number.

Numba keeps whatever it compiles for good: in its tables of functions and, on the CPU, in its one
store of machine code. There is no public way to undo that, so this file relies on its internals.
"""

from contextlib import suppress
from types import SimpleNamespace
from typing import Any, TypeVar

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary, JITCPUCodegen
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

Function = TypeVar("Function")


class Arena:
    """Jitted functions that are freed together."""

    def __init__(self) -> None:
        self._functions: list[Any] = []

    def adopt(self, function: Function) -> Function:
        """Take charge of a jitted function or a parallel kernel that has not yet been compiled."""
        for one in getattr(function, "jitted", [function]):
            if hasattr(one, "overloads"):  # in Numba's simulator, it is plain Python
                self._add(one)
        return function

    def free(self, module: object) -> None:
        """Drop the functions' code, and what others compiled for `module`. None may run again."""
        with global_compiler_lock:
            self._let_go_of(module)
            for function in self._functions:
                for types in list(function.overloads):
                    forget(function, types)
                function._reset_overloads()
                vars(function).clear()  # Numba's caches of types still refer to it

    def _add(self, function: Any) -> None:
        self._functions.append(function)

    def _let_go_of(self, module: object) -> None:
        """Free whatever else a device holds for these functions."""


class CpuArena(Arena):
    """Its functions' machine code lies in a store of its own."""

    def __init__(self) -> None:
        super().__init__()
        with global_compiler_lock:
            cpu_target.target_context.refresh()
            context = cpu_target.target_context.subtarget(_internal_codegen=_Codegen("gpugraph"))
        self._target = SimpleNamespace(
            typing_context=cpu_target.typing_context,
            target_context=context,
            options=cpu_target.options,
        )

    def _add(self, function: Any) -> None:
        function.targetctx = self._target.target_context
        function._compiler.targetdescr = self._target
        super()._add(function)


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """The passes over the whole module follow anyway, and each of these would leak 1.5 KB."""
        module.data_layout = self._codegen._data_layout


class _Codegen(JITCPUCodegen):
    _library_class = _Library

    def _module_pass_manager(self, **options: Any) -> Any:
        made = super()._module_pass_manager(**options)
        if isinstance(made, tuple):  # in Numba 0.61 it is not
            # A base class's empty method hides this one, so the manager would never be freed.
            made[0]._dispose = binding.newpassmanagers.NewPassManager._dispose.__get__(made[0])
        return made


def forget(function: Any, types: tuple[Any, ...]) -> None:
    """Drop what a jitted function has compiled for these argument types."""
    compiled = function.overloads.pop(types)
    with suppress(KeyError):  # a CUDA kernel is not registered, since no function can call it
        function.targetctx.remove_user_function(compiled.entry_point)
