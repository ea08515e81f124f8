"""A table of trips between vertices, as users give one, as a CSR matrix on the graph's rows."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse as sp

from gpugraph.graph.convert.matrices import check_real
from gpugraph.graph.data import GraphData
from gpugraph.graph.ids import is_default_index, is_pandas
from gpugraph.runtime.arrays import Array, to_host


def checked_demand(given: Any, graph: GraphData) -> sp.csr_array:
    """The trips, for `largest_trips` to check. A pair may have several entries, or zeros."""
    n = graph.n_vertices
    given = to_host(given)
    if is_pandas(given) and given.ndim == 2:
        given = _from_frame(given, graph)
    elif not sp.issparse(given):
        given = np.ma.filled(np.asanyarray(given), 0)
    check_real(given.dtype, "demand")
    if given.shape != (n, n):
        raise ValueError(
            f"demand has shape {given.shape}, but the graph has {n:,} rows; give demand[s, t] for "
            "every pair of rows, as scipy.sparse.coo_array((trips, (s, t)), shape=(n, n)) does"
        )
    if not sp.issparse(given) or given.format != "csr":
        given = sp.coo_array(given, dtype=np.float64)  # whose repeats are checked before they add
        largest_trips(given, given.data, graph)
    trips = sp.csr_array(given)
    if trips.indices.view(f"u{trips.indices.itemsize}").max(initial=0) >= max(n, 1):
        raise ValueError("demand has a column index that is out of range; build it again")
    return trips


def largest_trips(trips: Any, amounts: Array, graph: GraphData) -> float:
    """The most in one entry. All must be finite and not negative.

    `amounts` is `trips.data` on any device, since a GPU goes through a full table far sooner.
    """
    most = float(amounts.max()) if len(amounts) else 0.0
    if most == np.inf or (~(amounts >= 0)).any():
        trips = trips.tocoo()
        entry = np.flatnonzero(~np.isfinite(trips.data) | (trips.data < 0))[0]
        origin, destination = (graph.ids.values.item(ends[entry]) for ends in trips.coords)
        raise ValueError(
            f"demand has {trips.data[entry]} trips from {origin!r} to {destination!r}; they must "
            "be finite and not negative, so fill any gaps with 0"
        )
    return most


def _from_frame(frame: Any, graph: GraphData) -> sp.coo_array:
    if strangers := [name for name, dtype in frame.dtypes.items() if dtype.kind not in "biuf"]:
        raise TypeError(
            f"demand's column {strangers[0]!r} does not hold numbers; give a column for each "
            "destination, as DataFrame.pivot_table does"
        )
    trips = sp.coo_array(frame.to_numpy(np.float64, na_value=np.nan))
    ends = (
        _rows_named(labels, part, graph)[places]
        for labels, part, places in zip(frame.axes, ("index", "columns"), trips.coords, strict=True)
    )
    return sp.coo_array((trips.data, tuple(ends)), shape=(graph.n_vertices,) * 2)


def _rows_named(labels: Any, part: str, graph: GraphData) -> np.ndarray:
    """The row for each label of an axis. They go by position on the same terms as a Series does."""
    import pandas as pd

    n = graph.n_vertices
    ids = pd.Index(graph.ids.values, tupleize_cols=False)
    rows = ids.get_indexer(labels.to_flat_index())
    if (rows < 0).all() and (texts := ids.map(str)).is_unique:  # read_csv makes a header text
        rows = texts.get_indexer(labels.to_flat_index().map(str))
    if len(labels) == n and (is_default_index(labels) or (rows < 0).all()):
        return np.arange(n)
    if (rows < 0).any():
        raise ValueError(
            f"demand has {labels.tolist()[np.argmax(rows < 0)]!r} in its {part}, but no vertex has "
            "that id; index it by origin and give a column for each destination, as "
            "DataFrame.pivot_table does"
        )
    return rows
