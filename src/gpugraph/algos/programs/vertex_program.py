"""Vertex programs: a graph algorithm as a few plain functions, compiled for the GPU or the CPU.

In each sweep every edge carries a message, the messages to a vertex are reduced to one, and the
vertex updates its value (Khorasani et al., CuSha, HPDC 2014). `sweeps` runs them; this file
and `user_data` check what the user gives.
"""

from __future__ import annotations

import numbers
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.programs.data import Column, SweepResult, copy_on, weight_column
from gpugraph.algos.programs.engines import Engine
from gpugraph.algos.programs.result import Result
from gpugraph.algos.programs.sweeps import sweep
from gpugraph.algos.programs.user_data import checked_data
from gpugraph.algos.runner import run_driver
from gpugraph.algos.weights import graph_weights
from gpugraph.graph.arguments import (
    DIRECTIONS,
    Seed,
    check_choice,
    check_flag,
    check_progress,
    check_whole_number,
    checked_rows,
)
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.kernels.programs.binding import IS_SOURCE, REDUCTIONS, Program
from gpugraph.kernels.programs.functions import freeze

__all__ = ["VertexProgram", "run"]

_MIN_DEFAULT_SWEEPS = 1000  # for programs that settle gradually, however few the vertices

BUILT_IN: dict[str, Program] = {}  # the library's own programs, by their message function's name


@dataclass(frozen=True, eq=False, repr=False)
class VertexProgram:
    """A graph algorithm for `run`. Each function asks for what it needs by its argument names.

    The names are ``value`` (or your own fields), ``vertex``, ``out_degree``, ``in_degree``, the
    sums, and the keys of `run`'s ``vertex_data`` and ``parameters``, besides those below. Any
    function may also take ``sweep``, its number from 0, and ``random``, a seeded draw from [0, 1).

    Parameters
    ----------
    message : function
        What an edge carries to its target. The vertex names are its source's, or its target's if
        they start with ``target_``. It may also take ``weight``, the keys of ``edge_data``, and the
        flags ``forward`` and ``backward``. It may return a tuple.
    reduce : {"min", "max", "sum", "or"} or function of two messages
        "min" and "max" compare tuples as Python does. A function must be associative and
        commutative.
    update : function
        The new value, or a tuple of the new fields. ``incoming`` is the reduction of the messages.
    identity : number or tuple
        For a `reduce` function: the message that changes nothing.
    initial : function, optional
        Where a vertex's reduction starts, instead of at the identity.
    changed : function, optional
        Whether to keep an update. It may also take ``old_value``, or ``old_`` and a field's name.
        By default any difference counts.
    sums : dict of functions, optional
        Each is added up over the vertices before the first sweep and after every sweep, and takes
        the same names as `changed`, other than sums.
    stop : function of sums and parameters, optional
        Ends the run when true. A sweep that changes nothing always does.
    fresh : bool
        Let a sweep see values from that same sweep. It saves sweeps, but suits only programs whose
        answer does not depend on the order of updates.
    active : bool
        Only the vertices that changed in the last sweep send messages, so a sweep takes time only
        for those. In the first, `run`'s ``sources`` send.
    direction : {"out", "in", "both"}
        Whether messages go along the arcs, against them, or both ways.

    Examples
    --------
    >>> import numpy as np, gpugraph as gg
    >>> largest = gg.VertexProgram(
    ...     lambda value: value, "max", lambda value, incoming: max(value, incoming)
    ... )
    >>> gg.run(gg.Graph.from_edges([0, 2], [1, 3]), largest, [5, 7, 2, 1]).values
    array([7, 7, 2, 2])
    """

    message: Callable[..., Any]
    reduce: str | Callable[[Any, Any], Any]
    update: Callable[..., Any]
    _: KW_ONLY
    identity: Any = None
    initial: Callable[..., Any] | None = None
    changed: Callable[..., Any] | None = None
    sums: Mapping[str, Callable[..., Any]] | None = None
    stop: Callable[..., Any] | None = None
    fresh: bool = False
    active: bool = False
    direction: str = "out"

    def __post_init__(self) -> None:
        check_flag("fresh", self.fresh)
        check_flag("active", self.active)
        check_choice("direction", self.direction, DIRECTIONS)
        if isinstance(self.reduce, str) and self.reduce not in REDUCTIONS:
            raise ValueError(
                f"reduce={self.reduce!r} must be 'min', 'max', 'sum', 'or' or a function"
            )
        for builtin in (min, max, sum):
            if self.reduce is builtin:
                raise TypeError(f"pass reduce={builtin.__name__!r}, with the quotes")
        if isinstance(self.reduce, str) != (self.identity is None):
            raise ValueError("identity= must be given with a reduce function, and only with one")
        if not isinstance(self.sums, Mapping | None):
            raise TypeError(f"sums={self.sums!r} must be a dict of names and functions")
        self._frozen()  # which checks the functions

    def __repr__(self) -> str:
        parts = (getattr(f, "__name__", repr(f)) for f in (self.message, self.reduce, self.update))
        return f"<gpugraph.VertexProgram: {', '.join(parts)}>"

    def _frozen(self) -> Program:
        """The program, with the present values of the globals that its functions read."""
        reduce = self.reduce if isinstance(self.reduce, str) else freeze("reduce", self.reduce)
        identity = self.identity if isinstance(self.identity, tuple | None) else (self.identity,)
        if not isinstance(reduce, str) and len(reduce.names) != 2:
            raise TypeError(f"{reduce} must take two messages")
        if not all(isinstance(part, numbers.Real | np.bool_) for part in identity or ()):
            raise TypeError(f"identity={self.identity!r} must be a number or a tuple of numbers")
        initial = None if self.initial is None else freeze("initial", self.initial)
        changed = None if self.changed is None else freeze("changed", self.changed)
        stop = None if self.stop is None else freeze("stop", self.stop)
        sums = tuple(
            (name, freeze("sum", function)) for name, function in (self.sums or {}).items()
        )
        message = freeze("message", self.message)
        update = freeze("update", self.update)
        options = bool(self.fresh), bool(self.active), self.direction
        return Program(message, reduce, identity, update, initial, changed, sums, stop, *options)


def built_in(program: VertexProgram) -> Program:
    """Freeze a program as one of the library's own, whose kernels are cached on disk."""
    assert program.message.__name__.isidentifier(), "a lambda has no name to cache it under"
    frozen = BUILT_IN[program.message.__name__] = program._frozen()._replace(built_in=True)
    return frozen


def minimum_program(message: Callable[..., Any], direction: str = "out") -> Program:
    """A built-in program in which every vertex keeps the lowest of its value and its messages."""
    return built_in(VertexProgram(message, "min", _lower, fresh=True, direction=direction))


def _lower(value: float, incoming: float) -> float:
    return min(value, incoming)


@collective
def run(
    graph: GraphLike,
    program: VertexProgram,
    values: Any,
    *,
    vertex_data: Mapping[str, Any] | None = None,
    edge_data: Mapping[str, Any] | None = None,
    parameters: Mapping[str, Any] | None = None,
    sources: Any = None,
    seed: Seed = 0,
    max_iter: int | None = None,
    method: str = "auto",
    block_size: int | None = None,
    shard_size: int | None = None,
    virtual_warp: int | None = None,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> Result:
    """Sweep a vertex program over a graph until nothing changes, or its stopping rule holds.

    Parameters
    ----------
    graph : Graph, or any matrix that `Graph` takes
    program : VertexProgram
    values : array, Series or number, or a dict of those
        Each row's first value, or one for all; a dict gives several named fields. They are 32- or
        64-bit integers or floats, and are not changed.
    vertex_data : dict of arrays or Series, optional
        Constants for each row.
    edge_data : dict, optional
        Constants for each edge: sparse matrices with the graph's entries, or arrays in the order
        of ``graph.to_scipy().data``.
    parameters : dict of numbers, optional
        A new value of the same kind (integer or float) needs no compiling.
    sources : row or rows, optional
        For an active program, the vertices that send in the first sweep. By default, all.
    seed : int, random generator or None
        Fixes ``random``, which is then the same on every device.
    max_iter : int, optional
        By default, one more than the number of vertices, and at least 1,000.
    method : {"auto", "gs", "cw", "vwc"}
        G-Shards, Concatenated Windows or virtual warps. On the CPU they share one kernel.
    block_size, shard_size, virtual_warp : int, optional
        Threads in a block, vertices in a shard and lanes to a vertex, for a named method.
    progress : bool, optional
        By default a count of the work done appears after two seconds, in a terminal or notebook.
    directed, device
        As for `Graph`.

    Returns
    -------
    result
        With ``values`` (an array, or a dict of them), ``sweeps``, ``converged``, and ``history``,
        which has an array for each of the program's sums, with its value after each sweep.

    Examples
    --------
    >>> import gpugraph as gg
    >>> around = gg.VertexProgram(lambda value: value, "sum", lambda incoming: incoming)
    >>> gg.run(gg.Graph.from_edges([0, 1], [1, 2]), around, [1, 10, 100], max_iter=1).values
    array([ 10, 101,  10])
    """
    if not isinstance(program, VertexProgram):
        raise TypeError(f"program must be a gpugraph.VertexProgram, not {type(program).__name__}")
    engine = Engine(method, block_size, shard_size, virtual_warp)
    check_progress(progress)
    frozen = program._frozen()
    if max_iter is not None:
        check_whole_number("max_iter", max_iter, least=0)
    placed = as_placed(graph, directed, device)
    default_sweeps = max(placed.n_vertices + 1, _MIN_DEFAULT_SWEEPS)
    max_sweeps = default_sweeps if max_iter is None else int(max_iter)
    given = values, vertex_data, edge_data, parameters, seed
    data, reads_weights = checked_data(placed, frozen, *given)
    if sources is not None:
        if not program.active:
            raise ValueError("sources= needs a program with active=True, since in others all send")
        sources = checked_rows("sources", sources, placed.n_vertices)

    def driver(call: Call) -> SweepResult:
        weights = {}
        if reads_weights:
            read = graph_weights(call, "this program", adds_up=frozen.reduce == "sum")
            weights["weight"] = weight_column(read)
        fields = data.values
        if not call.partitioned:  # sweeps over a whole graph overwrite the values
            fields = {
                name: column if isinstance(column, np.generic) else copy_on(call.device, column)
                for name, column in fields.items()
            }
        all_data = data._replace(values=fields, edge_data={**weights, **data.edge_data})
        if program.active:
            with_sources = {**data.vertex_data, IS_SOURCE: _is_source(call, sources)}
            all_data = all_data._replace(vertex_data=with_sources)
        return sweep(call, frozen, all_data, engine, max_sweeps, may_renumber=call.may_renumber)

    columns, sweeps, converged, history = run_driver(
        placed, driver, driver, kind=(frozen, method), progress=progress
    )
    final = dict(zip(values, columns, strict=True)) if isinstance(values, Mapping) else columns[0]
    return Result(final, sweeps, converged, dict(zip(dict(frozen.sums), history, strict=True)))


def _is_source(call: Call, sources: np.ndarray | None) -> Column:
    if sources is None:
        return np.int32(1)
    is_source = call.home.xp.zeros(call.graph.n_vertices, np.int32)
    is_source[call.home.upload(sources)] = 1
    return is_source
