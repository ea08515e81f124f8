"""Vertex ids: putting them in order, and finding their rows."""

from __future__ import annotations

import numbers
import re
import sys
import unicodedata
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

from gpugraph.runtime.arrays import to_host

PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]*")  # so "007" and "+7" stay distinct from 7
PLAIN_INT64 = re.compile(r"0|-?[1-9][0-9]{0,17}")  # such an integer that is sure to fit
_MAX_EXACT_INTEGER = 2**53  # in a float64
UNKNOWN = -1  # the row of an id that is not the graph's


def as_ids(values: Any, name: str) -> np.ndarray:
    """A 1-D array of numbers if all are numbers, else of the objects as given."""
    if isinstance(values, range) and values == range(len(values)):  # as for a tensor's rows
        return np.arange(len(values))
    values = to_host(values)
    if hasattr(values, "__array__"):
        array = np.asarray(values)
    elif isinstance(values, str | bytes) or not hasattr(values, "__iter__"):
        raise TypeError(f"{name} must be a sequence of vertex ids, not {values!r}")
    else:  # not np.asarray, which would turn [1, "a"] into text and tuples into a second axis
        array = np.fromiter(values, object)
    if array.ndim != 1:
        raise ValueError(f"{name} must be 1-D, not of shape {array.shape}")
    if array.dtype.kind not in "iuf":
        array = _as_numbers_if_all_are(array.astype(object))
    if array.dtype.kind == "f":
        missing = np.flatnonzero(np.isnan(array)).tolist()
    elif array.dtype == object and set(map(type, array)) != {str}:
        missing = [at for at, value in enumerate(array) if _is_missing(value)]
    else:
        missing = []
    if missing:
        raise ValueError(f"{name}[{missing[0]}] is {array[missing[0]]}; drop it or give an id")
    return array


def is_pandas(given: Any) -> bool:
    """Whether it is a Series or a DataFrame. This does not import pandas, which is slow to load."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(given, pandas.Series | pandas.DataFrame)


def is_default_index(index: Any) -> bool:
    """Whether a pandas index only numbers the lines, as it does if nobody has set one."""
    is_range = isinstance(index, sys.modules["pandas"].RangeIndex)
    return is_range and (index.start, index.step, index.name) == (0, 1, None)


def number_by_id(ends: list[np.ndarray]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The distinct ids in order, and the rows that each array of `ends` names."""
    ids = np.concatenate(_comparable(ends))
    rows: np.ndarray
    if ids.dtype == object:
        unordered = list(dict.fromkeys(ids.tolist()))
        row_of = {value: row for row, value in enumerate(_ordered(unordered))}
        distinct = np.fromiter(row_of, object, len(row_of))
        rows = np.fromiter(map(row_of.__getitem__, ids), np.int32, len(ids))
    elif len(ids) and ids.dtype.kind in "iu" and ids.min() >= 0 and ids.max() <= 2 * len(ids):
        present = np.zeros(int(ids.max()) + 1, bool)  # many times faster than sorting
        present[ids] = True
        distinct = np.flatnonzero(present).astype(ids.dtype)
        rows = (np.cumsum(present, dtype=np.int32) - 1)[ids]
    else:
        distinct, rows = np.unique(ids, return_inverse=True)
    return distinct, np.split(rows, np.cumsum([len(part) for part in ends])[:-1])


class Ids:
    """Distinct ids in row order."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values.copy()
        self.values.flags.writeable = False

    @classmethod
    def given(cls, values: Any) -> Ids:
        """The ids that a user gave as `ids=`, checked."""
        ids = cls(as_ids(values, "ids"))
        rows = ids.rows(ids.values, "ids")
        if len(repeats := np.flatnonzero(rows != np.arange(len(rows)))):
            raise ValueError(f"ids holds {ids.values.item(repeats[0])!r} twice; list each once")
        return ids

    def rows(self, wanted: np.ndarray, name: str) -> np.ndarray:
        """The row of each wanted id. `name` is the argument that an error blames."""
        rows = self.find(wanted)
        if len(unknown := np.flatnonzero(rows == UNKNOWN)):
            example = f", which look like {self.values.item(0)!r}" if len(self.values) else ""
            raise ValueError(
                f"{name} holds {wanted.item(unknown[0])!r}, which is not among the graph's "
                f"ids{example}"
            )
        return rows

    def find(self, wanted: np.ndarray) -> np.ndarray:
        """The row of each wanted id, or UNKNOWN."""
        known = self.values
        if wanted.dtype != object:
            known, wanted = _comparable([known, wanted])
        if wanted.dtype == object or not len(known):
            rows = np.array(
                [self._row_by_id.get(one, UNKNOWN) for one in wanted.tolist()], np.int64
            )
            for at in np.flatnonzero(rows == UNKNOWN):
                if isinstance(wanted[at], str):  # Unicode has two ways to write an accent
                    spellings = (unicodedata.normalize(form, wanted[at]) for form in ("NFC", "NFD"))
                    rows[at] = max(self._row_by_id.get(one, UNKNOWN) for one in spellings)
            return rows
        place = np.searchsorted(known[self._order], wanted)
        rows = self._order[np.minimum(place, len(known) - 1)]
        rows[known[rows] != wanted] = UNKNOWN
        return rows

    @cached_property
    def _order(self) -> np.ndarray:
        return np.argsort(self.values, kind="stable")

    @cached_property
    def _row_by_id(self) -> dict[Any, int]:
        return {value: row for row, value in enumerate(self.values.tolist())}


def _as_numbers_if_all_are(array: np.ndarray) -> np.ndarray:
    types = set(map(type, array))
    if all(issubclass(kind, numbers.Integral) for kind in types):
        try:
            return array.astype(np.int64)
        except OverflowError:
            return array
    return array.astype(float) if all(issubclass(kind, float) for kind in types) else array


def _is_missing(value: Any) -> bool:
    equal = value == value  # NaN and NaT give False, and pandas.NA gives itself
    return value is None or (equal is not True and equal is not np.True_)


def _comparable(arrays: list[np.ndarray]) -> list[np.ndarray]:
    """The arrays in one dtype that keeps every id exact."""
    common = np.result_type(*arrays)
    integers = [array for array in arrays if array.dtype.kind in "iu" and len(array)]
    magnitudes = (max(int(array.max()), -int(array.min())) for array in integers)
    if common.kind == "f" and any(magnitude > _MAX_EXACT_INTEGER for magnitude in magnitudes):
        common = np.dtype(object)
    elif common.kind == "f" and all(array.dtype.kind in "iu" for array in arrays):
        common = np.dtype(np.int64)
    return [array.astype(common, copy=False) for array in arrays]


def _ordered(ids: list[Any]) -> list[Any]:
    """The ids sorted, by value if all are integers written as text."""
    if all(isinstance(one, str) and PLAIN_INTEGER.fullmatch(one) for one in ids):
        return sorted(ids, key=Decimal)  # int refuses thousands of digits
    try:
        return sorted(ids)
    except TypeError as error:
        raise TypeError(
            f"the vertex ids cannot be sorted ({error}); give them one type, or pass ids="
        ) from None
