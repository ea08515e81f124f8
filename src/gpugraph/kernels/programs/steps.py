"""The steps that a sweep kernel calls, written out for one program and one set of types.

Numba cannot loop over a tuple of mixed types, so the lines that would are generated. Values,
messages and sums are all tuples here, which lets one kernel serve any number of fields. No text
of the user's enters the source: only positions do.
"""

from __future__ import annotations

import types
import zlib
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from gpugraph.kernels.primitives import hashing
from gpugraph.kernels.primitives.types import Flag, Integer
from gpugraph.kernels.programs.binding import IS_SOURCE, Binding, Inputs, Program, ValueType
from gpugraph.kernels.programs.functions import Function
from gpugraph.kernels.programs.types import FieldArrays, Fields, FlatData, Sums
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit.closures import KeyedByName

if TYPE_CHECKING:
    from gpugraph.runtime.jit.arena import Arena

Compiled = TypeVar("Compiled")

# `Steps` declares and describes each of these. `Binding` refers to their variables by name.
_SOURCE = """
def load_vertex(data, vertex): return {load_vertex}
def load_edge(data, entry): return {load_edge}
def load_sent(arrays, index): return {load_sent}
def store_sent(arrays, index, fields): {store_sent}
def load_total(arrays, index): return {load_total}
def store_total(arrays, index, fields): {store_total}
def load_sums(array, start): return {load_sums}
def in_sweep(data, sweep): return {in_sweep}
def draw(seed, stream, sweep, number):
    key = mixed(mixed(mixed(seed) + uint64(stream + 1)) + uint64(int64(sweep) + 2))
    return (mixed(key + uint64(number) * uint64({odd})) >> uint64(11)) * 2.0**-53
def is_source(current): return {is_source}
def is_silent(sent): return {is_silent}
def send(data, current, changed):
    {silence}
    {send}
def receive(data, sums, sent, edge, target):
    {ignore_silence}
    {receive}
def combine(a, b): {combine}
def update_vertex(data, sums, vertex, old, total):
    current = old
    {initial}
    new = {update}
    current = {updated_columns}
    if not ({changed}):
        return False, old
    {store_values}
    return True, current
def add_to_sums(data, partial_sums, changed, old, current): return {add_to_sums}
def is_finished(data, sums): return sums[0] == 0 or {stop}
"""
# Whether field {0} has changed, unless the program says. A NaN that stays is no change.
_DIFFERS = "(current[{0}] != old[{0}] and (current[{0}] == current[{0}] or old[{0}] == old[{0}]))"
_SILENT_BITS = {4: 0x7FE1_5EAF, 8: 0x7FFE_15EA_F5ED_0000}  # NaNs that no arithmetic gives, by width
_ODD = 0x1E37_79B9_7F4A_7C15  # spreads consecutive numbers over 64 bits
_OPERATORS = {"sum": "+", "or": "|", "min": "<", "max": ">"}

if TYPE_CHECKING:

    class _Module:
        """Stands in for ModuleType, of which mypy would accept any member, however misspelt."""

        def __init__(self, name: str) -> None:
            self.__name__ = name

else:
    _Module = types.ModuleType


class Steps(KeyedByName, _Module):
    """A program compiled for one device and one set of types, as the functions that kernels call.

    It is a module, because Numba resolves a module's members while compiling, and inlines them. So
    to a kernel, its attributes are constants.
    """

    # Each device adds its own, for the logic that they share in `streamed`.
    set_bit: Callable[[Array, Integer], None]

    if TYPE_CHECKING:  # these are generated from _SOURCE

        def load_vertex(self, data: FlatData, vertex: Integer) -> Fields:
            """A vertex's columns: its values, and then its vertex data."""

        def load_edge(self, data: FlatData, entry: Integer) -> Fields: ...
        def load_sent(self, arrays: FieldArrays, index: Integer) -> Fields: ...
        def store_sent(self, arrays: FieldArrays, index: Integer, fields: Fields) -> None: ...
        def load_total(self, arrays: FieldArrays, index: Integer) -> Fields: ...
        def store_total(self, arrays: FieldArrays, index: Integer, fields: Fields) -> None: ...
        def load_sums(self, array: Array, start: Integer) -> Sums: ...

        def in_sweep(self, data: FlatData, sweep: Integer) -> FlatData:
            """The data, as the functions take it in that sweep."""

        def is_source(self, current: Fields) -> bool:
            """Whether a vertex with these columns counts as changed before the first sweep."""

        def is_silent(self, sent: Fields) -> bool:
            """Whether this is what a vertex sends, in an active program, if it has not changed."""

        def send(self, data: FlatData, current: Fields, changed: Flag) -> Fields:
            """What a vertex with the columns `current` sends along its edges."""

        def receive(
            self, data: FlatData, sums: Sums, sent: Fields, edge: Fields, target: Integer
        ) -> Fields:
            """The message along an edge with those columns, given what its source sent."""

        def combine(self, a: Fields, b: Fields) -> Fields:
            """The reduction of two messages or totals."""

        def update_vertex(
            self, data: FlatData, sums: Sums, vertex: Integer, old: Fields, total: Fields
        ) -> tuple[bool, Fields]:
            """Store the new values if they count as a change. Return that, and the columns."""

        def add_to_sums(
            self, data: FlatData, partial_sums: Sums, changed: Flag, old: Fields, current: Fields
        ) -> Sums:
            """`partial_sums` with one more vertex's terms added."""

        def is_finished(self, data: FlatData, sums: Sums) -> bool:
            """Whether no vertex has changed, or the program's stopping rule holds."""

    def __init__(self, program: Program, inputs: Inputs) -> None:
        super().__init__("steps")
        self._arena = None if program.built_in else self._new_arena()
        self.binding = binding = Binding(program, inputs, self._return_type)
        self.identity: Fields = binding.identity
        self.sum_count = 1 + len(program.sums)
        self.zero_sums: Sums = (0.0,) * self.sum_count
        self.sent_bytes = itemsize(*binding.sent_types)  # for each vertex
        # Of what is sent. With two, a sweep reads one and writes the other. With one, it sees fresh
        # values; but several fields could then be seen half written, so those always have two.
        is_fresh = program.fresh and not program.active
        self.buffers = 1 if is_fresh and len(binding.sent_types) == 1 else 2
        self.is_active = program.active
        self.reads_target = bool(binding.target_columns)
        self.message_waits = binding.message_waits
        self.updates_all = binding.updates_all

        self._kernels: dict[Callable[..., Any], Any] = {}
        self._globals: dict[str, Any] = {"__name__": __name__, "mixed": self._jit(hashing.mixed)}
        for dtype in (np.int32, np.int64, np.uint32, np.uint64, np.float32, np.float64):
            self._globals[dtype.__name__] = dtype
        lines = self._reduction_lines() | self._message_lines() | self._vertex_lines()
        source = _SOURCE.format(**lines, **self._silence_lines(), odd=_ODD)
        self._define(source)
        # `is_finished` as plain Python, which spares ranks a launch. A user's rule is only known to
        # mean the same when it is compiled.
        self.is_finished_on_host: Callable[[FlatData, Sums], bool] | None = None
        if program.built_in or not program.stop:
            stop = self._call(program.stop, is_compiled=False) if program.stop else "False"
            self.is_finished_on_host = eval(
                f"lambda data, sums: sums[0] == 0 or {stop}", self._globals
            )

        # The name keys the disk cache, which knows nothing of the module that defines the program.
        functions = [program.reduce, *program.functions]
        code = "".join(one.fingerprint() for one in functions if isinstance(one, Function))
        digest = zlib.crc32(f"{source}{code}{self.buffers}".encode())
        self.__name__ = f"steps_{digest:08x}"

    def kernel(self, make: Callable[[Self], Compiled]) -> Compiled:
        """The kernel `make(self)`, which closes over these steps. It is made only once."""
        if make not in self._kernels:
            self._kernels[make] = self._own(make(self))
        return self._kernels[make]

    def with_sweep(self, data: FlatData, sweep: int) -> FlatData:
        """`in_sweep` for the host, where a kernel runs only a part of one sweep."""
        return (*data, np.int64(sweep)) if self.binding.reads_sweep else data

    def free(self) -> None:
        """Give back the memory of a user's program, which cannot run again."""
        if self._arena is not None:
            self._arena.free(self)
            self._globals.clear()
            name = self.__name__
            vars(self).clear()  # Numba's caches of types still refer to this module
            self.__name__ = name

    def _own(self, function: Compiled) -> Compiled:
        return function if self._arena is None else self._arena.adopt(function)

    def _jit(self, function: Callable[..., Any]) -> Any:
        """The function, as this device's kernels can call and inline it."""
        return self._own(self._inline(function))

    def _inline(self, function: Callable[..., Any]) -> Any:
        raise NotImplementedError

    def _new_arena(self) -> Arena:
        raise NotImplementedError

    def _compile(self, function: Any, argument_types: tuple[Any, ...]) -> Any:
        """Compile a function from `_jit` for Numba's types, and return the type of its result."""
        raise NotImplementedError

    def _define(self, source: str, **names: Any) -> None:
        """Add the functions in `source`, which can call earlier ones and read `names`."""
        self._globals.update(names)
        defined: dict[str, Any] = {}
        exec(source, self._globals, defined)
        for name, function in defined.items():
            self._globals[name] = vars(self)[name] = self._jit(function)

    def _return_type(
        self, function: Function, argument_types: tuple[ValueType, ...]
    ) -> ValueType | None:
        # A built-in program never comes here, and so can run without importing Numba.
        from gpugraph.kernels.programs.numba_types import from_numba, to_numba

        compiled = function.compiled(self._jit)
        return from_numba(self._compile(compiled, tuple(map(to_numba, argument_types))))

    # The rest returns pieces of source.

    def _name_for(self, value: Any) -> str:
        """A new global, by which the source can refer to `value`."""
        name = f"given_{len(self._globals)}"
        self._globals[name] = value
        return name

    def _call(
        self, function: Function, overrides: dict[str, str] | None = None, is_compiled: bool = True
    ) -> str:
        """A call of the program's function. `overrides` replace its scope's expressions."""
        given = {name: one.expression for name, one in self.binding.scope(function).items()}
        given |= overrides or {}
        arguments = [
            given.get(name) or self._name_for(function.default(name)) for name in function.names
        ]
        callee = function.compiled(self._jit if is_compiled else lambda plain: plain)
        return f"{self._name_for(callee)}({', '.join(arguments)})"

    def _cast_result(self, dtypes: Iterable[np.dtype]) -> str:
        """A tuple of these types, from a `result` that has the shape of the user's messages."""
        field = "result[{}]" if self.binding.message_is_tuple else "result"
        return tuple_of(f"{dtype}({field.format(k)})" for k, dtype in enumerate(dtypes))

    def _reduction_lines(self) -> dict[str, str]:
        reduce = self.binding.program.reduce
        dtypes = self.binding.total_types
        if isinstance(reduce, Function):
            arguments = "a, b" if self.binding.message_is_tuple else "a[0], b[0]"
            call = f"{self._name_for(reduce.compiled(self._jit))}({arguments})"
            combine = f"result = {call}; return {self._cast_result(dtypes)}"
        elif reduce in ("min", "max"):
            operator = _OPERATORS[reduce]
            test = f"b {operator} a" if len(dtypes) > 1 else f"b[0] {operator} a[0]"
            combine = f"return b if {test} else a"
        else:
            operator = _OPERATORS[reduce]
            fields = (f"{dtype}(a[{k}] {operator} b[{k}])" for k, dtype in enumerate(dtypes))
            combine = f"return {tuple_of(fields)}"
        return {"combine": combine, "load_total": _load(dtypes), "store_total": _store(dtypes)}

    def _message_lines(self) -> dict[str, str]:
        binding = self.binding
        message = binding.program.message
        if binding.sends_messages:
            send = f"result = {self._call(message)}; return {self._cast_result(binding.sent_types)}"
            fields = (f"{dtype}(sent[{k}])" for k, dtype in enumerate(binding.total_types))
            receive = f"return {tuple_of(fields)}"
        else:
            columns = [f"current[{column}]" for column in binding.sent_columns]
            send = f"return {tuple_of(columns + ['int32(1)'] * binding.sends_flag)}"
            names = [binding.vertex_columns[column][0] for column in binding.sent_columns]
            call = self._call(message, {name: f"sent[{k}]" for k, name in enumerate(names)})
            receive = f"result = {call}; return {self._cast_result(binding.total_types)}"
        return {
            "send": send,
            "receive": receive,
            "load_edge": tuple_of(f"data[{k}][entry]" for k in binding.edge_columns),
            "load_sent": _load(binding.sent_types),
            "store_sent": _store(binding.sent_types),
        }

    def _silence_lines(self) -> dict[str, str]:
        """How the vertices of an active program that have not changed send nothing."""
        binding = self.binding
        if not binding.program.active:
            return dict.fromkeys(("silence", "ignore_silence"), "pass") | {
                "is_source": "True",
                "is_silent": "False",
            }
        identity = self._name_for(self.identity)
        first = binding.sent_types[0]
        silent = [f"{dtype}(0)" for dtype in binding.sent_types]
        if binding.sends_messages:
            silent = [f"{dtype}({identity}[{k}])" for k, dtype in enumerate(binding.sent_types)]
            is_silent = f"sent == {tuple_of(silent)}"
        elif binding.sends_flag:
            is_silent = f"sent[{len(silent) - 1}] == 0"
        else:
            integer, bits = f"int{8 * first.itemsize}", _SILENT_BITS[first.itemsize]
            silent[0] = f"{integer}({bits}).view({first})"
            is_silent = f"{first}(sent[0]).view({integer}) == {bits}"
        return {
            "is_source": f"current[{binding.place_of(IS_SOURCE)}] != 0",
            "is_silent": is_silent,
            "silence": f"if not changed: return {tuple_of(silent)}",
            "ignore_silence": (
                "pass" if binding.sends_messages else f"if is_silent(sent): return {identity}"
            ),
        }

    def _vertex_lines(self) -> dict[str, str]:
        program = self.binding.program
        value_types = self.binding.value_types
        columns = range(len(self.binding.vertex_columns))
        values = range(len(value_types))  # the first of the columns

        initial = "pass"
        if program.initial:
            start = self._cast_result(self.binding.total_types)
            initial = f"result = {self._call(program.initial)}; total = combine({start}, total)"
        new = "new[{}]" if len(values) > 1 else "new"
        updated = (
            f"{value_types[k]}({new.format(k)})" if k in values else f"old[{k}]" for k in columns
        )
        differs = " or ".join(map(_DIFFERS.format, values))
        terms = ["changed", *(self._call(function) for _, function in program.sums)]
        added = (f"partial_sums[{k}] + float64({term})" for k, term in enumerate(terms))
        items = [f"data[{k}]" for k in range(self.binding.data_length)]
        return {
            "in_sweep": tuple_of([*items, "int64(sweep)"]) if self.binding.reads_sweep else "data",
            "load_vertex": tuple_of(f"data[{k}][vertex]" for k in columns),
            "load_sums": tuple_of(f"array[start + {k}]" for k in range(self.sum_count)),
            "initial": initial,
            "update": self._call(program.update),
            "updated_columns": tuple_of(updated),
            "changed": self._call(program.changed) if program.changed else differs,
            "store_values": "; ".join(f"data[{k}][vertex] = current[{k}]" for k in values),
            "add_to_sums": tuple_of(added),
            "stop": f"{self._call(program.stop)} != 0" if program.stop else "False",
        }


def tuple_of(expressions: Iterable[str]) -> str:
    """The source of a tuple of these expressions, even if there is only one or none."""
    return f"({''.join(f'{one}, ' for one in expressions)})"


def _load(dtypes: tuple[np.dtype, ...]) -> str:
    return tuple_of(f"arrays[{k}][index]" for k in range(len(dtypes)))


def _store(dtypes: tuple[np.dtype, ...]) -> str:
    return "; ".join(f"arrays[{k}][index] = fields[{k}]" for k in range(len(dtypes)))
