"""The arguments of `read` that say how to interpret a file."""

from __future__ import annotations

import numbers
import re
from collections.abc import Collection
from dataclasses import dataclass, fields

from gpugraph.graph.arguments import check_choice, check_whole_number, checked_optional_flag
from gpugraph.graph.convert.columns import ColumnChoice


@dataclass(kw_only=True)
class Reading(ColumnChoice):
    """Each field is the argument of `read` that has its name."""

    header: bool | None = None
    label: str | None = None
    sheet: str | int | None = None
    delimiter: str | None = None
    decimal: str | None = None
    comments: str = "#%"
    skip_rows: int | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        self.header = checked_optional_flag("header", self.header)
        super().__post_init__()
        for name in ("label", "delimiter", "comments", "encoding"):
            if not isinstance(value := getattr(self, name), str | None):
                raise TypeError(f"{name}={value!r} must be a string")
        if isinstance(self.sheet, bool) or not isinstance(
            self.sheet, str | numbers.Integral | None
        ):
            raise TypeError(f"sheet={self.sheet!r} must be a sheet's name, or its position from 0")
        self.comments = self.comments or ""
        if self.delimiter is not None:
            self.delimiter = {"\\t": "\t", "\\s+": " "}.get(self.delimiter, self.delimiter)
            if not re.fullmatch(r"[\t !#-~]", self.delimiter):
                raise ValueError(f"delimiter={self.delimiter!r} must be one ASCII character")
        if self.decimal is not None:
            check_choice("decimal", self.decimal, (".", ","))
        if self.skip_rows is not None:
            check_whole_number("skip_rows", self.skip_rows, least=0)
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(f"encoding={self.encoding!r} is unknown; try 'cp1252'") from None

    def others_given(self, allowed: Collection[str]) -> list[str]:
        """The options that were given, apart from these."""
        return [
            option.name
            for option in fields(self)
            if option.init and option.name not in allowed
            if getattr(self, option.name) not in (None, option.default)
        ]

    def allow_only(self, allowed: Collection[str], format: str) -> None:
        """Raise if an option was given that this format has no use for."""
        if others := self.others_given(allowed):
            name = others[0]
            raise ValueError(f"{name}={getattr(self, name)!r} does not apply to {format}")
