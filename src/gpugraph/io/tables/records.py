"""Splitting lines of delimited text into fields. This defines what the scanner speeds up."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

SPACES = " "  # as a delimiter: any run of spaces and tabs
# After numbers, or between spaces, # starts a comment. Elsewhere "Route # 5" is an id.
_AFTER_NUMBERS = re.compile(r"([-+\d.eE,;\t ]*\d)[ \t]++#(?: .*)?")
_AFTER_WORDS = re.compile(r"[ \t]# ")

Lines = Iterable[tuple[int, str]]  # numbered, and each ending in a line feed


class Dialect(NamedTuple):
    delimiter: str
    comments: str


class Unclosed(ValueError):
    """A quote that its line does not close, and the following lines do not either."""


def lines_of(data: bytes, start: int, first_line: int) -> Lines:
    stream = io.BytesIO(data)
    stream.seek(start)
    return enumerate(io.TextIOWrapper(stream, "utf-8"), first_line)


def is_comment(line: str, marks: str) -> bool:
    return line.lstrip(" \t").startswith(tuple(marks))


def records(
    lines: Lines,
    dialect: Dialect,
    comments: list[tuple[int, str]] | None = None,
    joins: bool = True,
) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, and its line. With `joins`, a quoted field may span lines."""
    lines, (delimiter, marks) = iter(lines), dialect
    for number, line in lines:
        if is_comment(line, marks):
            if comments is not None:
                comments.append((number, line.strip()))
            continue
        if "#" in line and "#" in marks:
            line = _uncommented(line, delimiter)
        fields = split(line, delimiter, number)
        if '"' in line and fields and fields[-1].endswith("\n"):
            more = (text for _, text in lines) if joins else ()
            fields = _joined(itertools.chain([line], more), delimiter, number)
        if any(fields := [field.strip() for field in fields]):
            yield number, fields


def split(line: str, delimiter: str, number: int) -> list[str]:
    """The last field keeps the line feed if it opens a quote that it does not close."""
    if delimiter == SPACES:
        line = line.replace("\t", " ").strip(" \n") + "\n"
    if '"' in line:
        try:
            return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise ValueError(f"line {number}: {error}") from None
    fields = line.split(delimiter)
    return list(filter(None, fields)) if delimiter == SPACES else fields


def _joined(lines: Iterable[str], delimiter: str, number: int) -> list[str]:
    try:
        return next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise Unclosed(f"line {number} opens a quote that is not closed") from None


def _uncommented(line: str, delimiter: str) -> str:
    if kept := _AFTER_NUMBERS.fullmatch(line[:-1]):
        return kept[1] + "\n"
    if delimiter == SPACES and (comment := _AFTER_WORDS.search(line, line.rfind('"') + 1)):
        return line[: comment.start()] + "\n"
    return line
