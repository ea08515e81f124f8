"""A value for each vertex, as users give one, put in the order of the graph's rows.

Every argument of that kind comes through `in_row_order`, so all match values to vertices alike.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from gpugraph.graph.caller import warn
from gpugraph.graph.convert.matrices import check_real
from gpugraph.graph.data import GraphData
from gpugraph.graph.ids import is_default_index, is_pandas
from gpugraph.runtime.arrays import to_host

_ABSENT = -1  # the position of an id that an index lacks
_BY_POSITION = "to go by position, pass its .to_numpy()"


def in_row_order(
    name: str,
    given: Any,
    graph: GraphData,
    *,
    fill: float | None = None,
    ndim: int = 1,
    is_shown: bool = False,
) -> Any:
    """The argument `name` as a list or some kind of array, with a value for each row.

    An array or a list goes by position, and a result gives its labels. A Series or DataFrame goes
    by id, unless it has a default index or none of the ids. Vertices that it lacks get `fill`, if
    there is one. If `is_shown`, the values go in a table or a plot, beside the ids. They may then
    also be a dict by id.
    """
    if isinstance(given, Mapping):
        if not is_shown:
            raise TypeError(
                f"{name} must be an array or a pandas Series, since a dict's keys could be rows or "
                f"ids; if they are ids, pass [{name}[id] for id in graph.ids]"
            )
        values = _from_dict(name, given, graph, fill, ndim)
    elif is_pandas(given):
        values = _from_pandas(name, given, graph, fill, is_shown)
    else:
        values = getattr(given, "labels", given)
    shape = tuple(np.shape(values))
    if len(shape) != ndim or shape[0] != graph.n_vertices:
        raise ValueError(
            f"{name} has shape {shape}, but the graph has {graph.n_vertices:,} "
            "rows; give one value for each vertex"
        )
    return values


def checked_amounts(name: str, given: Any, rows: np.ndarray | None = None) -> np.ndarray:
    """Finite numbers that are not negative, as float64: one for each of `rows`, or for all."""
    amounts = np.asarray(given)
    check_real(amounts.dtype, name)
    if len(bad := np.flatnonzero(~np.isfinite(amounts) | (amounts < 0))):
        row = bad[0] if rows is None else rows[bad[0]]
        raise ValueError(f"{name}[{row}] is {amounts[bad[0]]}; it must be finite and not negative")
    return amounts.astype(np.float64)


def amounts_by_row(
    name: str, given: Any, graph: GraphData, fill: float | None = None
) -> np.ndarray:
    """`checked_amounts` on the host, of an argument that `in_row_order` takes."""
    return checked_amounts(name, to_host(in_row_order(name, given, graph, fill=fill)))


def _from_dict(
    name: str, given: Mapping[Any, Any], graph: GraphData, fill: float | None, ndim: int
) -> Any:
    import pandas as pd

    keys = pd.Index(list(given), tupleize_cols=False)
    positions = _positions(keys, graph)
    if len(keys) and (positions == _ABSENT).all():
        raise ValueError(f"{name} is indexed by values such as {keys[0]!r}, not by ids")
    values = (pd.Series if ndim == 1 else pd.DataFrame)(list(given.values()))
    return _taken(name, values, positions, graph, fill)


def _from_pandas(
    name: str, given: Any, graph: GraphData, fill: float | None, is_shown: bool
) -> Any:
    index, n = given.index, graph.n_vertices
    as_given = given.array if given.ndim == 1 else given.to_numpy()
    shows_gaps = is_shown and fill is not None
    if is_default_index(index) and (len(index) == n or not shows_gaps):
        return as_given
    if not index.is_unique:
        problem = f"{name}'s index holds {index[index.duplicated()].tolist()[0]!r} twice"
        return _by_position(as_given, n, problem) if _has_ids(index, graph) else as_given

    positions = _positions(index, graph)
    found = np.count_nonzero(positions != _ABSENT)
    if len(index) and not found:
        texts = index.to_flat_index().map(str)
        if len(index) == n > 1 and sorted(texts) == sorted(map(str, graph.ids.values)):
            example = f"{index.tolist()[0]!r}, where the graph has {graph.ids.values.item(0)!r}"
            return _by_position(as_given, n, f"{name}'s index has ids of another type: {example}")
        return as_given
    if is_default_index(index):
        warn(f"{name} has {len(index):,} values for {n:,} vertices, so its index was taken for ids")
    elif found < min(n, len(index)) and not shows_gaps:
        stranger = index.delete(positions[positions != _ABSENT]).tolist()[0]
        return _by_position(as_given, n, f"{name}'s index has some ids, but also {stranger!r}")
    elif graph.given_ids is None and not shows_gaps and _may_be_stale(index, n):
        warn(f"{name}'s index was taken for the rows of the matrix; {_BY_POSITION}")
    return _taken(name, given, positions, graph, fill)


def _positions(index: Any, graph: GraphData) -> np.ndarray:
    """Where each row's id is in an index without repeats, or _ABSENT."""
    import pandas as pd

    return index.to_flat_index().get_indexer(pd.Index(graph.ids.values, tupleize_cols=False))


def _has_ids(index: Any, graph: GraphData) -> bool:
    return bool((_positions(index.unique(), graph) != _ABSENT).any())


def _may_be_stale(index: Any, n: int) -> bool:
    """Whether the index could be a shuffled table's old line numbers, rather than the rows."""
    return index.name is None and len(index) == n and not index.is_monotonic_increasing


def _by_position(values: Any, n: int, problem: str) -> Any:
    """The values of a Series that cannot go by id, if they can go by position."""
    if len(values) != n:
        raise ValueError(f"{problem}; index it by the graph's ids, each once")
    warn(f"{problem}, so it went by position; index it by the graph's ids, or {_BY_POSITION}")
    return values


def _taken(
    name: str, given: Any, positions: np.ndarray, graph: GraphData, fill: float | None
) -> Any:
    """The values at these positions of a Series or DataFrame."""
    is_absent = positions == _ABSENT
    if is_absent.any() and fill is None:
        raise ValueError(f"{name} has no value for {graph.ids.values.item(is_absent.argmax())!r}")
    if given.ndim > 1:
        rows = given.to_numpy()
        return (np.vstack([rows, np.full(rows.shape[1], fill)]) if is_absent.any() else rows)[
            positions
        ]
    if fill is None or np.isnan(fill):
        return given.array.take(positions, allow_fill=True)  # which keeps a column's own dtype
    return np.append(np.asarray(given), fill)[positions]
