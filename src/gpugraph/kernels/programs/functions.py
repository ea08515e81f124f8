"""A user's function: freezing it with all it refers to, compiling it, and explaining failure."""

from __future__ import annotations

import dis
import functools
import inspect
import linecache
import math
import random
import re
import types
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Jit = Callable[[Callable[..., Any]], Any]

# The GPU compiler has few of NumPy's functions, but on scalars these mean the same.
_SCALAR_FUNCTIONS: dict[str, Any] = {
    **{name: getattr(math, name) for name in ("sqrt", "exp", "expm1", "log1p", "isnan", "isinf")},
    **{"isfinite": math.isfinite, "abs": abs, "absolute": abs, "fabs": math.fabs, "power": pow},
    **{"minimum": min, "maximum": max, "log": math.log, "tanh": math.tanh},
}
_GENERATORS = random.Random, np.random.RandomState  # whose methods those modules offer
_MAX_DETAIL = 160  # characters of the compiler's complaint


class Constant(NamedTuple):
    """What a function reads that is not a Python function: a number, a module or a built-in."""

    value: Any
    spelling: str  # keeps 1, 1.0 and True apart; empty for a module or a built-in


class Function(NamedTuple):
    """A Python function, with everything that it reads as that was when it was frozen.

    Two are equal if their code and those values are, so a changed global is noticed. Each value is
    a `Constant`, or another `Function`.
    """

    role: str  # in its program, such as "message" or "update"
    code: types.CodeType
    globals: tuple[tuple[str, Any], ...]
    cells: tuple[Any, ...]  # of its closure
    defaults: tuple[Any, ...]

    @property
    def names(self) -> tuple[str, ...]:
        """The names of its arguments."""
        return self.code.co_varnames[: self.code.co_argcount]

    @property
    def required(self) -> tuple[str, ...]:
        """The names of the arguments that have no default."""
        return self.names[: len(self.names) - len(self.defaults)]

    @property
    def draws_at_random(self) -> bool:
        """Whether it or a helper uses Python's or NumPy's `random`."""
        read = *(frozen for _, frozen in self.globals), *self.cells
        return "random" in self.code.co_names or any(
            one.draws_at_random if isinstance(one, Function) else _is_from_random(one.value)
            for one in read
        )

    def default(self, name: str) -> Any:
        return self.defaults[self.names.index(name) - len(self.names)].value

    def __str__(self) -> str:
        return _title(self.role, self.code)

    def fingerprint(self) -> str:
        """Text that is the same under every Python, and changes with the code and what it reads."""
        code = self.code
        read = *(frozen for _, frozen in self.globals), *self.cells, *self.defaults
        parts = [one.fingerprint() if isinstance(one, Function) else one.spelling for one in read]
        last_line = max(end or 0 for _, end, _, _ in code.co_positions())
        source = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 : last_line]
        return repr((code.co_qualname, source, parts))

    def compiled(self, jit: Jit) -> Any:
        """A new function under `jit`, which reads the frozen values and calls compiled helpers."""

        def thaw(frozen: Any) -> Any:
            return frozen.compiled(jit) if isinstance(frozen, Function) else frozen.value

        scope = {name: thaw(frozen) for name, frozen in self.globals}
        cells = tuple(types.CellType(thaw(frozen)) for frozen in self.cells)
        defaults = tuple(map(thaw, self.defaults))
        scope["__name__"] = __name__
        return jit(types.FunctionType(self.code, scope, None, defaults, cells))


def freeze(role: str, function: Any, callers: tuple[types.CodeType, ...] = ()) -> Function:
    """Freeze a function and its helpers, or raise a TypeError if no kernel could run it."""
    function = getattr(function, "py_func", function)  # already decorated for Numba
    if not isinstance(function, types.FunctionType):
        raise TypeError(f"{role}={function!r} must be a plain Python function or a lambda")
    code = function.__code__
    if code in callers:
        raise TypeError(f"{_title(role, code)} is recursive; use a loop")
    if code.co_kwonlyargcount or code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
        raise TypeError(f"{_title(role, code)} must name its arguments, without * or **")
    globals_read, raises = _inspect_bytecode(code)
    if raises:
        raise TypeError(f"{_title(role, code)} raises or asserts, which a kernel cannot do")

    def captured(name: str, value: Any) -> Any:
        if isinstance(getattr(value, "py_func", value), types.FunctionType):
            return freeze(role, value, (*callers, code))
        if value is np:
            value = _scalar_numpy()
        elif isinstance(value, np.ufunc):
            value = _SCALAR_FUNCTIONS.get(value.__name__, value)
        elif not (_is_constant(value) or callable(value) or isinstance(value, types.ModuleType)):
            raise TypeError(
                f"{_title(role, code)} reads {name!r}, of type {type(value).__name__}; pass arrays "
                "as vertex_data or edge_data, and numbers as parameters"
            )
        return Constant(value, repr(value) if _is_constant(value) else "")

    scope = function.__globals__
    defaults = function.__defaults__ or ()
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    optional = code.co_varnames[code.co_argcount - len(defaults) : code.co_argcount]
    if not _is_constant(defaults):
        raise TypeError(f"{_title(role, code)} may have only numbers as default arguments")
    return Function(
        role,
        code,
        tuple((name, captured(name, scope[name])) for name in globals_read if name in scope),
        tuple(captured(name, cell.cell_contents) for name, cell in cells),
        tuple(map(captured, optional, defaults)),
    )


def compile_error(function: Function, error: Exception) -> TypeError:
    """An error of one line, which gives the cause that the compiler's pages of text hold."""
    text = re.sub(r"\x1b\[\d*m", "", str(error))  # without the terminal's colours
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    cause = next((line for line in lines if not line.startswith("Failed in")), repr(error))
    if missing := re.search(r"NameError: .*|Unknown attribute .*|Untyped global name '\w+'", text):
        cause = missing[0]
    elif call := re.search(r">>> (.*)", text):
        cause = f"there is no {call[1]}"
    elif "ufunc" in cause:
        cause = f"{cause} is not available; use the math module"
    elif "NRT" in cause:
        cause = "it allocates memory; use numbers and tuples"
    return TypeError(f"{function} does not compile: {cause[:_MAX_DETAIL]}")


def _title(role: str, code: types.CodeType) -> str:
    return f"the {role} function {code.co_name!r} (line {code.co_firstlineno})"


def _is_constant(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    return value is None or isinstance(value, int | float | str | np.number | np.bool_)


def _is_from_random(value: Any) -> bool:
    """Whether it is one of those two modules, or a function that was imported from one."""
    owner = getattr(value, "__self__", None)
    return value is random or value is np.random or isinstance(owner, _GENERATORS)


@functools.lru_cache(256)
def _inspect_bytecode(code: types.CodeType) -> tuple[tuple[str, ...], bool]:
    """The globals that the code reads, and whether it can raise."""
    instructions = list(dis.get_instructions(code))
    nested = [constant for constant in code.co_consts if isinstance(constant, types.CodeType)]
    inner = list(map(_inspect_bytecode, nested))
    read = {one.argval for one in instructions if one.opname == "LOAD_GLOBAL"}
    read.update(name for names, _ in inner for name in names)
    raises = any(one.opname == "RAISE_VARARGS" for one in instructions)
    return tuple(sorted(read)), raises or any(inner_raises for _, inner_raises in inner)


@functools.cache
def _scalar_numpy() -> types.ModuleType:
    """A copy of NumPy in which _SCALAR_FUNCTIONS replace its own."""
    module = types.ModuleType("numpy")
    vars(module).update(vars(np), **_SCALAR_FUNCTIONS)
    return module
