"""Matching a program's argument names to its data, and working out and checking its types."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gpugraph.kernels.programs.functions import Function, explain

REDUCTIONS = ("min", "max", "sum", "or")

Columns = tuple[tuple[str, np.dtype], ...]
Scope = dict[str, tuple[str, Any]]  # name: the expression that gives it in a step, and its dtype
ReturnType = Callable[[Function, tuple[Any, ...]], Any]


class Program(NamedTuple):
    """A `VertexProgram`, frozen."""

    message: Function
    reduce: str | Function
    identity: tuple[Any, ...] | None
    update: Function
    initial: Function | None
    changed: Function | None
    sums: tuple[tuple[str, Function], ...]
    stop: Function | None
    fresh: bool
    built_in: bool = False  # unchecked, with messages of the values' type, and cached on disk

    @property
    def functions(self) -> list[Function]:
        """Those whose arguments go by name."""
        found = self.message, self.update, self.initial, self.changed, self.stop
        return [*filter(None, found), *(function for _, function in self.sums)]

    @property
    def names(self) -> set[str]:
        """Everything that its functions take."""
        return {name for function in self.functions for name in function.names}


class Inputs(NamedTuple):
    """The parts of `data`, the one flat tuple through which steps reach their input."""

    values: Columns
    vertex_data: Columns
    edge_data: Columns
    parameters: Columns


class Binding:
    """Raises a short error if a function asks for an unknown name, or has the wrong type."""

    def __init__(self, program: Program, inputs: Inputs, return_type: ReturnType) -> None:
        self.program, self.inputs, self._return_type = program, inputs, return_type
        self.vertex_columns = inputs.values + inputs.vertex_data
        self.value_types = tuple(dtype for _, dtype in inputs.values)
        edges_at = len(self.vertex_columns)
        parameters_at = edges_at + len(inputs.edge_data)
        self._vertex = _scope(self.vertex_columns, "own[{}]")
        self._old = _scope(tuple((f"old_{name}", t) for name, t in inputs.values), "old[{}]")
        self._edge = _scope(inputs.edge_data, "data[{}][edge]", edges_at)
        self._parameters = _scope(inputs.parameters, "data[{}]", parameters_at)
        self._sums = _scope(
            tuple((name, np.dtype(float)) for name, _ in program.sums), "sums[{}]", 1
        )
        self._incoming: Scope = {}
        self.is_tuple, self.message_types = False, self.value_types
        if not program.built_in:
            self._infer_message()
        is_sum = program.reduce == "sum"  # a hub's float32 sum would lose most of its digits
        self.total_types = tuple(
            np.dtype(f"{t.kind}8") if is_sum else t for t in self.message_types
        )
        total = self.total_types if self.is_tuple else self.total_types[0]
        self._incoming = {"incoming": ("total" if self.is_tuple else "total[0]", total)}
        self.identity = self._identity()
        if not program.built_in:
            self._check_the_rest(total)

        # A message that depends on its source alone is worked out once, not for every edge.
        names = program.message.names
        self.sends_messages = not any(name in self._edge or name in self._sums for name in names)
        read = [at for at, (name, _) in enumerate(self.vertex_columns) if name in names]
        self.sent_columns = read or [0]
        sent_types = tuple(self.vertex_columns[at][1] for at in self.sent_columns)
        self.sent_types = self.message_types if self.sends_messages else sent_types

    def scope(self, function: Function) -> Scope:
        """The names that `function` may take. `own` and `old` are one vertex's columns."""
        shared = self._sums | self._parameters
        return {
            "message": self._vertex | self._edge | shared,
            "initial": self._vertex | shared,
            "update": self._vertex | self._incoming | shared,
            "changed": self._vertex | self._old | shared,
            "sum": self._vertex | self._old | self._parameters,
            "stop": shared,
        }[function.role]

    def _infer_message(self) -> None:
        returned = self._returned(self.program.message)
        self.is_tuple = isinstance(returned, tuple)
        floats = {dtype for dtype in self.value_types if dtype.kind == "f"}
        narrow = floats == {np.dtype(np.float32)}
        self.message_types = tuple(
            np.dtype(np.float32) if t.kind == "f" and narrow else widened(t)
            for t in (returned if self.is_tuple else (returned,))
        )
        if self.program.reduce == "or" and any(t.kind == "f" for t in self.message_types):
            raise TypeError(f"{self.program.message} returns a float, but 'or' needs integers")

    def _identity(self) -> tuple[Any, ...]:
        reduce, given = self.program.reduce, self.program.identity
        if given is None:
            return tuple(t.type(_neutral(reduce, t)) for t in self.total_types)
        try:
            with np.errstate(all="ignore"):
                parts = tuple(t.type(x) for t, x in zip(self.total_types, given, strict=True))
            if all(p.dtype.kind == "f" or p.item() == x for p, x in zip(parts, given, strict=True)):
                return parts
        except (ValueError, OverflowError):
            pass
        raise ValueError(
            f"identity={given if len(given) > 1 else given[0]!r} does not fit what "
            f"{self.program.message} returns: {', '.join(map(str, self.total_types))}"
        )

    def _check_the_rest(self, total: Any) -> None:
        program = self.program
        values = self.value_types if len(self.value_types) > 1 else self.value_types[0]
        if isinstance(program.reduce, Function):
            returned = self._returned(program.reduce, (total, total))
            _check_fit(program.reduce, returned, total, "a message")
        for function in program.functions[1:]:
            wanted, what = {"update": (values, "a vertex"), "initial": (total, "a message")}.get(
                function.role, (np.dtype(float), "its result")
            )
            _check_fit(function, self._returned(function), wanted, what)

    def _returned(self, function: Function, types: tuple[Any, ...] | None = None) -> Any:
        """A dtype, or a tuple of them."""
        if types is None:
            scope = self.scope(function)
            if unknown := [name for name in function.required if name not in scope]:
                raise ValueError(
                    f"{function} takes {unknown[0]!r}, which is not among the names it can be "
                    f"given: {', '.join(scope) or 'none'}"
                )
            types = tuple(
                scope[name][1] if name in scope else _type_of(function.default(name))
                for name in function.names
            )
        try:
            returned = self._return_type(function, types)
        except Exception as error:  # Numba fails with KeyError and AssertionError too
            raise explain(function, error) from None
        if returned is None:
            raise TypeError(
                f"{function} must return a real number or a tuple of them, on every path"
            )
        return returned


def widened(dtype: np.dtype) -> np.dtype:
    """The 32- or 64-bit type that holds it."""
    if dtype.itemsize >= 4:
        return np.dtype(f"{dtype.kind}{min(dtype.itemsize, 8)}")
    return np.dtype(np.float32 if dtype.kind == "f" else np.int32)


def _scope(columns: Columns, pattern: str, first: int = 0) -> Scope:
    return {name: (pattern.format(at), dtype) for at, (name, dtype) in enumerate(columns, first)}


def _type_of(value: Any) -> Any:
    return tuple(map(_type_of, value)) if isinstance(value, tuple) else np.asarray(value).dtype


def _neutral(reduce: Any, dtype: np.dtype) -> Any:
    if reduce in ("sum", "or"):
        return 0
    low, high = (
        (-np.inf, np.inf) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    )
    return high if reduce == "min" else low


def _check_fit(function: Function, returned: Any, wanted: Any, what: str) -> None:
    have, need = (t if isinstance(t, tuple) else (t,) for t in (returned, wanted))
    if isinstance(returned, tuple) != isinstance(wanted, tuple) or len(have) != len(need):
        have_text, need_text = (
            f"a tuple of {len(t)}" if isinstance(t, tuple) else "one number"
            for t in (returned, wanted)
        )
        raise TypeError(f"{function} returns {have_text}, but {what} is {need_text}")
    for one, other in zip(have, need, strict=True):
        if one.kind == "f" and other.kind != "f":
            raise TypeError(
                f"{function} returns a float where {what} holds {other}; use floats throughout, "
                "or convert with int()"
            )
