"""Matching a program's argument names to its data, and working out and checking its types."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gpugraph.kernels.programs.functions import Function, compile_error

REDUCTIONS = ("min", "max", "sum", "or")
TARGET = "target_"  # before the name of a vertex column, in a message's argument

# Inputs that the engines add. No argument can have such a name.
SEED = "#seed"  # a uint64 parameter, if any function takes `random`
VERTEX_NUMBER = "#vertex"  # vertex data that keys a vertex's draws
EDGE_NUMBER = "#edge"  # edge data that keys a message's draws
IS_SOURCE = "#is_source"  # vertex data of an active program: whether it sends in the first sweep

Columns: TypeAlias = tuple[tuple[str, np.dtype], ...]  # each one's name and dtype
# The type of a number or of a tuple of numbers: a dtype, or a tuple of them.
ValueType: TypeAlias = np.dtype | tuple[np.dtype, ...]
# Compiles a function for these arguments. It gives None unless the result has a `ValueType`.
ReturnType: TypeAlias = Callable[[Function, tuple[ValueType, ...]], ValueType | None]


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
    active: bool
    direction: str
    built_in: bool = False  # unchecked, with messages of the first value's type, and cached on disk

    @property
    def functions(self) -> list[Function]:
        """The functions whose arguments go by name, which are all but `reduce`."""
        optional = filter(None, (self.initial, self.changed, self.stop))
        return [self.message, self.update, *optional, *(function for _, function in self.sums)]

    @property
    def names(self) -> set[str]:
        """The names of all the arguments that those functions take."""
        return {name for function in self.functions for name in function.names}

    def askers(self, name: str) -> list[Function]:
        """The functions that take `name`, and have no default for it."""
        return [function for function in self.functions if name in function.required]


class Inputs(NamedTuple):
    """The names and dtypes of what `FlatData` holds, in its order."""

    values: Columns
    vertex_data: Columns
    edge_data: Columns
    parameters: Columns


class Argument(NamedTuple):
    """Something that a program's function can ask for by name."""

    expression: str  # which gives it, in the source that `steps` generates
    type: ValueType


Scope: TypeAlias = dict[str, Argument]


class Binding:
    """A program together with its inputs, and the types that follow from them.

    It raises a short error if a function asks for an unknown name, or has the wrong type.
    """

    def __init__(self, program: Program, inputs: Inputs, return_type: ReturnType) -> None:
        self.program = program
        self.inputs = inputs
        self._return_type = return_type
        self.vertex_columns = inputs.values + inputs.vertex_data
        self.value_types = tuple(dtype for _, dtype in inputs.values)

        first_edge_column = len(self.vertex_columns)
        first_parameter = first_edge_column + len(inputs.edge_data)
        self.edge_columns = range(first_edge_column, first_parameter)  # in `FlatData`
        old_values = tuple((f"old_{name}", dtype) for name, dtype in inputs.values)
        sums = tuple((name, np.dtype(float)) for name, _ in program.sums)
        self._vertex = _scope(self.vertex_columns, "current[{}]")
        self._old = _scope(old_values, "old[{}]")
        self._edge = _scope(inputs.edge_data, "edge[{}]")
        self._parameters = _scope(inputs.parameters, "data[{}]", first_parameter)
        self._sums = _scope(sums, "sums[{}]", 1)  # the first counts the changes
        self._incoming: Scope = {}  # until the type of a message is known
        self._given = self._vertex | self._old | self._edge | self._parameters | self._sums

        # After the inputs, `FlatData` has these vertex columns again, and then the sweep's number.
        first_target = first_parameter + len(inputs.parameters)
        targets = {
            place: (TARGET + name, dtype)
            for place, (name, dtype) in enumerate(self.vertex_columns)
            if self._asks(program.message, TARGET + name)
        }
        self.target_columns = list(targets)
        self._target = _scope(tuple(targets.values()), "data[{}][target]", first_target)
        self.data_length = first_target + len(targets)
        self.reads_sweep = any(map(self._depends_on_sweep, program.functions))

        self.message_is_tuple = False
        self.message_types = self.value_types[:1]
        if not program.built_in:
            self._infer_message_types()
        self.total_types = self.message_types
        if program.reduce == "sum":  # in 64 bits: a hub's float32 sum would lose most of its digits
            self.total_types = tuple(np.dtype(f"{dtype.kind}8") for dtype in self.message_types)
        if self.message_is_tuple:
            self._incoming["incoming"] = Argument("total", self.total_types)
        else:
            self._incoming["incoming"] = Argument("total[0]", self.total_types[0])
        self.identity = self._identity()
        if not program.built_in:
            self._check_results()

        # A message that depends on its source alone is worked out once, and sent as it is.
        # Otherwise a vertex sends the columns that the message reads, and at least one.
        names = program.message.names
        reads_edge = any(name in self._edge for name in names)
        # Such a message must wait until every vertex has been updated.
        self.message_waits = bool(targets) or any(name in self._sums for name in names)
        varies = self._depends_on_sweep(program.message) or program.message.draws_at_random
        self.sends_messages = not (reads_edge or self.message_waits or varies)
        read = [place for place, (name, _) in enumerate(self.vertex_columns) if name in names]
        self.sent_columns = read or [0]
        column_types = tuple(self.vertex_columns[place][1] for place in self.sent_columns)
        self.sent_types = self.message_types if self.sends_messages else column_types
        # A vertex that is not active sends the identity, or else a special NaN, or else a flag.
        self.sends_flag = program.active and not self.sends_messages and column_types[0].kind != "f"
        if self.sends_flag:
            self.sent_types += (np.dtype(np.int32),)

        # Otherwise, a vertex that had no message and did not change will stay so until it gets one.
        of_vertex = filter(None, (program.update, program.initial, program.changed))
        self.updates_all = bool(program.sums) or any(
            self._depends_on_sweep(function) or function.draws_at_random for function in of_vertex
        )

    def place_of(self, name: str) -> int:
        """Where a vertex's column is among them all."""
        return [other for other, _ in self.vertex_columns].index(name)

    def scope(self, function: Function) -> Scope:
        """The arguments that `function` may take, given its role."""
        everywhere = self._sums | self._parameters
        return (
            self._sweep_scope(function)
            | {
                "message": self._vertex | self._target | self._edge | everywhere,
                "initial": self._vertex | everywhere,
                "update": self._vertex | self._incoming | everywhere,
                "changed": self._vertex | self._old | everywhere,
                "sum": self._vertex | self._old | self._parameters,
                "stop": everywhere,
            }[function.role]
        )

    def _asks(self, function: Function, name: str) -> bool:
        """Whether it takes one of the engine's names. A default, or the user's data, hides that."""
        return name in function.required and name not in self._given

    def _depends_on_sweep(self, function: Function) -> bool:
        return bool(self._sweep_scope(function))

    def _sweep_scope(self, function: Function) -> Scope:
        """Whichever of `sweep` and `random` the function takes."""
        sweep = f"data[{self.data_length}]"
        scope = {}
        if self._asks(function, "sweep"):
            scope["sweep"] = Argument(sweep, np.dtype(np.int64))
        if self._asks(function, "random"):
            key = EDGE_NUMBER if function.role == "message" else VERTEX_NUMBER
            number = "0" if function.role == "stop" else self._given[key].expression
            stream = [id(one) for one in self.program.functions].index(id(function))
            draw = f"draw({self._given[SEED].expression}, {stream}, {sweep}, {number})"
            scope["random"] = Argument(draw, np.dtype(float))
        return scope

    def _infer_message_types(self) -> None:
        returned = self._result_type(self.program.message)
        self.message_is_tuple = isinstance(returned, tuple)
        float_types = {dtype for dtype in self.value_types if dtype.kind == "f"}
        is_single = float_types == {np.dtype(np.float32)}  # then float messages are float32 too
        self.message_types = tuple(
            np.dtype(np.float32) if dtype.kind == "f" and is_single else widened(dtype)
            for dtype in _as_tuple(returned)
        )
        if self.program.reduce == "or" and any(dtype.kind == "f" for dtype in self.message_types):
            raise TypeError(f"{self.program.message} returns a float, but 'or' needs integers")

    def _identity(self) -> tuple[np.generic, ...]:
        """The total of no messages, in the totals' types."""
        reduce, given = self.program.reduce, self.program.identity
        if given is None:
            return tuple(dtype.type(_identity_of(reduce, dtype)) for dtype in self.total_types)
        try:
            with np.errstate(all="ignore"):
                typed = zip(self.total_types, given, strict=True)
                fields = tuple(dtype.type(number) for dtype, number in typed)
            pairs = zip(fields, given, strict=True)
            if all(field.dtype.kind == "f" or field.item() == number for field, number in pairs):
                return fields
        except (ValueError, OverflowError):
            pass
        raise ValueError(
            f"identity={given if len(given) > 1 else given[0]!r} does not fit what "
            f"{self.program.message} returns: {', '.join(map(str, self.total_types))}"
        )

    def _check_results(self) -> None:
        """Check that what each function returns fits where it goes. `message` sets the types."""
        program = self.program
        total = self._incoming["incoming"].type
        values = self.value_types if len(self.value_types) > 1 else self.value_types[0]
        if isinstance(program.reduce, Function):
            returned = self._compiled_type(program.reduce, (total, total))
            _check_fit(program.reduce, returned, total, "a message")
        for function in program.functions:
            if function.role == "update":
                _check_fit(function, self._result_type(function), values, "a vertex")
            elif function.role == "initial":
                _check_fit(function, self._result_type(function), total, "a message")
            elif function.role != "message":
                _check_fit(function, self._result_type(function), np.dtype(float), "its result")

    def _result_type(self, function: Function) -> ValueType:
        """What a function returns, given the arguments that it names."""
        scope = self.scope(function)
        if unknown := [name for name in function.required if name not in scope]:
            raise ValueError(
                f"{function} takes {unknown[0]!r}, which is not among the names it can be "
                f"given: {', '.join(filter(str.isidentifier, scope)) or 'none'}"
            )
        argument_types = tuple(
            scope[name].type if name in scope else _type_of(function.default(name))
            for name in function.names
        )
        return self._compiled_type(function, argument_types)

    def _compiled_type(
        self, function: Function, argument_types: tuple[ValueType, ...]
    ) -> ValueType:
        """What a function returns, given arguments of these types."""
        try:
            returned = self._return_type(function, argument_types)
        except Exception as error:  # Numba fails with KeyError and AssertionError too
            raise compile_error(function, error) from None
        if returned is None:
            raise TypeError(
                f"{function} must return a real number or a tuple of them, on every path"
            )
        return returned


def widened(dtype: np.dtype) -> np.dtype:
    """The 32- or 64-bit type in which a program holds numbers of this dtype."""
    if dtype.itemsize >= 4:
        return np.dtype(f"{dtype.kind}{min(dtype.itemsize, 8)}")
    return np.dtype(np.float32 if dtype.kind == "f" else np.int32)


def _scope(columns: Columns, expression: str, first: int = 0) -> Scope:
    """An argument for each column. `expression` has a {} for its place, counted from `first`."""
    return {
        name: Argument(expression.format(place), dtype)
        for place, (name, dtype) in enumerate(columns, first)
    }


def _type_of(value: Any) -> Any:
    """The dtype of a number, or a tuple like `value` with those of its numbers."""
    return tuple(map(_type_of, value)) if isinstance(value, tuple) else np.asarray(value).dtype


def _as_tuple(value_type: ValueType) -> tuple[np.dtype, ...]:
    return value_type if isinstance(value_type, tuple) else (value_type,)


def _identity_of(reduce: str | Function, dtype: np.dtype) -> float:
    """The number that changes nothing, for one of the REDUCTIONS."""
    if reduce in ("sum", "or"):
        return 0
    if dtype.kind == "f":
        return np.inf if reduce == "min" else -np.inf
    return np.iinfo(dtype).max if reduce == "min" else np.iinfo(dtype).min


def _check_fit(function: Function, returned: ValueType, wanted: ValueType, what: str) -> None:
    if _shape_of(returned) != _shape_of(wanted):
        raise TypeError(
            f"{function} returns {_shape_of(returned)}, but {what} is {_shape_of(wanted)}"
        )
    for given, needed in zip(_as_tuple(returned), _as_tuple(wanted), strict=True):
        if given.kind == "f" and needed.kind != "f":
            raise TypeError(
                f"{function} returns a float where {what} holds {needed}; use floats throughout, "
                "or convert with int()"
            )


def _shape_of(value_type: ValueType) -> str:
    return f"a tuple of {len(value_type)}" if isinstance(value_type, tuple) else "one number"
