"""Checking the values, data and parameters that a user gives a vertex program."""

from __future__ import annotations

import numbers
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

from gpugraph.algos.programs.data import GRAPH_COLUMNS, ORIGINS, WAY_COLUMNS, Column, ProgramData
from gpugraph.graph.arguments import Seed, checked_seed
from gpugraph.graph.caller import warn
from gpugraph.graph.coerce import as_placed
from gpugraph.graph.convert.matrices import check_real
from gpugraph.graph.ids import is_pandas
from gpugraph.graph.per_vertex import in_row_order
from gpugraph.graph.placed import PlacedGraph
from gpugraph.kernels.programs.binding import (
    EDGE_NUMBER,
    SEED,
    TARGET,
    VERTEX_NUMBER,
    Program,
    widened,
)
from gpugraph.kernels.programs.functions import Function
from gpugraph.runtime.arrays import is_gpu_matrix, is_on_gpu, is_tensor, to_host

MAX_COLUMNS = 32  # a kernel's arguments must fit in 4 KB


def checked_data(
    graph: PlacedGraph,
    program: Program,
    values: Any,
    vertex_data: Any,
    edge_data: Any,
    parameters: Any,
    seed: Seed,
) -> tuple[ProgramData, bool]:
    """The arguments of `run` as a program's data, and whether it also reads the graph's weights."""
    fields = _as_dict("values", values) if isinstance(values, Mapping) else {"value": values}
    if not fields:
        raise ValueError("values is an empty dict; give at least one field")
    given = {
        "vertex_data": _as_dict("vertex_data", vertex_data),
        "edge_data": _as_dict("edge_data", edge_data),
        "parameters": _as_dict("parameters", parameters),
    }
    _check_names(program, fields, given)

    def label(name: str) -> str:
        return f"values[{name!r}]" if isinstance(values, Mapping) else "values"

    users_names = {*fields, *dict(program.sums), *(name for one in given.values() for name in one)}
    from_graph = _taken(program, users_names) - users_names  # which hide the graph's
    ways = {name for name in WAY_COLUMNS if program.askers(name)} - users_names
    data = ProgramData(
        values={name: _field(label(name), column, graph) for name, column in fields.items()},
        vertex_data={name: column for name, column in GRAPH_COLUMNS.items() if name in from_graph}
        | {
            name: _vertex_column(f"vertex_data[{name!r}]", column, graph)
            for name, column in sorted(given["vertex_data"].items())
        },
        edge_data={name: WAY_COLUMNS[name] for name in sorted(ways)}
        | {
            name: _edge_column(f"edge_data[{name!r}]", column, graph)
            for name, column in sorted(given["edge_data"].items())
        },
        parameters={
            name: _parameter(name, number) for name, number in sorted(given["parameters"].items())
        },
    )
    drawing = [] if "random" in users_names else program.askers("random")
    return _with_draws(data, drawing, seed, graph), "weight" in from_graph


def _taken(program: Program, users_names: Collection[str]) -> set[str]:
    """The names that the functions take, and those that the message takes of its target."""
    of_target = (name for name in program.message.required if name not in users_names)
    return program.names | {name.removeprefix(TARGET) for name in of_target}


def _with_draws(
    data: ProgramData, drawing: list[Function], seed: Seed, graph: PlacedGraph
) -> ProgramData:
    """The data, with what keys the draws of the functions that take `random`."""
    number = checked_seed(seed, graph.comm)
    roles = {function.role for function in drawing}
    if not roles:
        if number:
            raise ValueError(f"seed={seed!r} is given, but no function takes the argument 'random'")
        return data
    vertices = {VERTEX_NUMBER: GRAPH_COLUMNS["vertex"]} if roles - {"message", "stop"} else {}
    edges = {EDGE_NUMBER: ORIGINS} if "message" in roles else {}
    return ProgramData(
        data.values,
        {**data.vertex_data, **vertices},
        {**data.edge_data, **edges},
        {**data.parameters, SEED: np.uint64(number % 2**64)},
    )


def _as_dict(what: str, given: Any) -> dict[str, Any]:
    """The argument `what` as a dict, whose keys could all name a function's argument."""
    if not isinstance(given, Mapping | None):
        raise TypeError(f"{what} must be a dict by name, not {type(given).__name__}")
    for name in given or ():
        if not (isinstance(name, str) and name.isidentifier()):
            raise ValueError(f"{what} has the key {name!r}, which could not name an argument")
    return dict(given or {})


def _check_names(
    program: Program, fields: dict[str, Any], given: dict[str, dict[str, Any]]
) -> None:
    """Raise unless each name has one meaning, all that are taken exist, and all data is used."""
    meaning = {"incoming": "the reduction", **{f"old_{name}": "an old value" for name in fields}}
    for group, names in {"values": fields, "sums": dict(program.sums), **given}.items():
        for name in names:
            if name in meaning:
                raise ValueError(
                    f"{name!r} in {group} already stands for {meaning[name]}; rename it"
                )
            meaning[name] = f"one of the {group}"
    targets = {TARGET + name for name in (*fields, *given["vertex_data"], *GRAPH_COLUMNS)}
    targets = (targets - set(meaning)) & set(program.message.required)
    if (count := len(fields) + sum(map(len, given.values())) + len(targets)) > MAX_COLUMNS:
        raise ValueError(
            f"there are {count} fields, data and parameters; the limit is {MAX_COLUMNS}"
        )
    known = dict.fromkeys([*meaning, *GRAPH_COLUMNS, "weight", *WAY_COLUMNS, "sweep", "random"])
    for function in program.functions:
        if unknown := [name for name in function.required if name not in {*known, *targets}]:
            raise ValueError(
                f"{function} takes {unknown[0]!r}, but the names are {', '.join(known)} and "
                f"{TARGET}NAME; "
                "add it to vertex_data, edge_data or parameters"
            )
    for group, names in given.items():
        if unused := [name for name in names if name not in _taken(program, meaning)]:
            raise ValueError(
                f"{group} holds {unused[0]!r}, but no function of the program takes it"
            )


def _field(what: str, given: Any, graph: PlacedGraph) -> Column:
    """A number for each row, or one for all."""
    if np.isscalar(given) or given is None or getattr(given, "shape", None) == ():
        return _as_column(what, to_host(given))[()]
    if getattr(given, "ndim", 1) > 1:
        raise ValueError(f"{what} has shape {given.shape}; give several fields as a dict")
    return _vertex_column(what, given, graph)


def _vertex_column(what: str, given: Any, graph: PlacedGraph) -> Column:
    return _as_column(what, in_row_order(what, given, graph.data))


def _as_column(what: str, given: Any) -> Any:
    """The numbers as an array, in a type that programs hold."""
    is_cupys = not is_tensor(given) and is_on_gpu(given) and hasattr(given, "get")
    array = given if is_cupys else np.asarray(to_host(given))
    check_real(array.dtype, what)
    return array.astype(widened(array.dtype), copy=False)


def _edge_column(what: str, given: Any, graph: PlacedGraph) -> Column:
    """A number for each stored entry, from an array or from a matrix with the same entries."""
    indptr, indices, _ = graph.data.csr
    if sp.issparse(given) or is_gpu_matrix(given):
        check_real(given.dtype, what)
        matrix = as_placed(given, directed=True, device="cpu").data.csr
        if not (
            np.array_equal(matrix.indptr, to_host(indptr))
            and np.array_equal(matrix.indices, to_host(indices))
        ):
            raise ValueError(f"{what} must store exactly the entries of graph.to_scipy()")
        given = matrix.weights.astype(widened(given.dtype), copy=False)
    elif is_pandas(given) and given.index.nlevels > 1:
        warn(
            f"{what} went by position, in the order of graph.to_scipy().data, and not by its "
            "index; to match edges by their ends, pass a sparse matrix"
        )
    column = _as_column(what, given)
    if column.shape != indices.shape:
        raise ValueError(
            f"{what} has shape {column.shape}, but the graph has {len(indices)} stored edges (an "
            "undirected edge is stored twice); give one number for each"
        )
    return column


def _parameter(name: str, number: Any) -> np.generic:
    """The number in 64 bits, so that another of its kind needs no compiling."""
    if isinstance(number, np.uint64):
        return number
    if isinstance(number, numbers.Integral | np.bool_):
        if not -(2**63) <= int(number) < 2**63:
            raise ValueError(f"parameters[{name!r}]={number} does not fit in 64 bits")
        return np.int64(int(number))
    if isinstance(number, numbers.Real):
        return np.float64(float(number))
    raise TypeError(
        f"parameters[{name!r}] must be a real number, not {type(number).__name__}; "
        "arrays go in vertex_data or edge_data"
    )
