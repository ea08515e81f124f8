"""Checks of plain arguments."""

import numbers
from collections.abc import Collection
from typing import Any

import numpy as np


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name}={value!r} must be one of {', '.join(map(repr, choices))}")


def check_flag(name: str, value: Any, optional: bool = False) -> None:
    if not (isinstance(value, bool | np.bool_) or (optional and value is None)):
        choices = "True, False or None" if optional else "True or False"
        raise TypeError(f"{name}={value!r} must be {choices}")


def check_duplicates(duplicates: Any) -> None:
    if not isinstance(duplicates, str | None) or duplicates not in ("min", "max", "sum", None):
        raise ValueError(f"duplicates={duplicates!r} must be 'min', 'max', 'sum' or None")


def check_whole_number(name: str, value: Any, least: int | None = None) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name}={value!r} must be an integer")
    if least is not None and int(value) < least:
        raise ValueError(f"{name}={value} must be at least {least}")
