"""Checking the labels that a user gives."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np

from gpugraph.graph.data import GraphData
from gpugraph.graph.per_vertex import in_row_order
from gpugraph.runtime.arrays import to_host


def checked_labels(name: str, labels: Any, graph: GraphData) -> np.ndarray:
    """uint32 labels below 2n that stand for the same groups. A negative label is a group of one."""
    first = labels[0] if isinstance(labels, list | tuple) and labels else None
    if isinstance(first, set | frozenset | list | tuple) or labels is None or np.isscalar(labels):
        raise TypeError(f"{name} must be a list or array with one label for each row")
    n = graph.n_vertices
    labels = np.asarray(to_host(in_row_order(name, labels, graph)))
    if len(missing := np.flatnonzero(labels != labels)):  # finds NaN among objects too
        raise ValueError(f"{name}[{missing[0]}] is NaN; use -1 for a vertex that has no group")
    labels = _unboxed(labels)
    is_alone = labels < 0 if labels.dtype.kind in "if" else np.zeros(n, bool)
    if labels.dtype.kind not in "iu" or labels.max(initial=0) >= n:
        try:
            labels = np.unique(labels, return_inverse=True)[1]
        except TypeError as error:
            raise TypeError(f"{name} must be all numbers or all strings, but {error}") from None
    return np.where(is_alone, np.arange(n, 2 * n, dtype=np.uint32), labels.astype(np.uint32))


def checked_fixed(given: Any, graph: GraphData) -> np.ndarray:
    """The argument `fixed` as int32, with -1 for a vertex that is free."""
    labels = _unboxed(np.asarray(to_host(in_row_order("fixed", given, graph, fill=-1))))
    if labels.dtype.kind not in "iuf":
        raise TypeError(
            f"fixed must hold integers, not {labels.dtype}; number the labels, for example with "
            "pandas.factorize"
        )
    is_valid = (labels >= -1) & (labels < 2.0**31) & (labels == np.floor(labels))
    if not is_valid.all():
        row = is_valid.argmin()
        raise ValueError(
            f"fixed[{row}] is {labels[row]}; it must be an integer from 0 to 2**31 - 1, or -1 for "
            "a vertex that is free"
        )
    return labels.astype(np.int32)


def _unboxed(labels: np.ndarray) -> np.ndarray:
    """Objects that are all numbers become an array of numbers."""
    if labels.dtype == object and all(isinstance(label, numbers.Real) for label in labels):
        return np.array(labels.tolist())
    return labels
