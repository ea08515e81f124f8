"""A table of trips between vertices, as users give one, as a CSR matrix on the graph's rows."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse as sp

from gpugraph.graph.convert.matrices import check_real
from gpugraph.graph.data import GraphData
from gpugraph.graph.ids import is_default_index, is_pandas
from gpugraph.runtime.arrays import to_host


def checked_demand(given: Any, graph: GraphData) -> sp.csr_array:
    """The trips, which are finite and not negative. A pair may have several entries, or zeros."""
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
        _check_trips(given, graph)
    trips = sp.csr_array(given)
    _check_trips(trips, graph)
    if trips.nnz and not 0 <= trips.indices.min() <= trips.indices.max() < n:
        raise ValueError("demand has a column index that is out of range; build it again")
    return trips


def _check_trips(trips: Any, graph: GraphData) -> None:
    if not trips.data.min(initial=0) >= 0 or trips.data.max(initial=0) == np.inf:
        trips = trips.tocoo()
        entry = np.flatnonzero(~np.isfinite(trips.data) | (trips.data < 0))[0]
        origin, destination = (graph.ids.values.item(ends[entry]) for ends in trips.coords)
        raise ValueError(
            f"demand has {trips.data[entry]} trips from {origin!r} to {destination!r}; they must "
            "be finite and not negative, so fill any gaps with 0"
        )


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
