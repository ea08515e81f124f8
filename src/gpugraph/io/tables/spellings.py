"""From ids as a file spells them to ids as a graph holds them."""

from __future__ import annotations

import re
import unicodedata
from decimal import Decimal

import numpy as np

from gpugraph.graph.ids import PLAIN_INTEGER, number_by_id

# Composing a run of accents takes time in the square of its length.
_MAX_NORMALISED_LETTERS = 1000
# An integer, perhaps as a spreadsheet or numpy.savetxt writes one; not "007".
_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,18})(\.0+)?|-?[0-9]\.[0-9]{15,}e\+[01][0-9]")


def ids_of(spellings: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The ids in order, integers if all are whole numbers, and the row of each spelling."""
    if (integers := _as_integers(spellings)) is not None:
        ids, (rows,) = number_by_id([integers])
    elif all(map(PLAIN_INTEGER.fullmatch, spellings)):
        ids, (rows,) = number_by_id([np.array(spellings, object)])
    else:
        ids = np.array(_unify_spellings(spellings), object)
        rows = np.arange(len(spellings))
        if not (ids[:-1] < ids[1:]).all():  # asking for indices picks a sort that finds runs
            ids, _, rows = np.unique(ids, return_index=True, return_inverse=True)
    return ids, rows.astype(np.int32)


def _as_integers(names: list[str]) -> np.ndarray | None:
    """The names as int64, or None unless all are whole numbers that fit."""
    if not all(map(_WHOLE_NUMBER.fullmatch, names)):
        return None
    exact = [Decimal(name) if "." in name else int(name) for name in names]
    if any(number != int(number) or abs(int(number)) >= 2**63 for number in exact):
        return None
    return np.array([int(number) for number in exact], np.int64)


def _unify_spellings(names: list[str]) -> list[str]:
    """The names, with one spelling where the file has both of Unicode's for Zoë, or a space."""
    if max(map(len, names)) <= _MAX_NORMALISED_LETTERS:
        joined = "\n".join(names)
        if _normalised(joined) == joined:
            return names
    present = set(names)
    normalised = (
        _normalised(name) if len(name) <= _MAX_NORMALISED_LETTERS else name for name in names
    )
    return [
        normal if normal in present else name
        for name, normal in zip(names, normalised, strict=True)
    ]


def _normalised(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\xa0", " ")
