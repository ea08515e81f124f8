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
Record = tuple[int, list[str]]  # a line's number and its fields


class Dialect(NamedTuple):
    delimiter: str
    comments: str  # the characters that start one


class UnclosedQuote(ValueError):
    """A quote that its line does not close, and the following lines do not either."""


def lines_of(data: bytes, start: int, first_line: int) -> Lines:
    """The lines from the byte `start` on, numbered from `first_line`."""
    stream = io.BytesIO(data)
    stream.seek(start)
    return enumerate(io.TextIOWrapper(stream, "utf-8"), first_line)


def is_comment(line: str, marks: str) -> bool:
    return line.lstrip(" \t").startswith(tuple(marks))


def records(
    lines: Lines,
    dialect: Dialect,
    comments: list[tuple[int, str]] | None = None,
    multiline: bool = True,
) -> Iterator[Record]:
    """The line number and the fields of each row that is not blank.

    Comment lines are appended to `comments`. If `multiline`, a quoted field may span lines.
    """
    lines = iter(lines)
    delimiter, marks = dialect
    for number, line in lines:
        if is_comment(line, marks):
            if comments is not None:
                comments.append((number, line.strip()))
            continue
        if "#" in line and "#" in marks:
            line = _uncommented(line, delimiter)
        fields = split(line, delimiter, number)
        if '"' in line and fields and fields[-1].endswith("\n"):
            more = (text for _, text in lines) if multiline else ()
            fields = _split_multiline(itertools.chain([line], more), delimiter, number)
        if any(fields := [field.strip() for field in fields]):
            yield number, fields


def split(line: str, delimiter: str, number: int) -> list[str]:
    """The line's fields. The last keeps the line feed if it opens a quote and leaves it open."""
    if delimiter == SPACES:
        line = line.replace("\t", " ").strip(" \n") + "\n"
    if '"' in line:
        try:
            return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise ValueError(f"line {number}: {error}") from None
    fields = line.split(delimiter)
    return list(filter(None, fields)) if delimiter == SPACES else fields


def _split_multiline(lines: Iterable[str], delimiter: str, number: int) -> list[str]:
    """The fields of a row that goes on into the following lines."""
    try:
        return next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise UnclosedQuote(f"line {number} opens a quote that is not closed") from None


def _uncommented(line: str, delimiter: str) -> str:
    """The line without any comment at its end."""
    if numbers := _AFTER_NUMBERS.fullmatch(line[:-1]):
        return numbers[1] + "\n"
    if delimiter == SPACES and (comment := _AFTER_WORDS.search(line, line.rfind('"') + 1)):
        return line[: comment.start()] + "\n"
    return line
