"""Numbers as people write them: with a decimal point or comma, and perhaps thousands marks."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # such as 1,250 and 1.250
_EXPONENT = r"([eE][-+]?\d+|[dD][-+]\d+)?"  # D is Fortran's
_FORM = r"[-+]?(\d*|[1-9]\d{0,2}([%s '\u2019\xa0\u202f]\d{3})+)([%s]\d*)?" + _EXPONENT
# By decimal mark. The other mark may then set off thousands.
_WRITTEN_WITH = {".": re.compile(_FORM % (",", ".")), ",": re.compile(_FORM % (".", ","))}


def is_number(field: str) -> bool:
    return bool(field) and any(_value(field, mark) is not None for mark in ".,")


def likely_marks(fields: list[str], delimiter: str, later: Iterable[str] = ()) -> set[str]:
    """The decimal marks that a column's first fields point to.

    If they point to none, semicolons go with a decimal comma, there or in any `later` field.
    """
    marks = _needed_marks(fields)
    if not marks and delimiter == ";" and any("," in field for field in (*fields, *later)):
        return {","}
    return marks


def to_weights(
    fields: list[str],
    lines: Sequence[int],
    decimal: str | None,
    likely: set[str],
    remedy: str = "correct it, or pass weight=None (--no-weights)",
) -> np.ndarray:
    """The fields as floats. `lines` are their line numbers, which errors give with the `remedy`.

    Unless `decimal` says, 1,250 and 1.250 are fractions only if the `likely` marks allow.
    """
    if decimal != "," and "," not in likely and "_" not in "".join(fields):
        with suppress(ValueError):
            if not np.isnan(weights := np.array(fields, object).astype(float)).any():
                return weights
    likely = (likely | _needed_marks(fields)) or {"."}
    return np.array(
        [
            _weight(field, line, decimal, likely, remedy)
            for field, line in zip(fields, lines, strict=True)
        ]
    )


def _needed_marks(fields: Iterable[str]) -> set[str]:
    """The decimal marks that some field cannot be read without."""
    fitting = ([mark for mark in ".," if _value(field, mark) is not None] for field in fields)
    return {marks[0] for marks in fitting if len(marks) == 1}


def _weight(field: str, line: int, decimal: str | None, likely: set[str], remedy: str) -> float:
    if decimal is None and _AMBIGUOUS.fullmatch(field) and likely != {field[-4]}:
        raise ValueError(
            f"line {line}: the weight {field!r} could be a fraction or have a thousands mark; say "
            "which with decimal='.' or ',' (--decimal)"
        )
    for mark in decimal or (",." if "," in field else ".,"):
        if (value := _value(field, mark)) is not None and not math.isnan(value):
            return value
    problem = f"{field[:60]!r}, not a number" if field else "missing"
    raise ValueError(f"line {line}: the weight is {problem}; {remedy}")


def _value(field: str, mark: str) -> float | None:
    """The field's value if `mark` is the decimal mark, or None if it is then no number."""
    if _WRITTEN_WITH[mark].fullmatch(field):
        field = re.sub(rf"[^-+\de{mark}]", "", field.lower().replace("d", "e")).replace(",", ".")
    elif "." in field or "_" in field:  # Python would take 1_2 for 12
        return None
    try:
        return float(field)
    except ValueError:
        return None
