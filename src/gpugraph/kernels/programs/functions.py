"""A user's function: freezing it with all it refers to, compiling it, and explaining failure."""

from __future__ import annotations

import dis
import functools
import inspect
import math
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
_MAX_DETAIL = 160  # characters of the compiler's complaint


class Constant(NamedTuple):
    value: Any
    spelling: str  # keeps 1, 1.0 and True apart


class Function(NamedTuple):
    """Equal for equal code and equal captured values, so a changed global is noticed."""

    role: str
    code: types.CodeType
    globals: tuple[tuple[str, Any], ...]
    cells: tuple[Any, ...]
    defaults: tuple[Any, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return self.code.co_varnames[: self.code.co_argcount]

    @property
    def required(self) -> tuple[str, ...]:
        return self.names[: len(self.names) - len(self.defaults)]

    def default(self, name: str) -> Any:
        return self.defaults[self.names.index(name) - len(self.names)].value

    def __str__(self) -> str:
        return _title(self.role, self.code)

    def fingerprint(self) -> str:
        """Text that changes whenever the code, or anything that it reads, does."""
        code = self.code
        read = *(frozen for _, frozen in self.globals), *self.cells, *self.defaults
        parts = [one.fingerprint() if isinstance(one, Function) else one.spelling for one in read]
        constants = [one for one in code.co_consts if _is_constant(one)]
        return repr((code.co_qualname, code.co_code, constants, code.co_names, self.names, parts))

    def compiled(self, jit: Jit) -> Any:
        def thaw(frozen: Any) -> Any:
            return frozen.compiled(jit) if isinstance(frozen, Function) else frozen.value

        scope = {name: thaw(frozen) for name, frozen in self.globals}
        cells = tuple(types.CellType(thaw(frozen)) for frozen in self.cells)
        defaults = tuple(map(thaw, self.defaults))
        scope["__name__"] = __name__
        return jit(types.FunctionType(self.code, scope, None, defaults, cells))


def freeze(role: str, function: Any, callers: tuple[types.CodeType, ...] = ()) -> Function:
    function = getattr(function, "py_func", function)  # already decorated for Numba
    if not isinstance(function, types.FunctionType):
        raise TypeError(f"{role}={function!r} must be a plain Python function or a lambda")
    code = function.__code__
    if code in callers:
        raise TypeError(f"{_title(role, code)} is recursive; use a loop")
    if code.co_kwonlyargcount or code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
        raise TypeError(f"{_title(role, code)} must name its arguments, without * or **")
    read, raises = _scan(code)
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

    scope, defaults = function.__globals__, function.__defaults__ or ()
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    optional = code.co_varnames[code.co_argcount - len(defaults) : code.co_argcount]
    if not _is_constant(defaults):
        raise TypeError(f"{_title(role, code)} may have only numbers as default arguments")
    return Function(
        role,
        code,
        tuple((name, captured(name, scope[name])) for name in read if name in scope),
        tuple(captured(name, cell.cell_contents) for name, cell in cells),
        tuple(map(captured, optional, defaults)),
    )


def explain(function: Function, error: Exception) -> TypeError:
    """One line out of the compiler's pages."""
    text = re.sub(r"\x1b\[\d*m", "", str(error))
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


@functools.lru_cache(256)
def _scan(code: types.CodeType) -> tuple[tuple[str, ...], bool]:
    """The globals that the code reads, and whether it can raise."""
    steps = list(dis.get_instructions(code))
    inner = [_scan(constant) for constant in code.co_consts if isinstance(constant, types.CodeType)]
    read = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
    read.update(name for names, _ in inner for name in names)
    raises = any(step.opname == "RAISE_VARARGS" for step in steps)
    return tuple(sorted(read)), raises or any(found for _, found in inner)


@functools.cache
def _scalar_numpy() -> types.ModuleType:
    module = types.ModuleType("numpy")
    vars(module).update(vars(np), **_SCALAR_FUNCTIONS)
    return module
