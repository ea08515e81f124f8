"""Checking the values, data and parameters that a user gives a vertex program."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

from gpugraph.algos.programs.data import GRAPH_COLUMNS, Data
from gpugraph.graph.coerce import as_placed
from gpugraph.graph.convert.matrices import check_real
from gpugraph.graph.placed import PlacedGraph
from gpugraph.kernels.programs.binding import Program, widened
from gpugraph.runtime.arrays import Array, is_on_gpu, to_host

MAX_COLUMNS = 32  # a kernel's arguments must fit in 4 KB


def checked_data(
    graph: PlacedGraph,
    program: Program,
    values: Any,
    vertex_data: Any,
    edge_data: Any,
    parameters: Any,
) -> tuple[Data, bool]:
    """The data, and whether the program also reads the graph's weights."""
    fields = _named("values", values) if isinstance(values, Mapping) else {"value": values}
    if not fields:
        raise ValueError("values is an empty dict; give at least one field")
    given = {
        "vertex_data": _named("vertex_data", vertex_data),
        "edge_data": _named("edge_data", edge_data),
        "parameters": _named("parameters", parameters),
    }
    _check_names(program, fields, given)

    def label(name: str) -> str:
        return f"values[{name!r}]" if isinstance(values, Mapping) else "values"

    n, read = graph.n_vertices, program.names
    taken = {*fields, *dict(program.sums), *(name for part in given.values() for name in part)}
    data = Data(
        {
            name: _column(label(name), column, n, "rows", may_be_one=True)
            for name, column in fields.items()
        },
        {name: column for name, column in GRAPH_COLUMNS.items() if name in read - taken}
        | {
            name: _column(f"vertex_data[{name!r}]", column, n, "rows")
            for name, column in sorted(given["vertex_data"].items())
        },
        {
            name: _edge_column(f"edge_data[{name!r}]", column, graph)
            for name, column in sorted(given["edge_data"].items())
        },
        {name: _parameter(name, number) for name, number in sorted(given["parameters"].items())},
    )
    return data, "weight" in read - taken


def _named(what: str, given: Any) -> dict[str, Any]:
    if not isinstance(given, Mapping | None):
        raise TypeError(f"{what} must be a dict by name, not {type(given).__name__}")
    for name in given or ():
        if not (isinstance(name, str) and name.isidentifier()):
            raise ValueError(f"{what} has the key {name!r}, which could not name an argument")
    return dict(given or {})


def _check_names(
    program: Program, fields: dict[str, Any], given: dict[str, dict[str, Any]]
) -> None:
    owner = {"incoming": "the reduction", **{f"old_{name}": "an old value" for name in fields}}
    for part, names in {"values": fields, "sums": dict(program.sums), **given}.items():
        for name in names:
            if name in owner:
                raise ValueError(f"{name!r} in {part} already stands for {owner[name]}; rename it")
            owner[name] = f"one of the {part}"
    if (count := len(fields) + sum(map(len, given.values()))) > MAX_COLUMNS:
        raise ValueError(
            f"there are {count} fields, data and parameters; the limit is {MAX_COLUMNS}"
        )
    known = dict.fromkeys([*owner, *GRAPH_COLUMNS, "weight"])
    for function in program.functions:
        if unknown := [name for name in function.required if name not in known]:
            raise ValueError(
                f"{function} takes {unknown[0]!r}, but the names are {', '.join(known)}; "
                "add it to vertex_data, edge_data or parameters"
            )
    for part, names in given.items():
        if unused := [name for name in names if name not in program.names]:
            raise ValueError(f"{part} holds {unused[0]!r}, but no function of the program takes it")


def _column(what: str, given: Any, length: int, unit: str, may_be_one: bool = False) -> Array:
    array = given if is_on_gpu(given) and hasattr(given, "get") else np.asarray(given)
    check_real(array.dtype, what)
    if may_be_one and not array.ndim:
        return widened(array.dtype).type(array.item())
    if array.shape != (length,):
        raise ValueError(
            f"{what} has shape {array.shape}, but the graph has {length} {unit}; give one number "
            "for each, and several fields as a dict"
        )
    return array.astype(widened(array.dtype), copy=False)


def _edge_column(what: str, given: Any, graph: PlacedGraph) -> Array:
    indptr, indices, _ = graph.data.csr
    if sp.issparse(given):
        check_real(given.dtype, what)
        matrix = as_placed(given, directed=True, device="cpu").data.csr
        if not (
            np.array_equal(matrix.indptr, to_host(indptr))
            and np.array_equal(matrix.indices, to_host(indices))
        ):
            raise ValueError(f"{what} must store exactly the entries of graph.to_scipy()")
        given = matrix.weights.astype(widened(given.dtype), copy=False)
    return _column(what, given, len(indices), "stored edges (an undirected edge is stored twice)")


def _parameter(name: str, number: Any) -> np.generic:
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
