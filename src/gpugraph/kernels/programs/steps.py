"""The steps that a sweep kernel calls, written out for one program and one set of types.

Numba cannot loop over a tuple of mixed types, so the lines that would are generated. Values,
messages and sums are all tuples here, which lets one kernel serve any number of fields. No text
of the user's enters the source: only positions do.
"""

from __future__ import annotations

import types
import zlib
from collections.abc import Callable, Iterable
from typing import Any

import numba
import numpy as np

from gpugraph.kernels.programs.binding import Binding, Inputs, Program
from gpugraph.kernels.programs.functions import Function

_SOURCE = """
def load_vertex(data, vertex): return {load_vertex}
def load_sent(arrays, at): return {load_sent}
def store_sent(arrays, at, parts): {store_sent}
def load_total(arrays, at): return {load_total}
def store_total(arrays, at, parts): {store_total}
def load_sums(array, at): return {load_sums}
def combine(a, b): {combine}
def send(data, own): {send}
def receive(data, sums, sent, edge): {receive}
def count(data, tally, changed, old, own): return {count}
def is_finished(data, sums): return sums[0] == 0 or {stop}
def advance(data, sums, vertex, old, total):
    own = old
    {initial}
    new = {update}
    own = {own}
    if not ({changed}):
        return False, old
    {store_values}
    return True, own
"""
_OPERATORS = {"sum": "+", "or": "|", "min": "<", "max": ">"}


class Steps(types.ModuleType):
    """A module, because Numba resolves a module's members while compiling, and inlines them.

    `send` gives what a vertex shows its neighbours, and `receive` turns that into one edge's
    message. `advance` updates a vertex. `count` adds it to a tally, whose slot 0 counts changes.
    """

    def __init__(self, program: Program, inputs: Inputs) -> None:
        super().__init__("steps")
        self.binding = binding = Binding(program, inputs, self._return_type)
        self._source, self._kernels = "", dict[Any, Any]()
        # Several fields could be seen half written, so those always wait for the sweep's end.
        self.halves = 1 if program.fresh and len(binding.sent_types) == 1 else 2
        self.identity, self.no_sums = binding.identity, (0.0,) * (1 + len(program.sums))
        self.sum_count = len(self.no_sums)
        self._scope: dict[str, Any] = {"__name__": __name__}
        for dtype in (np.int32, np.int64, np.uint32, np.uint64, np.float32, np.float64):
            self._scope[dtype.__name__] = dtype
        self.define(_SOURCE.format(**self._reduction(), **self._messages(), **self._vertex()))
        # The name keys the disk cache, which knows nothing of the module that defines the program.
        functions = "".join(function.fingerprint() for function in program.functions)
        digest = zlib.crc32(f"{self._source}{functions}{self.halves}".encode())
        self.__name__ = f"steps_{digest:08x}"

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (self.__name__,)  # Numba pickles a kernel's closure to key its disk cache

    def __getattr__(self, name: str) -> Any:  # tells mypy that `define` adds members
        raise AttributeError(name)

    def kernel(self, make: Callable[[Any], Any]) -> Any:
        if make not in self._kernels:
            self._kernels[make] = make(self)
        return self._kernels[make]

    def define(self, source: str, **names: Any) -> None:
        """Add the functions in `source`, which can call earlier ones and read `names`."""
        self._source += source
        self._scope.update(names)
        defined: dict[str, Any] = {}
        exec(source, self._scope, defined)
        for name, function in defined.items():
            self._scope[name] = vars(self)[name] = self._jit(function)

    def named(self, entry: Any) -> Any:
        """Gives a kernel that closes over these steps a cache file of its own."""
        entry.__name__ = f"{entry.__name__}_{self.__name__}"
        return entry

    def _jit(self, function: Callable[..., Any]) -> Any:
        raise NotImplementedError

    def _compile(self, function: Any, argument_types: tuple[Any, ...]) -> Any:
        """Returns Numba's type of the result."""
        raise NotImplementedError

    def _return_type(self, function: Function, dtypes: tuple[Any, ...]) -> Any:
        compiled = function.compiled(self._jit)
        return _as_dtype(self._compile(compiled, tuple(map(_as_numba, dtypes))))

    def _constant(self, value: Any) -> str:
        name = f"given_{len(self._scope)}"
        self._scope[name] = value
        return name

    def _call(self, function: Function, **expressions: str) -> str:
        given = {name: text for name, (text, _) in self.binding.scope(function).items()}
        given |= expressions
        arguments = (given.get(n) or self._constant(function.default(n)) for n in function.names)
        listed = ", ".join(arguments)
        return f"{self._constant(function.compiled(self._jit))}({listed})"

    def _as_message(self, dtypes: Iterable[np.dtype]) -> str:
        """Casts `result`, which a user's function returned in a message's shape."""
        part = "result[{}]" if self.binding.is_tuple else "result"
        return each(f"{dtype}({part.format(at)})" for at, dtype in enumerate(dtypes))

    def _reduction(self) -> dict[str, str]:
        reduce, totals = self.binding.program.reduce, self.binding.total_types
        if isinstance(reduce, Function):
            arguments = "a, b" if self.binding.is_tuple else "a[0], b[0]"
            call = f"{self._constant(reduce.compiled(self._jit))}({arguments})"
            combine = f"result = {call}; return {self._as_message(totals)}"
        elif reduce in ("min", "max"):
            operator = _OPERATORS[reduce]
            test = f"b {operator} a" if len(totals) > 1 else f"b[0] {operator} a[0]"
            combine = f"return b if {test} else a"
        else:
            parts = (f"{t}(a[{at}] {_OPERATORS[reduce]} b[{at}])" for at, t in enumerate(totals))
            combine = f"return {each(parts)}"
        return {"combine": combine, "load_total": _load(totals), "store_total": _store(totals)}

    def _messages(self) -> dict[str, str]:
        binding, message = self.binding, self.binding.program.message
        if binding.sends_messages:
            send = f"result = {self._call(message)}; return {self._as_message(binding.sent_types)}"
            parts = (f"{dtype}(sent[{at}])" for at, dtype in enumerate(binding.total_types))
            receive = f"return {each(parts)}"
        else:
            send = f"return {each(f'own[{column}]' for column in binding.sent_columns)}"
            names = [binding.vertex_columns[column][0] for column in binding.sent_columns]
            call = self._call(message, **{name: f"sent[{at}]" for at, name in enumerate(names)})
            receive = f"result = {call}; return {self._as_message(binding.total_types)}"
        sent = binding.sent_types
        return {
            "send": send,
            "receive": receive,
            "load_sent": _load(sent),
            "store_sent": _store(sent),
        }

    def _vertex(self) -> dict[str, str]:
        program, values = self.binding.program, self.binding.value_types
        columns, fields = range(len(self.binding.vertex_columns)), range(len(values))
        new = "new[{}]" if len(values) > 1 else "new"
        differs = "(own[{0}] != old[{0}] and (own[{0}] == own[{0}] or old[{0}] == old[{0}]))"
        terms = ["changed", *(self._call(function) for _, function in program.sums)]
        initial = "pass"
        if program.initial:
            start = self._as_message(self.binding.total_types)
            initial = f"result = {self._call(program.initial)}; total = combine({start}, total)"
        return {
            "load_vertex": each(f"data[{at}][vertex]" for at in columns),
            "store_values": "; ".join(f"data[{at}][vertex] = own[{at}]" for at in fields),
            "load_sums": each(f"array[at + {slot}]" for slot in range(self.sum_count)),
            "count": each(f"tally[{slot}] + float64({term})" for slot, term in enumerate(terms)),
            "stop": f"{self._call(program.stop)} != 0" if program.stop else "False",
            "initial": initial,
            "update": self._call(program.update),
            "own": each(
                f"{values[at]}({new.format(at)})" if at in fields else f"old[{at}]"
                for at in columns
            ),
            "changed": self._call(program.changed)
            if program.changed
            else " or ".join(map(differs.format, fields)),
        }


def each(expressions: Iterable[str]) -> str:
    return f"({', '.join(expressions)},)"


def _load(dtypes: tuple[np.dtype, ...]) -> str:
    return each(f"arrays[{field}][at]" for field in range(len(dtypes)))


def _store(dtypes: tuple[np.dtype, ...]) -> str:
    return "; ".join(f"arrays[{field}][at] = parts[{field}]" for field in range(len(dtypes)))


def _as_numba(dtype: Any) -> Any:
    if isinstance(dtype, tuple):
        return numba.types.Tuple(list(map(_as_numba, dtype)))
    return numba.from_dtype(dtype)


def _as_dtype(returned: Any, nested: bool = False) -> Any:
    """None unless it is a real number or a flat tuple of them."""
    returned = numba.types.unliteral(returned)
    if isinstance(returned, numba.types.BaseTuple) and not nested:
        parts = tuple(_as_dtype(part, nested=True) for part in returned)
        return parts if parts and all(part is not None for part in parts) else None
    is_real = isinstance(returned, numba.types.Integer | numba.types.Float | numba.types.Boolean)
    return np.dtype(str(returned)) if is_real else None
