"""From ids as a file spells them to ids as a graph holds them."""

from __future__ import annotations

import re
import unicodedata
from decimal import Decimal

import numpy as np

from gpugraph.graph.ids import PLAIN_INTEGER, number_by_id

_LONGEST_TWIN = 1000  # letters. Composing a run of accents takes time in the square of its length
# An integer, perhaps as a spreadsheet or numpy.savetxt writes one; not "007".
_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,18})(\.0+)?|-?[0-9]\.[0-9]{15,}e\+[01][0-9]")


def ids_of(spellings: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The ids in order, integers if all are whole numbers, and the row of each spelling."""
    if (integers := _as_integers(spellings)) is not None:
        ids, (rows,) = number_by_id([integers])
    elif all(map(PLAIN_INTEGER.fullmatch, spellings)):
        ids, (rows,) = number_by_id([np.array(spellings, object)])
    else:
        ids, rows = np.array(_with_twins_alike(spellings), object), np.arange(len(spellings))
        if not (ids[:-1] < ids[1:]).all():  # asking for indices picks a sort that finds runs
            ids, _, rows = np.unique(ids, return_index=True, return_inverse=True)
    return ids, rows.astype(np.int32)


def _as_integers(names: list[str]) -> np.ndarray | None:
    if not all(map(_WHOLE_NUMBER.fullmatch, names)):
        return None
    exact = [Decimal(name) if "." in name else int(name) for name in names]
    if any(number != int(number) or abs(int(number)) >= 2**63 for number in exact):
        return None
    return np.array([int(number) for number in exact], np.int64)


def _with_twins_alike(names: list[str]) -> list[str]:
    """Unicode has two ways to write Zoë, or a space. A file that uses both means one name."""
    if max(map(len, names)) <= _LONGEST_TWIN and _usual(joined := "\n".join(names)) == joined:
        return names
    present = set(names)
    composed = (_usual(name) if len(name) <= _LONGEST_TWIN else name for name in names)
    return [
        usual if usual in present else name for name, usual in zip(names, composed, strict=True)
    ]


def _usual(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\xa0", " ")
